import { compileOpenCl } from '../../support/opencl';
import { sourcePath } from '../../support/programs';
import { leaveEditor, openEditor } from '../support/editor';

describe('checking kernels in the editor', () => {
  let editor;
  before(async () => (editor = await openEditor()));
  leaveEditor();

  it('takes the launch attribute, and shows the overruns', async () => {
    const command = [compileOpenCl('overruns.c'), sourcePath('opencl/overruns.cl')];
    await editor.startJob({ command, checkKernels: true });
    await (await editor.panel('jobs')).getByText(/reads 4 bytes before the start of argument 0/).waitFor();
    await editor.assertFitsHalfWidth();
  });
});

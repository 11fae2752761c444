import { record } from '../../support/cli';
import { narrowPairIndex } from '../../support/failing-check';
import { compile, MPICH } from '../../support/programs';
import { leaveEditor, openEditor } from '../support/editor';

describe('checks that do not finish, in the editor', () => {
  let editor;
  before(async () => (editor = await openEditor()));
  leaveEditor();

  it('shows the other findings, and says that some may be missing', async () => {
    const line = (source) => MPICH.launch(1, compile(source, MPICH)).join(' ');
    const { directory } = record([
      'sh',
      '-c',
      `${line('cases/minloc_tie.c')} && ${line('cases/short_extent.c')}`,
    ]);
    narrowPairIndex(directory);
    await editor.openRecording(directory);
    const view = await editor.view('Findings');
    await view.getByText('Findings may be missing: 1 check did not finish.').waitFor();
    await view.getByRole('treeitem', { name: /^error layout-mismatch/ }).waitFor();
    await editor.screenshots('failed-check');
  });

  it('shows the progress of long checks, cancels them, and starts them again', async () => {
    // Far more reductions than can be checked in the seconds that this test takes. RankScope is killed after
    // the job, so that it does not check them first.
    const line = MPICH.launch(1, compile('probe/busy.c', MPICH), '1500000', '1', 'own').join(' ');
    const script = `${line}; kill -KILL $(ps -o ppid= -p $PPID)`;
    const { directory } = record(['sh', '-c', script], { flags: ['--capture', 'full'], exitCode: null });
    await editor.openRecording(directory);
    const view = await editor.view('Findings');
    const toast = editor.page.locator('.notification-toast', { hasText: /RankScope: Checking/ });
    for (const isLast of [false, true]) {
      await toast.waitFor();
      await editor.screenshots('long-checks', ['dark']);
      await toast.getByRole('button', { name: 'Cancel' }).click();
      await view.getByText(/Findings may be missing: \d checks? did not finish/).waitFor();
      if (!isLast) await view.getByRole('treeitem', { name: 'Check Again' }).click();
    }
  });
});

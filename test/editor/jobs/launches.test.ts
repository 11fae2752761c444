import { record } from '../../support/cli';
import { MEMBER, scriptOf } from '../../support/launches';
import { compile, MPICH } from '../../support/programs';
import { leaveEditor, openEditor } from '../support/editor';

describe('a job with several launches in the editor', () => {
  let editor;
  before(async () => {
    editor = await openEditor();
    const member = (mode) => MPICH.launch(2, compile(MEMBER, MPICH), mode);
    await editor.openRecording(record(scriptOf(member('5'), ';', member('nan1'))).directory);
  });
  leaveEditor();

  it('names each launch in the Job panel, the Jobs tree and its finding', async () => {
    const panel = await editor.panel('jobs');
    await panel.getByText('Launch 1: member nan1 (2 ranks)').waitFor();
    await panel.getByRole('option', { name: 'Rank 1 of launch 0, exited' }).waitFor();
    await panel.getByText(/^Launch 1: A NaN enters MPI_SUM from rank 1/).waitFor();
    const jobs = await editor.view('Jobs');
    await jobs.getByRole('treeitem').filter({ hasText: 'member nan1 · 2 exited' }).click();
    await jobs.getByRole('treeitem', { name: /^Rank 0 of launch 1, exited/ }).waitFor();
    const findings = await editor.view('Findings');
    await findings
      .getByRole('treeitem', { name: /^error reduction-nan, member.c:\d+ · launch 1 · rank 1/ })
      .waitFor();
    await editor.screenshots('job-launches');
  });
});

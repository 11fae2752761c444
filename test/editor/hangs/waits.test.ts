import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { compile, locationOf, OPEN_MPI, scratch } from '../../support/programs';
import { lineOf, standing, startBare } from '../../support/stand';
import { leaveEditor, openEditor } from '../support/editor';

const LAUNCHER = {
  launcher: 'timeout',
  launcherArgs: ['100', 'mpirun.openmpi', '--oversubscribe'],
};
const textsOf = async (locator) =>
  (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());

describe('a hang in the editor', () => {
  let editor;
  before(async () => (editor = await openEditor()));
  leaveEditor();

  describe('that is a deadlock', () => {
    const SENTENCE =
      'Ranks 0, 2, 3 wait in MPI_Allreduce (empty_rank.c:9) for rank 1, which waits in MPI_Recv';
    let name, panel;
    before(async () => {
      await editor.reset();
      name = await editor.startJob({
        name: 'empty',
        program: compile('cases/empty_rank.c', OPEN_MPI),
        ranks: 4,
        ...LAUNCHER,
      });
    });

    it('is a diagnostic at the line, and its finding leads to the graph while the job stays up', async () => {
      const job = await editor.panel('jobs');
      await job.getByRole('button', { name: 'Show who waits for whom' }).click();
      panel = await editor.panel('hangs');
      await panel.getByText(SENTENCE).waitFor();
      const nodes = (await textsOf(panel.getByRole('listitem'))).map((text) => text.replace(/, \d+ s/, ''));
      assert.deepEqual(nodes, [
        'Ranks 0, 2, 3 deadlocked MPI_Allreduce empty_rank.c:9 for rank 1 · MPI_COMM_WORLD',
        'Rank 1 deadlocked MPI_Recv empty_rank.c:11 for rank 0 · tag 7 · MPI_COMM_WORLD',
      ]);
      assert.equal(await panel.locator('.arrow.deadlocked').count(), 2);

      await editor.assertFitsHalfWidth();
      await panel.getByRole('note').getByRole('link', { name: 'empty_rank.c:11' }).click();
      await editor.page.locator('.statusbar-item', { hasText: 'Ln 11,' }).waitFor();
      await editor.page.locator('.squiggly-error').first().waitFor();
      await editor.command('View: Focus Problems (Errors, Warnings, Infos)');
      const problem = editor.page
        .locator('.markers-panel')
        .getByRole('treeitem')
        .filter({ hasText: SENTENCE });
      assert.match(await problem.first().innerText(), /deadlock[^]*Ln 9,/);
      await editor.status(`${name}: running`).waitFor();
      await editor.screenshots('waits-deadlock');
    });

    it("merges the ranks' stacks", async () => {
      await editor.hidePanel();
      await editor.command('RankScope: Show Stacks');
      await panel.locator('.stacks').getByText('MPI_Allreduce', { exact: true }).waitFor();
      assert.deepEqual(await textsOf(panel.locator('.stacks h3, .stacks .frame > :first-child')), [
        'Ranks 0, 2, 3',
        'main',
        'MPI_Allreduce',
        'Rank 1',
        'main',
        'MPI_Recv',
      ]);
      await editor.screenshots('waits-stacks');
    });

    it('is still shown once the job is stopped', async () => {
      await editor.stopJob();
      await editor.command('RankScope: Show Waits');
      await panel.getByText('The job has ended; this is where it stood.').waitFor();
      assert.equal(await panel.locator('.node.deadlocked').count(), 2);
      await editor.command('RankScope: Show Stacks');
      await panel.getByText('The job has ended; this is where its ranks were.').waitFor();
      assert.match(
        (await textsOf(panel.getByLabel('Summary').getByRole('listitem')))[1],
        /^Rank 1: in MPI_Recv .* for rank 0$/,
      );
      await panel.locator('.stacks').getByText('MPI_Allreduce', { exact: true }).waitFor();
      await editor.assertFitsHalfWidth();
      await editor.screenshots('waits-stored-stacks');
    });
  });

  it('is found in a job that was started without RankScope, which the debugger can then stop', async () => {
    await editor.reset();
    const { program, release } = standing(OPEN_MPI);
    const job = await startBare(OPEN_MPI.launch(3, ...program), 3);
    try {
      await editor.command('RankScope: Attach to Running Job…');
      const choice = editor.page.locator('.quick-input-list .monaco-list-row', { hasText: program[1] });
      assert.match(await choice.innerText(), /^stand\s*3 ranks · pid \d+/);
      await choice.click();
      const panel = await editor.panel('hangs');
      await panel.getByText('The odd one out is rank 1.').waitFor();
      await panel
        .locator('.stacks')
        .getByRole('button', { name: lineOf('COMPUTES') })
        .waitFor();
      await editor.screenshots('attach-stacks');

      await panel.getByRole('button', { name: 'Attach Debugger' }).click();
      await editor.page.locator('.statusbar-item', { hasText: 'Focus: all' }).waitFor();
      await editor.command('View: Show Run and Debug');
      await editor.page
        .locator('.debug-call-stack', { hasText: /rank 0.*paused.*rank 2.*paused/is })
        .waitFor();
      await editor.page
        .locator('.statusbar-item[id="rankscope.rankscope.rank"]', { hasText: 'Rank 0' })
        .waitFor();
      await editor.screenshots('attach-debugger', ['dark']);
      await editor.command('RankScope: Detach Debugger');
    } finally {
      release();
    }
    assert.equal(await job.exitCode, 0, job.output);
    await editor.status('stopped in the debugger').waitFor({ state: 'hidden' });
    await editor.command('RankScope: Show Job');
    await (await editor.panel('jobs')).getByText('This job was started without RankScope').waitFor();
    await editor.screenshots('attach-job', ['dark']);
    await editor.reset();
  });

  it('shows a stall as a warning everywhere, until the job moves', async () => {
    const gate = path.join(scratch(), 'go');
    const name = await editor.startJob({
      name: 'stalled',
      program: compile('hangs/stalls.c', OPEN_MPI),
      args: ['napping'],
      ranks: 2,
      env: { LATE_UNTIL: gate },
      ...LAUNCHER,
    });
    await (await editor.panel('jobs')).getByRole('button', { name: 'Show who waits for whom' }).click();
    const panel = await editor.panel('hangs');
    const notice = panel.getByRole('note').filter({ hasText: 'very likely a hang' });
    await notice.waitFor();
    await panel.locator('.node.stalled', { hasText: 'MPI_Iprobe' }).waitFor();
    await (await editor.view('Findings')).getByRole('treeitem', { name: /^warning stall/ }).waitFor();
    await editor.command('View: Focus Problems (Errors, Warnings, Infos)');
    const problem = editor.page.locator('.markers-panel').getByText('polls in MPI_Iprobe').first();
    await problem.waitFor();
    await editor.screenshots('waits-stall');

    writeFileSync(gate, '');
    await editor.status(`${name}: finished`).waitFor();
    for (const gone of [notice, problem]) await gone.waitFor({ state: 'detached' });
    await editor.reset();
  });

  it('shows who is waited for and what is unreceived, with no finding, until the late rank comes', async () => {
    const gate = path.join(scratch(), 'go');
    const program = compile('hangs/waits.c', OPEN_MPI);
    const name = await editor.startJob({
      name: 'late',
      program,
      args: ['tag', 'twin'],
      ranks: 2,
      env: { LATE_UNTIL: gate },
      ...LAUNCHER,
    });
    await editor.command('RankScope: Show Waits');
    const panel = await editor.panel('hangs');
    await panel
      .locator('.node.waiting', { hasText: /Rank 1\s*waiting, ([3-9]|\d\d) s[^]*for rank 0/ })
      .waitFor();
    assert.equal(await panel.getByRole('note').count(), 0);
    await editor.screenshots('waits-slow');

    await editor.command('RankScope: Show Message Queues');
    const unreceived = panel.getByLabel('Sent, not yet received');
    await unreceived.getByRole('button', { name: '1 × MPI_INT: 42' }).waitFor();
    const line = (marker) => `waits.c:${locationOf('hangs/waits.c', marker).line}`;
    const firstRow = async (table) => (await textsOf(table.locator('tbody tr')))[0];
    assert.equal(
      await firstRow(unreceived),
      `0 1 8 MPI_Bsend ${line('// BUFFERED')} MPI_COMM_WORLD 1 message`,
    );
    assert.equal(
      await firstRow(panel.getByLabel('Pending sends and receives')),
      `0 1 7 MPI_Recv ${line('// RECEIVE')} MPI_COMM_WORLD 4 B`,
    );
    await editor.assertFitsHalfWidth();
    await editor.screenshots('waits-messages');

    writeFileSync(gate, '');
    await editor.status(`${name}: finished`).waitFor();
    await panel.getByText('Every message has been received.').waitFor();
    for (const [rank, text] of [
      ['1', 'None for this rank.'],
      ['2', 'No rank 2 was seen.'],
    ]) {
      await panel.getByPlaceholder('Only this rank').last().fill(rank);
      await unreceived.getByText(text).waitFor();
    }
    await panel.getByPlaceholder('Only this rank').last().fill('');
  });
});

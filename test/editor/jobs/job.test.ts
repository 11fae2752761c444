import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { record } from '../../support/cli';
import { compile, locationOf, OPEN_MPI } from '../../support/programs';
import { leaveEditor, openEditor, until } from '../support/editor';

const ASK = 'editor/ask.c';
const at = (marker) => `ask.c:${locationOf(ASK, marker).line}`;
const cellsOf = async (row) => (await row.locator('th, td').allInnerTexts()).map((text) => text.trim());

describe('a job in the editor', () => {
  let editor;
  before(async () => (editor = await openEditor()));
  leaveEditor();

  describe('while it waits for input', () => {
    let name, tree, panel;
    const waiting = () => tree.getByRole('treeitem', { name: /^Rank 1, in MPI_Recv/ });

    before(async () => {
      tree = await editor.view('Jobs');
      name = await editor.startJob({
        name: 'ask',
        program: compile(ASK, OPEN_MPI),
        ranks: 3,
        launcher: 'timeout',
        launcherArgs: ['100', 'mpirun.openmpi', '--oversubscribe'],
      });
      panel = await editor.panel('jobs');
      await editor.terminal('Number?').waitFor();
    });

    it("lists each rank's process and call, and opens the call's line", async () => {
      const row = waiting().filter({ hasText: at('WAIT') });
      const [, pid] = /pid (\d+) on \S+/.exec(await row.innerText());
      assert.ok(existsSync(`/proc/${pid}`));
      await row.locator('.label-name').click();
      await editor.page
        .locator('.statusbar-item', { hasText: `Ln ${locationOf(ASK, 'WAIT').line},` })
        .waitFor();
      await editor.status(`${name}: running, 3 ranks`).waitFor();
    });

    it('selects a rank by keyboard, and shows its current call and pending request', async () => {
      await panel.getByRole('option', { name: 'Rank 0, running' }).waitFor();
      const grid = panel.getByRole('listbox', { name: 'Ranks' });
      for (const key of ['End', 'ArrowLeft', 'Enter']) await grid.press(key);
      await panel.getByRole('option', { name: 'Rank 1, in MPI_Recv', selected: true }).waitFor();
      const text = async (label) => (await panel.getByLabel(label).innerText()).replace(/\s+/g, ' ');
      assert.equal(await text('Current call'), `MPI_Recv ${at('WAIT')} rank 0, tag 2, MPI_COMM_WORLD`);
      assert.equal(
        await text('Pending requests'),
        `MPI_Irecv ${at('PENDING')} rank 0, tag 7, MPI_COMM_WORLD`,
      );
      await editor.screenshots('job-running', ['dark', 'light', 'contrast']);
    });

    it('counts calls and bytes exactly, by site and by peer', async () => {
      await panel.getByRole('option', { name: /^Rank 0/ }).click();
      const site = panel.getByRole('row').filter({ hasText: at('GREET') });
      await site.getByRole('button', { name: 'Show peers of MPI_Send' }).click();
      assert.deepEqual((await cellsOf(site)).slice(0, 6), ['MPI_Send', at('GREET'), '0', '9', '36 B', '–']);
      const peer = (rank) => cellsOf(panel.locator('tr.peer', { hasText: `rank ${rank}` }));
      await panel.locator('tr.peer').first().waitFor();
      assert.deepEqual((await peer(1)).slice(0, 3), ['rank 1', '3', '12 B']);
      assert.deepEqual((await peer(2)).slice(0, 3), ['rank 2', '6', '24 B']);
      await panel.locator('tr.peer').last().scrollIntoViewIfNeeded();
      await editor.assertFitsHalfWidth();
      await editor.screenshots('job-peers');
    });

    it('sorts the call sites', async () => {
      await panel.getByRole('button', { name: 'Show all ranks' }).click();
      await panel.getByRole('button', { name: 'Received' }).click();
      const first = panel
        .getByRole('table', { name: 'Call sites' })
        .locator('tbody tr')
        .first()
        .filter({ hasText: 'MPI_Recv' });
      await first.waitFor();
      assert.deepEqual((await cellsOf(first)).slice(2, 6), ['1, 2', '9', '–', '36 B']);
    });

    it('passes typed input to the job, and shows its end', async () => {
      await editor.terminal().click();
      await editor.page.keyboard.type('21\n');
      await editor.terminal('Rank 2 got 42').waitFor();
      await editor.status(`${name}: finished`).waitFor();
      await panel.getByRole('option', { name: 'Rank 1, exited' }).waitFor();
      await panel.getByText('No findings.', { exact: true }).waitFor();
      await editor.page.locator('.debug-toolbar').waitFor({ state: 'hidden' });
    });
  });

  describe('its findings', () => {
    const problems = () => editor.page.locator('.markers-panel');

    it('appear at their line in the Problems panel, and in the Job panel', async () => {
      const source = 'cases/short_extent.c';
      await editor.openRecording(record(OPEN_MPI.launch(2, compile(source, OPEN_MPI))).directory);
      await editor.command('View: Focus Problems (Errors, Warnings, Infos)');
      const problem = problems().getByRole('treeitem').filter({ hasText: 'layout-mismatch' }).first();
      assert.match(await problem.innerText(), new RegExp(`Ln ${locationOf(source).line},`));
      const declaration = new RegExp(`short_extent.c\\s*\\[Ln ${locationOf(source, 'cloud[4]').line},`);
      await problems().getByRole('treeitem').filter({ hasText: declaration }).waitFor();
      const findings = (await editor.panel('jobs')).getByRole('region', { name: 'Findings' });
      await findings
        .getByRole('button', { name: `short_extent.c:${locationOf(source).line}` })
        .first()
        .waitFor();
      await editor.screenshots('job-findings');
    });

    it('never say that all is well when nothing was observed', async () => {
      const name = await editor.startJob({ name: '<b>plain</b>', command: 'true' });
      await editor.status(`${name}: finished, not observed, 1 warning`).waitFor();
      const panel = await editor.panel('jobs');
      await panel.getByRole('heading', { name }).waitFor();
      await panel.getByText('No MPI or OpenCL call was observed').waitFor();
      assert.doesNotMatch(await panel.locator('body').innerText(), /No findings/);
      await editor.command('View: Focus Problems (Errors, Warnings, Infos)');
      await until('only the new finding', async () => {
        const text = await problems().innerText();
        return text.includes('not-observed') && !text.includes('layout-mismatch');
      });
      await editor.screenshots('job-not-observed');
    });
  });
});

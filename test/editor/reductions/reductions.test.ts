import assert from 'node:assert/strict';
import { record } from '../../support/cli';
import { compile, locationOf, OPEN_MPI } from '../../support/programs';
import { leaveEditor, openEditor, until, valuesOf } from '../support/editor';
import { giveRoomTo } from '../support/side-bar';

const SOLVER = 'reductions/solver.c';
const command = (ranks, source, ...args) => OPEN_MPI.launch(ranks, compile(source, OPEN_MPI), ...args);

describe('the Reducer panel', () => {
  let editor, panel;
  const row = (name) => panel.getByRole('row', { name, exact: true });
  const shows = (locator, pattern) =>
    until(`${pattern} in ${locator}`, async () => pattern.test(await locator.innerText()));
  const tab = (name) => panel.getByRole('tab', { name }).click();
  const choose = async (label, name) => {
    await panel.locator(`vscode-dropdown[aria-label="${label}"]`).click();
    await panel.getByRole('option', { name }).click();
  };
  const enter = async (label, text) => {
    const field = panel.locator(`vscode-text-field[aria-label="${label}"] input`);
    await field.fill(text);
    await field.press('Enter');
  };
  const valueIn = (label) => panel.locator(`vscode-text-field[aria-label="${label}"] input`).inputValue();
  const show = async () => {
    await editor.command('RankScope: Show Reductions');
    panel = await editor.panel('reductions');
  };
  const compare = async (a, b) => {
    await editor.command('RankScope: Compare Recordings');
    for (const [letter, run] of [
      ['A', a],
      ['B', b],
    ]) {
      // The second list takes over the rows of the first.
      await editor.page.getByPlaceholder(`Recording ${letter}`).waitFor();
      await editor.page.locator('.quick-input-list .monaco-list-row', { hasText: run }).first().click();
    }
    panel = await editor.panel('reductions');
  };
  before(async () => (editor = await openEditor()));
  beforeEach(() => editor.reset());
  leaveEditor();

  it('marks the winner of a tie', async () => {
    await editor.openRecording(record(command(4, 'cases/minloc_tie.c')).directory);
    await show();
    await shows(row('Expected'), /\(1\.5, 1\)/);
    assert.equal(await panel.getByRole('img', { name: 'Winner' }).count(), 1);
    await row('Input of rank 1').getByRole('img', { name: 'Winner' }).waitFor();
    await shows(row('Result of rank 3'), /\(1\.5, 1\)/);
    await editor.screenshots('reducer-minloc');
    await editor.assertFitsHalfWidth();
  });

  it("shows each rank's own line and variable where they differ", async () => {
    await editor.openRecording(record(command(2, 'misuse/crossing.c')).directory);
    await show();
    await shows(row('Input of rank 0'), /mass at crossing\.c:14\s+1$/);
    await shows(row('Input of rank 1'), /energy at crossing\.c:15\s+100$/);
    await editor.screenshots('reducer-lines');
    await editor.assertFitsHalfWidth();
  });

  it('opens the call and the rank that a finding names', async () => {
    await editor.openRecording(record(command(2, 'cases/cloned_call.c')).directory);
    const restore = await giveRoomTo(editor, 'Findings');
    await (await editor.view('Findings')).getByRole('treeitem', { name: /^Show Reductions/ }).click();
    await restore();
    panel = await editor.panel('reductions');
    await shows(row('Input of rank 1'), /NaN/);
    assert.equal(await valueIn('Call'), '7');
    assert.doesNotMatch(await row('Input of rank 0').innerText(), /NaN/);
  });

  it('starts accumulates from the window, which the Buffers panel shows too', async () => {
    await editor.openRecording(record(command(3, 'races/accumulates.c')).directory);
    await show();
    await shows(row('Window before'), /\(-1, -1\)/);
    await shows(row('Input of rank 2'), /\(2, 2\)/);
    await shows(row('Result of rank 0'), /\(-1, -1\)/);
    await editor.screenshots('reducer-accumulate');
    await editor.command('RankScope: Show Buffers');
    panel = await editor.panel('buffers');
    await choose(
      'Call',
      new RegExp(`MPI_Win_fence.*:${locationOf('races/accumulates.c', '[closing]').line}$`),
    );
    await shows(panel.locator('vscode-dropdown[aria-label="Direction"]'), /Window after/);
    await panel.getByText('233', { exact: true }).first().waitFor();
    await editor.screenshots('buffers-window');
  });

  it('follows a running job, plots it, and goes back to a call', async () => {
    await editor.startJob({ command: command(2, SOLVER, '10000', '0', '50000') });
    await show();
    await valuesOf(row('Expected'), 3);
    await shows(panel.locator('dl[aria-label="Accuracy"]'), /Error\s+0 ULPs\s+Cancellation\s+none/);
    await editor.screenshots('reducer-sum');
    await editor.assertFitsHalfWidth();

    await tab('Over Time');
    await valuesOf(panel.getByRole('status'), 2);
    await panel.getByRole('checkbox', { name: 'Log axis' }).click();
    await editor.screenshots('reducer-trend');
    await editor.assertFitsHalfWidth();

    await tab('Reduction');
    await choose('Call site', /MPI_Reduce/);
    await enter('Call', '3');
    await shows(row('Expected'), /300\s+600\s+900/);
    await panel.getByRole('button', { name: 'Next call' }).click();
    await panel.getByRole('button', { name: 'Next elements' }).click();
    await shows(row('Expected'), /3600\s+4000\s+4400\s+4800/);
    await editor.screenshots('reducer-vector');
    await editor.assertFitsHalfWidth();
  });

  it('updates a watch reducer as the job runs', async () => {
    editor.configure({ 'workbench.quickOpen.closeOnFocusLost': true });
    await editor.startJob({ command: command(2, SOLVER, '10000', '0', '50000') });
    await show();
    await until(
      'a second call',
      async () => !/of [01]$/m.test(await panel.getByRole('group', { name: 'Call' }).innerText()),
    );
    await tab('Watches');
    await panel.getByRole('button', { name: 'Add Watch Reducer' }).click();
    await editor.page.locator('.quick-input-list .monaco-list-row', { hasText: /MPI_Reduce.*sent/ }).click();
    // When one question closes, VS Code gives the panel the focus, at times only after the next has opened.
    await editor.page.getByPlaceholder(/^How to reduce/).waitFor();
    await panel.getByRole('tab', { name: 'Watches' }).focus();
    assert.equal(await editor.page.evaluate(() => document.activeElement.tagName), 'IFRAME');
    await editor.pick('max');
    editor.configure();
    await valuesOf(row('Combined'), 2);
    await choose('Reducer', 'first');
    await choose('Over', 'all buffers');
    await shows(row('Combined'), /^Combined\s+50\s/);
    await choose('Reducer', 'append');
    await choose('Narrow to', /^byte/);
    await shows(row('Rank 1'), /\[50, 100, -106, .*\[50, 100, 150, /s);
    await choose('Reducer', 'mean');
    await shows(row('Rank 1'), /sum/);
    await editor.screenshots('reducer-watch');
    await editor.assertFitsHalfWidth();
  });

  it('keeps watches, runs and the tolerance for the next run and the next window', async () => {
    const name = await editor.startJob({ command: command(2, SOLVER, '4') });
    await editor.status('finished').waitFor();
    await show();
    await tab('Compare');
    // Leaving the field is enough.
    await panel.locator('vscode-text-field[aria-label="Absolute tolerance"] input').fill('1e-30');
    await tab('Watches');
    const watch = () =>
      panel.getByRole('region', { name: /^mean of value, sent by MPI_Reduce at solver\.c:\d+$/ });
    await shows(watch(), /4 buffers of 4 calls/);

    await editor.reset();
    await editor.load();
    await editor.view('Jobs');
    await editor.command('RankScope: Compare Recordings');
    const runs = editor.page.locator('.quick-input-list .monaco-list-row');
    await runs.filter({ hasText: name }).click();
    await editor.page.getByPlaceholder(/^Recording B/).waitFor();
    await runs
      .filter({ hasText: /10000 0 50000/ })
      .first()
      .click();
    panel = await editor.panel('reductions');
    await panel.getByRole('group', { name: 'Comparison' }).waitFor();
    assert.equal(await valueIn('Absolute tolerance'), '1e-30');
    await enter('Absolute tolerance', '0');
    await tab('Watches');
    await shows(watch(), /4 buffers of 4 calls/);
    await panel.getByRole('button', { name: 'Remove watch' }).click();
    await panel.getByText('No watch reducer').waitFor();
  });

  it('shows who is missing from a reduction in progress', async () => {
    await editor.startJob({ command: command(2, SOLVER, '5', '-3') });
    await show();
    await shows(row('Input of rank 0'), /not arrived/);
    await shows(row('Result of rank 1'), /waiting/);
    const value = async (name) => (await row(name).locator('td').innerText()).trim();
    assert.equal(await value('So far'), await value('Input of rank 1'));
    assert.equal(await row('Expected').count(), 0);
    await editor.screenshots('reducer-in-progress');
    await editor.assertFitsHalfWidth();
  });

  it('compares two recordings, and goes to the first difference', async () => {
    await editor.openRecording(record(command(3, SOLVER, '10', '7')).directory);
    await editor.openRecording(record(command(2, SOLVER, '10')).directory);
    await compare('2 ranks', '3 ranks');
    const first = panel.getByRole('region', { name: 'First difference' });
    await first.waitFor();
    await enter('Relative tolerance', '1e-12');
    await shows(first, /call 7,[^]*already differed/);
    await panel.getByText('1 of 20 compared reductions differs.').waitFor();
    await first.getByRole('button', { name: 'call 7' }).click();
    await row('Expected').waitFor();
    assert.equal(await valueIn('Call'), '7');
  });

  it('leads a comparison with a message, past timers and sizes, and goes to its buffer', async () => {
    for (const change of ['1e-8', '0'])
      await editor.openRecording(record(command(2, 'reductions/drift.c', change)).directory);
    await compare('drift 0', 'drift 1e-8');
    const first = panel.getByRole('region', { name: 'First difference' });
    await shows(first, /MPI_Sendrecv at drift\.c:\d+, call 5, rank 1, element 2/);
    await panel.getByRole('figure', { name: 'Relative difference, call by call' }).waitFor();
    await shows(panel.getByRole('region', { name: 'Timers' }), /MPI_Allreduce/);
    await editor.screenshots('reducer-compare');
    await editor.assertFitsHalfWidth();
    await enter('Lines', 'nowhere.c');
    await shows(panel.getByRole('alert'), /no message sent, from nowhere\.c/);
    await enter('Lines', 'drift.c');
    await choose('What to compare', /^Messages/);
    await enter('Calls', '9-');
    await first.getByRole('button', { name: 'call 9' }).click();
    await (await editor.panel('buffers')).getByText('Call 9 of 30').waitFor();
  });

  it('shows an overflow element by element', async () => {
    await editor.openRecording(record(command(2, 'cases/byte_sum.c')).directory);
    await show();
    await shows(row('Exact'), /400/);
    await enter('Go to element', '32');
    await shows(row('Result of rank 0'), /^Rank 0\s+wrapped\s+144$/);
    await enter('Go to element', '1');
    await shows(panel.locator('.detail'), /element 1 in rank order[^]*exact 400, wrapped 144/i);
    await editor.screenshots('reducer-overflow');
    await editor.assertFitsHalfWidth();
  });
});

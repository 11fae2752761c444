import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { recordSeed } from '../../../bench/generated/generate';
import { compile, locationOf, OPEN_MPI, scratch } from '../../support/programs';
import { readOtf2 } from '../../support/traces';
import { leaveEditor, openEditor, until, valuesOf } from '../support/editor';

const SOURCE = 'timeline/exchanges.c';
const lineOf = (marker) => locationOf(SOURCE, `// ${marker}`).line;

describe('the timeline in the editor', () => {
  const gate = path.join(scratch(), 'go');
  let editor, panel, name;
  const chart = () => panel.getByRole('application');
  const selected = (text) => panel.getByLabel('Selected call').filter({ hasText: text });
  const shownTime = async () =>
    (await panel.locator('.ruler').getAttribute('aria-label')).match(/[\d.]+/g).map(Number);
  const shownSeconds = async () => (await shownTime()).reduce((from, to) => to - from);

  before(async () => (editor = await openEditor()));
  leaveEditor(() => {
    for (const part of ['job', 'job.def', 'job.otf2'])
      rmSync(path.join(editor.workspace, part), { recursive: true, force: true });
  });

  it('grows while the job runs, and marks what sampling left out', async () => {
    name = await editor.startJob({
      name: 'exchanges',
      program: compile(SOURCE, OPEN_MPI),
      args: ['busy', gate],
      ranks: 3,
      launcher: 'timeout',
      launcherArgs: ['200', 'mpirun.openmpi', '--oversubscribe'],
    });
    await (await editor.panel('jobs')).getByRole('button', { name: 'Show Timeline' }).click();
    await editor.hidePanel();
    panel = await editor.panel('timeline');
    await valuesOf(panel.getByLabel('Arrows'), 3);
    assert.equal(await panel.getByRole('note').count(), 0);
    const [start] = await shownTime();
    await panel.getByRole('checkbox', { name: 'Follow' }).click();
    const [first] = await shownTime();
    await until('the view to move on', async () => (await shownTime())[0] > first + 0.2);

    writeFileSync(gate, '');
    await editor.status(`${name}: finished`).waitFor();
    await panel.getByRole('button', { name: 'Whole Job' }).click();
    await until('the start of the job', async () => (await shownTime())[0] === start);
    await panel
      .getByRole('note')
      .getByText(/calls were not kept, on rank 1/)
      .waitFor();
    await panel.getByText('Calls not kept', { exact: true }).waitFor();
  });

  it('zooms with the wheel and moves with a drag', async () => {
    const { x, y, width } = await chart().boundingBox();
    const { mouse, keyboard } = editor.page;
    const whole = await shownSeconds();
    await mouse.move(x + width / 2, y + 10);
    await keyboard.down('Control');
    await mouse.wheel(0, -400);
    await keyboard.up('Control');
    await until('less time', async () => (await shownSeconds()) < 0.6 * whole);
    const [[from], seconds] = [await shownTime(), await shownSeconds()];
    await mouse.down();
    await mouse.move(x + width / 4, y + 10, { steps: 2 });
    await mouse.up();
    await until(
      'a later time',
      async () => Math.abs((await shownTime())[0] - from - seconds / 4) < seconds / 50,
    );
    await chart().press('0');
    // The first picture may have lacked the job's last calls.
    await until('the whole job', async () => (await shownSeconds()) >= whole);
  });

  it('steps through calls and zooms by keyboard', async () => {
    await chart().focus();
    for (const [key, call] of [
      ['Home', 'MPI_Init'],
      ['ArrowRight', 'MPI_Comm_rank'],
      ['ArrowRight', 'MPI_Gather'],
      ['ArrowRight', 'MPI_Recv'],
    ]) {
      await chart().press(key);
      await selected(call).waitFor();
    }
    await selected(/40 B with tag 7 from rank 2, sent .* into this call/).waitFor();
    await editor.assertFitsHalfWidth();
    await editor.screenshots('timeline', ['dark', 'light'], { always: true });
    const whole = await shownSeconds();
    await chart().press('+');
    await until('half the time', async () => Math.abs((await shownSeconds()) - whole / 2) < 1e-5);
    await chart().press('z');
    await chart().press('Escape');
    await selected('Click a call').waitFor();
  });

  it("opens a call's source on a click, and its buffer", async () => {
    const { width } = await chart().boundingBox();
    await chart().click({ position: { x: width / 2, y: 15 } });
    await editor.page.locator('.tab', { hasText: 'exchanges.c' }).waitFor();
    await selected('MPI_Recv').waitFor();
    await editor.screenshots('timeline-source', ['dark']);
    await chart().press('Enter');
    await editor.page
      .locator('.line-numbers.active-line-number', { hasText: `${lineOf('EARLY')}` })
      .waitFor();
    await selected('MPI_Recv').getByRole('button', { name: 'Received buffer' }).click();
    await (await editor.panel('buffers')).getByText('5.5', { exact: true }).waitFor();
  });

  it('shows the matrix and the waiting time', async () => {
    await editor.reset();
    await editor.command('RankScope: Show Communication Matrix');
    panel = await editor.panel('timeline');
    for (const key of ['ArrowDown', 'ArrowRight', 'ArrowRight']) await chart().press(key);
    await panel.getByText('From rank 0 to rank 2: 4 B in 2 messages.').waitFor();
    await panel.getByRole('checkbox', { name: 'Logarithmic' }).click();
    await editor.assertFitsHalfWidth();
    await editor.screenshots('timeline-matrix');
    await panel.getByRole('tab', { name: 'Waiting Time' }).click();
    assert.match(
      await panel.getByRole('row', { name: `exchanges.c:${lineOf('SUM')}` }).innerText(),
      /\srank 1 \(\d+%\).*?\s[\d.]+ m?s\s/s,
    );
    assert.match(await panel.getByRole('row', { name: 'MPI_Sendrecv' }).innerText(), /≥/);
    await editor.assertFitsHalfWidth();
    await editor.screenshots('timeline-waiting');
  });

  it('exports OTF2 with the packaged module, and warns of what it lacks', async () => {
    const anchor = path.join(editor.workspace, 'job.otf2');
    await editor.command('RankScope: Export Trace…');
    await editor.pick('OTF2');
    await editor.answer('Export Trace To', anchor);
    await editor.notification(/Exported .*job.otf2.*were not kept/).waitFor();
    assert.equal(
      readOtf2(anchor).events.filter(({ kind, text }) => kind === 'MPI_RECV' && text.includes('Tag: 7'))
        .length,
      1,
    );
  });

  it('leads by keyboard from ranges of ranks to single ones', async () => {
    await editor.reset();
    await editor.openRecording(await (await recordSeed(scratch(), { steps: 3 }))(256));
    await editor.command('RankScope: Show Timeline');
    panel = await editor.panel('timeline');
    await panel.getByRole('button', { name: 'Ranks 248–255' }).waitFor();
    await chart().press('ArrowDown');
    await selected(/Rank \d+/).waitFor();
    await editor.screenshots('timeline-ranges', ['dark']);
    await chart().press('Enter');
    await panel.getByRole('listitem').filter({ hasText: 'Rank 15' }).waitFor();
    await chart().press('Backspace');
    await panel.getByRole('button', { name: 'Ranks 0–7' }).waitFor();

    await panel.getByRole('tab', { name: 'Matrix' }).click();
    await panel.getByText('From ranks 0–255 to ranks 0–255').waitFor();
    await chart().press('ArrowDown');
    await editor.screenshots('timeline-blocks', ['dark']);
    await chart().press('Enter');
    await panel.getByText('From rank 0 to rank 0:').waitFor();
    await chart().press('ArrowRight');
    await panel.getByText('From rank 0 to rank 1: 384 B in 3 messages.').waitFor();
  });
});

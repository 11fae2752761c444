import assert from 'node:assert/strict';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { record } from '../../support/cli';
import { compile, locationOf, OPEN_MPI, sourcePath } from '../../support/programs';
import { leaveEditor, openEditor, until, valuesOf } from '../support/editor';

describe('the Buffer panel', () => {
  let editor, panel, source, program;
  const button = (name) => panel.getByRole('button', { name, exact: true });
  const textbox = (name) => panel.locator(`[aria-label="${name}"]`).locator('input, textarea');
  const showTab = (name) => panel.getByRole('tab', { name }).click();
  const shows = (text) => panel.getByText(text).first().waitFor();
  const cellsOf = async (row) =>
    (await row.locator('th, td').allInnerTexts()).map((text) => text.trim().replace(/\s+/g, ' ')).join('|');
  const rowIs = (row, text) => until(`the row ${text}`, async () => (await cellsOf(row)).startsWith(text));
  const cursorIs = (text) => rowIs(panel.locator('.grid .cursor'), text);
  const enter = async (name, text) => {
    await textbox(name).fill(text);
    await textbox(name).press('Enter');
  };
  const choose = async (name, option) => {
    const dropdown = panel.getByRole('combobox', { name, exact: true });
    await dropdown.click();
    await dropdown.getByRole('option', { name: option, exact: true }).click();
  };
  const chooseCall = (call, marker) =>
    choose('Call', `${call} · particles.c:${locationOf(source, marker).line}`);
  /** Every state of the page until `count` calls have been shown: the call's number, and the first cell. */
  const drawnCalls = (count) =>
    panel.evaluate(
      (wanted) =>
        new Promise((resolve) => {
          const states = [];
          const observer = new MutationObserver(() => {
            const call = Number(/\d+/.exec(document.querySelector('.call-number').textContent));
            states.push({ call, x: Number(document.querySelector('.grid tbody td.scalar').textContent) });
            if (new Set(states.map((state) => state.call)).size < wanted) return;
            observer.disconnect();
            resolve(states);
          });
          observer.observe(document.body, { subtree: true, childList: true, characterData: true });
        }),
      count,
    );

  before(async function () {
    this.timeout(240_000);
    editor = await openEditor();
    source = path.join(editor.workspace, 'particles.c');
    copyFileSync(sourcePath('buffers/particles.c'), source);
    program = compile(source, OPEN_MPI);
    const { directory } = record(OPEN_MPI.launch(4, program, '100000', '3', '0'), {
      flags: ['--capture', 'full'],
    });
    await editor.openRecording(directory);
  });
  leaveEditor();

  it('opens from the lens on the line of a call', async () => {
    await editor.closeEditors();
    await editor.quickOpen(`${source}:${locationOf(source, 'LEAVE').line}`, 'particles.c');
    await editor.page
      .locator('.codelens-decoration a[title^="MPI_Send:"]', {
        hasText: '4 ranks · 3 calls · 100,000 × particle',
      })
      .click();
    panel = await editor.panel('buffers');
    await shows('100,000 × particle in cloud');
    await cursorIs('0|2|0|p0|0.5');
    await panel.getByRole('checkbox', { name: 'Bytes' }).click();
    await panel.locator('.cursor .padding').waitFor();
    const groups = ['00 00 00 00 00 00 00 40', '00 00 00 00', '70 30 00 00 00 00', '·· ··', '00 00 00 3f'];
    assert.deepEqual(await panel.locator('.cursor .bytes span').allInnerTexts(), groups);
    await editor.screenshots('buffer-lens', ['dark']);
    await editor.page.locator('.tab', { hasText: 'particles.c' }).click({ button: 'middle' });
    await editor.screenshots('buffer-table');
    await editor.assertFitsHalfWidth();
  });

  it('goes to a row, sorts, filters and copies by keyboard', async () => {
    const grid = panel.getByRole('grid', { name: 'Elements' });
    await grid.press('End');
    await cursorIs('99999|101.75|99999|p999|2');
    await enter('Go to row', '54,321');
    await cursorIs('54321|82.25|54321|p321|1');

    await enter('Filter', 'mas < 0');
    await shows('There is no numeric field "mas"');
    await enter('Filter', 'mass < 0');
    await shows('1,000 of 100,000 rows pass the filter');
    await button('Sort by id').press('Enter');
    await panel.locator('th[aria-sort="ascending"]').waitFor();
    await button('Sort by id').press('Enter');
    await cursorIs('99907|');

    await grid.press('Shift+ArrowDown');
    await grid.press('Control+c');
    const copied =
      'row\tx\tid\tname\tmass\n99907\t78.75\t99907\tp907\t-0.5\n99807\t53.75\t99807\tp807\t-0.5\n';
    await until(
      'the rows',
      async () => (await editor.page.evaluate(() => navigator.clipboard.readText())) === copied,
    );
  });

  it('exports the filtered rows, in their order', async () => {
    const file = path.join(editor.workspace, 'negative.csv');
    await button('Export…').click();
    await editor.page.getByText('1,000 rows, where mass < 0, sorted by id').waitFor();
    await editor.pick('Filtered rows');
    await editor.pick('CSV');
    await editor.answer('Export Buffer To', file);
    await until('the export', () => existsSync(file));
    const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
    assert.deepEqual([lines.length, lines[1]], [1001, '99907,78.75,99907,p907,-0.5']);
    await textbox('Filter').fill('');
  });

  it('scrubs through the calls, and marks what changed', async () => {
    await cursorIs('99999|101.75|');
    await panel.getByRole('slider').press('ArrowLeft');
    await shows('Call 2 of 3');
    await cursorIs('99999|100.75|');
    assert.deepEqual(await panel.locator('.cursor .changed').allInnerTexts(), ['100.75']);
    assert.equal(await panel.locator('.cursor .changed').getAttribute('title'), 'Was 99.75');
  });

  it('compares a field across ranks, and leads from a NaN to its row', async () => {
    await panel.getByRole('tab', { name: 'Table' }).press('ArrowRight');
    await rowIs(
      panel.getByRole('table', { name: 'Fields' }).locator('tbody tr').last(),
      'mass MPI_FLOAT||-0.5|2|1.225|0|0',
    );
    await editor.screenshots('buffer-fields');
    await editor.assertFitsHalfWidth();
    await panel.getByRole('tab', { name: 'Fields' }).press('ArrowRight');
    await choose('Field', 'mass');
    await rowIs(panel.locator('.outlier'), '2|100,000||-50|200|122.5|0|0|high mean');
    await panel.getByRole('grid', { name: 'Ranks side by side' }).press('ArrowDown');
    await cursorIs('1|1|1|100|1');
    await editor.screenshots('buffer-ranks');
    await editor.assertFitsHalfWidth();

    await choose('Field', 'x');
    await panel.getByTitle('Show these rows').press('Enter');
    await cursorIs('5|NaN|200005|p5|100');
    await shows('Call 2 of 3');
  });

  it("goes to the job's first NaN", async () => {
    await button('First NaN').click();
    await shows(/First NaN: rank 2, element 5 \(field0\) of the 1st call of MPI_Send at particles\.c/);
    await shows('Call 1 of 3');
    await cursorIs('5|NaN|200005|p5|100');
    await editor.screenshots('buffer-first-nan');
    await editor.assertFitsHalfWidth();
    await button('Close the search for NaN').click();
    await button('Next call').click();
    await shows('Call 2 of 3');
  });

  it("plots a line, a histogram, and the ranks' tiles as one field", async () => {
    await showTab('Plot');
    await enter('To row', '1199');
    const line = panel.getByRole('figure', { name: 'Line plot of x' });
    await until('the first point', async () => {
      await line.locator('.u-over').hover({ position: { x: 0, y: 50 } });
      return (await line.locator('.u-value').allInnerTexts()).join() === '0,1';
    });
    await shows('1 value is NaN or infinite');
    await editor.screenshots('buffer-line');
    await editor.assertFitsHalfWidth();
    await panel.getByRole('combobox', { name: 'Kind of plot' }).press('ArrowDown');
    await shows('99,999 values in 64 bins');
    await editor.screenshots('buffer-histogram');
    await editor.assertFitsHalfWidth();

    await chooseCall('MPI_Gather', 'TILES');
    await choose('Kind of plot', 'Heat map');
    await textbox('Shape').hover();
    await enter('Shape', '5 x 8');
    await shows('does not fit 48 values. Try 6 x 8');
    await enter('Shape', '6 x *');
    await shows('12 × 16');
    const map = panel.getByRole('figure', { name: 'Heat map of value' });
    for (let step = 0; step < 10; step++) await map.press('ArrowRight');
    await shows('Rank 1, [0][1]: 9');
    await editor.screenshots('buffer-heat-map');
    await editor.assertFitsHalfWidth();
  });

  it('maps the bytes of the datatype beside those of the struct', async () => {
    await chooseCall('MPI_Send', 'LEAVE');
    await showTab('Layout');
    await rowIs(panel.getByRole('region', { name: 'MPI datatype' }).locator('tbody tr').nth(3), '18|2|hole');
    await panel.getByRole('region', { name: 'Declared type of cloud' }).getByText('float mass;').waitFor();
    await editor.screenshots('buffer-layout');
    await editor.assertFitsHalfWidth();
  });

  it('scrolls and sorts ten million rows', async () => {
    await showTab('Table');
    await chooseCall('MPI_Bcast', 'MANY');
    await shows('10,000,000 rows');
    const top = async () => Number(await panel.locator('.grid tbody th').first().innerText());
    await panel.locator('.scrollbar').evaluate((bar) => bar.scrollTo(0, bar.scrollHeight / 2));
    await until('the middle', async () => Math.abs((await top()) - 5e6) < 5000);
    const middle = await top();
    await panel.locator('.viewport').dispatchEvent('wheel', { deltaY: 66 });
    await until('three rows on', async () => (await top()) === middle + 3);
    assert.ok((await panel.locator('.grid tr').count()) < 50);
    await button('Sort by value').click();
    await cursorIs('0|0');
    await panel.getByRole('grid', { name: 'Elements' }).press('End');
    await cursorIs('5000000|9');
  });

  it('views packed data as a type of the program', async () => {
    await chooseCall('MPI_Send', 'PACKED');
    await shows('34 × MPI_PACKED');
    await button('View As…').click();
    await choose('View as', 'A type from the program');
    await shows('particle (24 bytes)');
    await button('Apply').click();
    await shows('The buffer ends 12 bytes into a particle of 22');
    await rowIs(panel.locator('.grid tbody tr').last(), '1|2.25|1|||');
  });

  it('views bytes as a pasted declaration, and exports them', async () => {
    await showTab('Table');
    await chooseCall('MPI_Bcast', 'BYTES');
    await shows('2 × particle');
    await button('View As…').click();
    await textbox('Declaration').fill('struct body {\n  reel time;\n};');
    await button('Apply').click();
    await shows('Line 2');
    await editor.screenshots('buffer-view-as');
    await editor.assertFitsHalfWidth();
    await textbox('Declaration').fill(
      'struct body {\n  double time; // s\n  int serial;\n  char label[12];\n};',
    );
    await textbox('Declaration').press('Control+Enter');
    await shows('2 × body');

    const file = path.join(editor.workspace, 'bodies.csv');
    await button('Export…').click();
    await editor.pick('CSV');
    await editor.answer('Export Buffer To', file);
    await until('the export', () => existsSync(file));
    assert.equal(readFileSync(file, 'utf8'), "row,time,serial,label\n0,2,0,p0\n1,2.25,1,'=1+1\n");
  });

  it('offers a watch reducer on a column', async () => {
    await button('Add watch reducer on serial').press('Enter');
    await editor.page.locator('.quick-input-title', { hasText: 'Watch Reducer' }).waitFor();
    assert.match(await editor.input.getAttribute('placeholder'), /serial/);
    await editor.dismiss();
  });

  it('follows a running job, pauses, and keeps whole buffers on Watch', async () => {
    await editor.startJob({ command: OPEN_MPI.launch(2, program, '300000', '900', '100') });
    await editor.command('RankScope: Show Buffers');
    panel = await editor.panel('buffers');
    await shows('300,000 × particle');
    await chooseCall('MPI_Send', 'LEAVE');
    await shows('live');
    await valuesOf(panel.locator('.grid tbody td.scalar').first(), 3);
    for (const { call, x } of await drawnCalls(5)) assert.equal(x, call - 1);
    await shows('Cut: only the first');
    await editor.screenshots('buffer-live');
    await editor.assertFitsHalfWidth();
    await panel.getByRole('checkbox', { name: 'Watch' }).click();
    await panel.getByText('300,000 rows', { exact: true }).waitFor();

    await button('Pause').click();
    await shows('paused');
    await panel.locator('.busy').waitFor({ state: 'detached' });
    const shownCall = panel.getByRole('status', { name: 'Shown call' });
    await valuesOf(shownCall, 2);
    const calls = await valuesOf(shownCall, 3);
    assert.equal(new Set(calls.map((text) => text.split(' of ')[0])).size, 1, calls.join());
    await editor.stopJob();
  });

  it('remembers Watch, the chosen type and the shape in a later run', async () => {
    await editor.startJob({ command: OPEN_MPI.launch(2, program, '2', '1', '0') });
    const notice = editor.notification(/MPI_Send \(particles.c:\d+\) is still watched/);
    await notice.getByRole('button', { name: 'Stop Watching' }).click();
    await editor.status('finished').waitFor();
    await editor.command('RankScope: Show Buffers');
    panel = await editor.panel('buffers');
    await chooseCall('MPI_Bcast', 'BYTES');
    await shows('2 × body');
    await chooseCall('MPI_Gather', 'TILES');
    await showTab('Plot');
    assert.equal(await textbox('Shape').inputValue(), '6 x *');
  });

  it("shows a broadcast's root among the ranks, enums by name, and watches on two blocks", async () => {
    const roles = 'buffers/roles.c';
    const chooseAt = (call, marker) => choose('Call', `${call} · roles.c:${locationOf(roles, marker).line}`);
    await editor.openRecording(record(OPEN_MPI.launch(3, compile(roles, OPEN_MPI, ['-O2']))).directory);
    await editor.command('RankScope: Show Buffers');
    panel = await editor.panel('buffers');
    await chooseAt('MPI_Bcast', 'CELLS');
    await enter('Filter', 'phase == GAS && marks & DIRTY');
    await shows('1 of 4 rows pass the filter');
    await cursorIs('0|1.5|GAS|FIXED | DIRTY');
    await editor.screenshots('buffer-enums');
    await editor.assertFitsHalfWidth();

    await chooseAt('MPI_Bcast', 'OTHERS_LINE');
    await shows('1 × MPI_INT in copy');
    await showTab('Across Ranks');
    const root = panel.getByRole('table', { name: 'Ranks' }).locator('tbody tr').first();
    await rowIs(root, '0|1||7|7|7');
    await root.getByTitle('Show this rank').click();
    await shows('1 × MPI_INT in input');

    await chooseAt('MPI_Scatterv', 'SCATTER');
    await choose('Rank', '1');
    await showTab('Table');
    for (const block of [0, 2]) {
      await editor.page.locator('.tab', { hasText: 'Buffers' }).click();
      await choose('Part', `Block ${block}: rank ${block}`);
      await cursorIs(`0|${12 - block}`);
      await shows(/^1 row$/);
      await button('Add watch reducer on value').press('Enter');
      await editor.pick('max');
      const watches = await editor.panel('reductions');
      const watch = watches.getByRole('region', {
        name: `max of value in block ${block}, sent by MPI_Scatterv`,
      });
      await watch
        .getByRole('row', { name: 'Combined' })
        .getByText(`${12 - block}`)
        .first()
        .waitFor();
    }
    await editor.closeEditors();
  });

  it('says that a buffer in device memory was not captured', async () => {
    await editor.openRecording(record(OPEN_MPI.launch(1, compile('gpu/unreadable.c', OPEN_MPI))).directory);
    await editor.command('RankScope: Show Buffers');
    panel = await editor.panel('buffers');
    await shows('device memory, not captured');
    await editor.screenshots('buffer-device-memory');
    await editor.assertFitsHalfWidth();
  });
});

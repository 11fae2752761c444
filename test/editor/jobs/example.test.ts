import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { WINDOW_SIZE } from '../support/browser';
import { leaveEditor, openEditor, until, valuesOf } from '../support/editor';
import { lengthenExample } from '../support/example';

describe('the hybrid example, live', () => {
  let editor;
  before(async () => (editor = await openEditor()));
  leaveEditor(async () => {
    await editor.page.setViewportSize(WINDOW_SIZE);
  });

  /** The locator takes three values in turn, and the job has not ended meanwhile. */
  async function changesLive(locator) {
    await valuesOf(locator, 3);
    assert.ok(await editor.status('particles: running, 4 ranks').isVisible());
  }

  it('starts in a folder that "npm start" has marked', async () => {
    const program = lengthenExample(editor);
    writeFileSync(path.join(editor.workspace, '.rankscope-run-example'), '');
    await editor.load();
    await editor.status('particles: running, 4 ranks').waitFor();
    assert.ok(existsSync(program));
    const sends = (await editor.panel('jobs'))
      .getByRole('table', { name: 'Call sites' })
      .getByRole('row')
      .filter({ hasText: /MPI_Send\s*particles/ });
    await changesLive(sends.locator('td.number').first());
  });

  it('changes in the OpenCL tree, and loses no click there', async () => {
    const view = await editor.view('OpenCL Objects');
    const totals = view.getByRole('treeitem', { name: /^[\d,]+ alive/ });
    await changesLive(totals);
    await editor.screenshots('example-job');

    // A button stays the same one while the totals above it change, so that a slow click still counts.
    const device = view.getByRole('treeitem', { level: 3 }).first();
    await editor.page.evaluate(() => navigator.clipboard.writeText(''));
    await device.hover();
    await device.getByRole('button', { name: /^Copy Handle/ }).hover();
    await editor.page.mouse.down();
    await changesLive(totals);
    await editor.page.mouse.up();
    await until('the handle', async () =>
      /^0x/.test(await editor.page.evaluate(() => navigator.clipboard.readText())),
    );
  });

  it('changes in the buffer panel', async () => {
    await (await editor.panel('jobs')).getByRole('button', { name: 'Show buffers of MPI_Irecv' }).click();
    const grid = (await editor.panel('buffers')).getByRole('grid');
    await grid
      .getByRole('columnheader', { name: /velocity/ })
      .first()
      .waitFor();
    await changesLive(
      grid
        .locator('tbody tr')
        .first()
        .filter({ hasText: /\d\.\d/ }),
    );
  });

  it('changes in the reducer panel', async () => {
    await editor.command('RankScope: Show Job');
    const job = await editor.panel('jobs');
    await job.getByRole('button', { name: 'Show reductions of MPI_Allreduce' }).first().click();
    const reducer = await editor.panel('reductions');
    await reducer.getByRole('img', { name: 'Winner' }).first().waitFor();
    await changesLive(reducer.getByRole('row', { name: 'Result of rank 3' }).filter({ hasText: /\d\.\d/ }));
  });

  // docs/images/rankscope.png is a copy of build/screenshots/example-light.png.
  it('shows all of them side by side, and finds no fault', async () => {
    await editor.page.setViewportSize({ width: 1680, height: 1000 });
    await editor.hidePanel();
    await editor.command('RankScope: Show Reductions');
    await editor.page.locator('.editor-group-container.active .tab.active', { hasText: 'Reduc' }).waitFor();
    await editor.command('View: Move Editor into Group Below');
    await editor.command('RankScope: Show Buffers');
    await valuesOf((await editor.panel('buffers')).getByRole('status', { name: 'Shown call' }), 3);
    await (await editor.panel('reductions')).getByRole('row', { name: 'Result of rank 3' }).waitFor();
    await editor.screenshots('example');
    await editor.stopJob();
    await editor.command('RankScope: Show Job');
    await (await editor.panel('jobs')).getByText('No findings in what was recorded').waitFor();
  });
});

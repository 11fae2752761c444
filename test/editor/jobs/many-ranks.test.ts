import assert from 'node:assert/strict';
import { recordSeed } from '../../../bench/generated/generate';
import { oddRankOf } from '../../../bench/generated/placement';
import { scratch } from '../../support/programs';
import { leaveEditor, openEditor } from '../support/editor';
import { giveRoomTo } from '../support/side-bar';

describe('4,096 generated ranks in the editor', () => {
  const ODD = oddRankOf(4096);
  let editor;
  const show = async (command, name) => {
    await editor.command(`RankScope: ${command}`);
    // The pointer would rest on a tab, whose tooltip covers the panel's toolbar.
    await editor.page.mouse.move(24, 600);
    return editor.panel(name);
  };

  before(async function () {
    this.timeout(300_000);
    const generating = recordSeed(scratch(), { steps: 2, fate: 'stuck', openCl: true });
    editor = await openEditor();
    await editor.openRecording(await (await generating)(4096));
  });
  leaveEditor();

  it('are labelled, and reached through ranges in the Job panel and tree', async () => {
    const panel = await editor.panel('jobs');
    await panel.getByText('This recording is generated').waitFor();
    assert.equal(await panel.getByText('is damaged').count(), 0);
    await panel.getByRole('rowheader', { name: '4,089 others, mean' }).scrollIntoViewIfNeeded();
    await editor.screenshots('many-ranks-slow');
    const grid = panel.getByRole('listbox', { name: 'Ranks' });
    await grid.press('End');
    await grid.getByRole('option', { name: /^Rank 4095,/ }).waitFor();
    assert.ok((await grid.getByRole('option').count()) < 2000);
    await panel.getByRole('region', { name: 'Where the ranks are' }).getByText(`Rank ${ODD}`).click();
    await panel.locator('.rank-details', { hasText: 'MPI_Recv' }).waitFor();

    const tree = await editor.view('Jobs');
    const restore = await giveRoomTo(editor, 'Jobs');
    await tree.getByRole('treeitem', { name: /^Ranks 0–1023/ }).click();
    await tree.getByRole('treeitem', { name: /^Ranks 0–31/ }).click();
    await tree.getByRole('treeitem', { name: /^Rank 0,/ }).waitFor();
    await editor.status('1 error').waitFor();
    await editor.assertFitsHalfWidth();
    await editor.screenshots('many-ranks-job');
    await restore();
  });

  it('wait in a few boxes', async () => {
    const panel = await show('Show Waits', 'hangs');
    await panel
      .getByRole('listitem')
      .filter({ hasText: `Rank ${ODD}` })
      .first()
      .waitFor();
    assert.ok((await panel.getByRole('listitem').count()) <= 3);
    await editor.assertFitsHalfWidth();
    await editor.screenshots('many-ranks-waits');
  });

  it('lead from a reduction to the rank with the greatest input', async () => {
    const panel = await show('Show Reductions', 'reductions');
    await panel.getByRole('region', { name: 'All ranks' }).getByText('rank 4095').click();
    await panel.locator('.wanted[aria-label="Input of rank 4095"]').waitFor();
    await editor.screenshots('many-ranks-reducer');
  });

  it('lead from the ranges of a buffer to its outlier', async () => {
    const panel = await show('Show Buffers', 'buffers');
    await panel.getByRole('combobox', { name: 'Call', exact: true }).click();
    await panel
      .getByRole('option', { name: /^MPI_Isend/ })
      .first()
      .click();
    await panel.getByRole('tab', { name: 'Ranks' }).click();
    await panel.getByText('1 of 4,096 ranks stands out').waitFor();
    await editor.screenshots('many-ranks-buffer');
    await panel.getByText(`rank ${ODD} (`).click();
    await panel.locator('tr.outlier th', { hasText: new RegExp(`^\\s*${ODD}\\s*$`) }).waitFor();
  });

  it('have their OpenCL objects summed by range', async () => {
    const panel = await show('Show OpenCL Launches and Memory', 'opencl');
    await panel.getByRole('tab', { name: /Memory/ }).click();
    const tree = await editor.view('OpenCL Objects');
    const restore = await giveRoomTo(editor, 'OpenCL Objects');
    await tree.getByRole('treeitem', { name: /^Ranks 3072–4095.* 2,048 released/ }).waitFor();
    await editor.screenshots('many-ranks-opencl');
    await restore();
  });
});

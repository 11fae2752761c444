import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { MPICH_5, sourcePath } from '../../support/programs';
import { leaveEditor, openEditor, until } from '../support/editor';

describe('a Python script in the editor', () => {
  let editor, panel, folder;
  before(async () => {
    editor = await openEditor();
    folder = path.join(editor.workspace, 'python');
    mkdirSync(folder);
    copyFileSync(sourcePath('python/exchange.py'), path.join(folder, 'exchange.py'));
    writeFileSync(
      path.join(folder, 'main.py'),
      'import sys\nimport exchange\nprint("in", sys.prefix.split("/")[-1])\n',
    );
    editor.configure({ 'python.defaultInterpreterPath': MPICH_5.python });
    // The status bar shows when the settings, which were written first, have been read.
    await editor.writeConfiguration({ name: 'script', program: 'python/main.py', ranks: 2 });
  });
  leaveEditor(() => {
    editor.configure();
    rmSync(folder, { recursive: true });
  });

  const chooseCall = async (name) => {
    const dropdown = panel.getByRole('combobox', { name: 'Call', exact: true });
    await dropdown.click();
    await dropdown.getByRole('option', { name }).first().click();
  };
  const cursorIs = (text) =>
    until(`the row ${text}`, async () => {
      const row = await panel.getByRole('treeitem', { selected: true }).innerText();
      return row.trim().replace(/\s+/g, ' ') === text;
    });

  it('is offered if it imports mpi4py through another module, and runs with the chosen interpreter', async () => {
    await editor.command('RankScope: Run Job');
    await editor.page
      .locator('.quick-input-list .monaco-list-row', { hasText: /python\/main\.py\s*MPI/ })
      .waitFor();
    await editor.pick('python/main.py');
    await editor.answer('Ranks', '2');
    await editor.status('main.py: finished, 2 ranks').waitFor();
    await editor.terminal('in mpich5').waitFor();
  });

  it('shows a pickled object as a tree that works by keyboard', async () => {
    await editor.hidePanel();
    await editor.command('RankScope: Show Buffers');
    panel = await editor.panel('buffers');
    await chooseCall(/Isend|isend/);
    await panel.getByRole('heading', { name: 'pickled dict of 5 items' }).waitFor();
    const tree = panel.getByRole('tree', { name: 'Object' });
    const press = async (key, expanded?) => {
      await tree.press(key);
      if (expanded !== undefined) await panel.getByRole('treeitem', { selected: true, expanded }).waitFor();
    };
    await press('ArrowDown');
    await cursorIs("'step' 3 int");
    await press('ArrowDown', false);
    await press('ArrowRight', true);
    await press('ArrowRight');
    await cursorIs("name '<b>née</b>' str");
    await press('End', false);
    await press('Enter', true);
    await press('End');
    await cursorIs('[200:]');
    await press('ArrowLeft');
    await press('ArrowUp', false);
    await press('ArrowUp', false);
    await press('Enter', true);
    await press('ArrowDown');
    await cursorIs('[0] [0, 2, 4] float64 array of shape (3,)');
    await editor.screenshots('buffers-object');
    await editor.assertFitsHalfWidth();
  });

  it('shows an array by its indices', async () => {
    await chooseCall(/Bcast/);
    await panel.getByRole('heading', { name: 'float64 array of shape (2, 3) in Fortran order' }).waitFor();
    await panel.locator('.grid tbody tr', { hasText: /\[1, 0\]\s*1/ }).waitFor();
    assert.equal(await panel.getByRole('tab', { name: 'Object' }).count(), 0);
    await editor.screenshots('buffers-array', ['dark']);
    await editor.assertFitsHalfWidth();
  });
});

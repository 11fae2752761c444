import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { marked, recordFaults } from '../../support/misuse';
import { MPICH } from '../../support/programs';
import { leaveEditor, openEditor } from '../support/editor';
import { giveRoomTo } from '../support/side-bar';

describe('the Findings view', () => {
  let editor, view, file, restore;
  const row = (name) => view.getByRole('treeitem', { name }).first();

  before(async () => {
    editor = await openEditor();
    file = path.join(editor.workspace, '.rankscope-suppress');
    await editor.openRecording(
      recordFaults(MPICH, 'wrong modified leaks', { cwd: editor.workspace }).directory,
    );
    view = await editor.view('Findings');
    restore = await giveRoomTo(editor, 'Findings');
  });

  leaveEditor(async () => {
    rmSync(file, { force: true });
    await restore();
  });

  it('folds ranks, and leads to the line, the data and the manual', async () => {
    const { line } = marked('modified');
    await row(new RegExp(`^error buffer-modified, faults.c:${line} · ranks 0, 1`)).waitFor();
    await row(/^Show Buffers/).click();
    await (await editor.panel('buffers')).getByText('MPI_Issend').first().waitFor();
    await row(/^Cause and Remedy/).click();
    await editor.page.locator('.tab', { hasText: 'findings.md' }).waitFor();
    await editor.closeEditors();
    await view.getByText(`faults.c:${line}`, { exact: true }).click();
    await editor.page.locator('.statusbar', { hasText: `Ln ${line},` }).waitFor();
    await editor.screenshots('findings');
  });

  it('suppresses a finding by a quick fix, and shows it again when the file goes', async () => {
    // The lenses move the lines when they come.
    await editor.page.locator('.codelens-decoration a', { hasText: '2 ranks' }).first().waitFor();
    await editor.page.locator('.view-line', { hasText: '[modified]' }).click({ position: { x: 60, y: 5 } });
    await editor.page.keyboard.press('Control+.');
    await editor.page
      .locator('.action-widget', { hasText: 'Suppress buffer-modified on this line' })
      .waitFor();
    await editor.page.keyboard.press('Enter');
    await row(/^1 suppressed/).waitFor();
    assert.match(
      readFileSync(file, 'utf8'),
      new RegExp(`^buffer-modified faults.c:${marked('modified').line}$`, 'm'),
    );
    assert.equal(await row(/^error buffer-modified/).count(), 0);

    rmSync(file);
    await row(/^error buffer-modified/).waitFor();
  });
});

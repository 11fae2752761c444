import assert from 'node:assert/strict';
import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { scratch, sourcePath } from '../../support/programs';
import { leaveEditor, openEditor, until } from '../support/editor';

describe('Run Kernel in the editor', () => {
  let editor, panel;
  const inWorkspace = (name) => path.join(editor.workspace, name);
  const box = (name) => panel.locator(`vscode-text-field[aria-label="${name}"] input`);
  const press = (name) => panel.locator('vscode-button', { hasText: name }).click();
  const choose = async (label, option) => {
    const dropdown = panel.locator(`vscode-dropdown[aria-label="${label}"]`);
    await dropdown.locator('vscode-option', { hasText: option }).waitFor({ state: 'attached' });
    await dropdown.click();
    await dropdown.locator('vscode-option', { hasText: option }).click();
  };

  before(async () => {
    editor = await openEditor();
    // The file is newer than the window, so it has not started the extension.
    await editor.view('Jobs');
    await editor.command('View: Toggle Primary Side Bar Visibility');
    for (const name of ['kernels.cl', 'body.h'])
      copyFileSync(sourcePath(`kernel/${name}`), inWorkspace(name));
    await editor.quickOpen('kernels.cl', 'kernels.cl');
  });

  leaveEditor(() => {
    for (const name of ['kernels.cl', 'body.h', 'kernels.cl.run.json'])
      rmSync(inWorkspace(name), { force: true });
  });

  it('runs a kernel from its lens, shows its output and keeps the set-up', async () => {
    await editor.page.locator('.codelens-decoration a', { hasText: 'Run Kernel' }).first().click();
    panel = await editor.panel('kernel');
    await box('Global size').fill('100');
    await box('a value').fill('2.5');
    await choose('x fill', 'Range');
    await box('y value').fill('1000');
    assert.ok(!existsSync(inWorkspace('kernels.cl.run.json')));
    await press('Run');
    await panel.getByText(/^Ran in [\d.]+ .?s$/).waitFor();
    await panel.locator('.changed', { hasText: '1007.5' }).waitFor();
    assert.deepEqual(JSON.parse(readFileSync(inWorkspace('kernels.cl.run.json'), 'utf8')), {
      saxpy: { global: 100, arguments: { a: { value: 2.5 }, x: { fill: 'range' }, y: { value: 1000 } } },
    });
    await editor.screenshots('run-kernel');
    await editor.assertFitsHalfWidth();
  });

  it('exports an output', async () => {
    const file = path.join(scratch('export'), 'y.csv');
    await panel.getByRole('button', { name: 'Export y' }).click();
    await editor.answer('Export Buffer To', file);
    await until('the export', () => existsSync(file));
    assert.match(readFileSync(file, 'utf8'), /1002\.5\s[^]*1247\.5\s*$/);
  });

  it('marks the result while the set-up or the kernel is not the one that ran', async () => {
    const outdated = (what) => panel.getByText(`Out of date: ${what}`);
    await box('a value').fill('3');
    await outdated('the set-up').waitFor();
    await box('a value').fill('2.5');
    await panel.getByText(/^Ran in/).waitFor();
    await editor.page.locator('.view-line').first().click();
    await editor.page.keyboard.type('x');
    await outdated('the kernel').waitFor();
    await editor.screenshots('run-kernel-outdated');
    await editor.assertFitsHalfWidth();
    await editor.page.keyboard.press('Backspace');
    await panel.getByText(/^Ran in/).waitFor();
  });

  it("follows the set-up file, and marks Oclgrind's reports", async () => {
    writeFileSync(inWorkspace('kernels.cl.run.json'), '{ "saxpy": {\n "globl": 4 } }');
    await panel.getByText('kernels.cl.run.json, line 2: "globl" is not a setting.').waitFor();
    await panel.getByText('Out of date: the set-up').waitFor();
    writeFileSync(
      inWorkspace('kernels.cl.run.json'),
      '{ "saxpy": { "global": 9, "arguments": { "x": { "count": 8, "fill": "random" }, "Y": {} } } }',
    );
    await until('the new size', async () => (await box('Global size').inputValue()) === '9');
    await choose('Device', 'Oclgrind');
    await press('Run');
    await panel.getByText('Out-of-bounds read of 4 bytes in global memory, by work-item (8,0,0).').waitFor();
    await panel.getByRole('button', { name: 'kernels.cl:9' }).waitFor();
    await panel.getByText('"Y" is not an argument of saxpy').waitFor();
    await editor.page.locator('.squiggly-error').waitFor();
    await editor.screenshots('run-kernel-oclgrind');
    await editor.assertFitsHalfWidth();
  });

  it('marks a build error', async () => {
    await box('Build options').fill('-DSCALE=unknown');
    await box('Build options').press('Enter');
    await panel.getByRole('button', { name: 'kernels.cl:14' }).waitFor();
    await panel.locator('pre', { hasText: "undeclared identifier 'unknown'" }).waitFor();
    await editor.page.locator('.tab [aria-label*="1 problem in this file"]').first().waitFor();
    await editor.screenshots('run-kernel-build-error');
    await editor.assertFitsHalfWidth();
  });

  it('keeps what was typed and not yet run', async () => {
    await box('Local size').fill('3');
    await editor.closeEditors();
    await editor.quickOpen('kernels.cl', 'kernels.cl');
    await editor.page.locator('.codelens-decoration a', { hasText: 'Run Kernel' }).first().click();
    panel = await editor.panel('kernel');
    assert.equal(await box('Local size').inputValue(), '3');
  });

  it('cancels a kernel that never ends', async () => {
    await editor.closeEditors();
    await editor.quickOpen('kernels.cl', 'kernels.cl');
    await editor.page.locator('.view-line').first().click();
    await editor.page.keyboard.press('Control+End');
    await editor.page.locator('.statusbar', { hasText: 'Ln 41,' }).waitFor();
    await editor.command('RankScope: Run Kernel');
    panel = await editor.panel('kernel');
    await box('stop value').waitFor();
    await press('Run');
    await panel.getByText('Running…').waitFor();
    await press('Cancel');
    await panel.getByText('Cancelled').waitFor();
  });

  it('runs nothing in an untrusted folder', async () => {
    const stranger = scratch('stranger');
    copyFileSync(sourcePath('kernel/kernels.cl'), path.join(stranger, 'kernels.cl'));
    await editor.load(stranger);
    await editor.quickOpen('kernels.cl', 'kernels.cl');
    await editor.page.locator('.codelens-decoration a', { hasText: 'Run Kernel' }).first().click();
    await editor.notification('RankScope runs no kernel in Restricted Mode').waitFor();
    assert.equal(await editor.page.locator('.tab', { hasText: 'Run Kernel' }).count(), 0);
  });
});

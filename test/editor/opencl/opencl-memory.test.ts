import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { compileOpenCl } from '../../support/opencl';
import { scratch } from '../../support/programs';
import { leaveEditor, openEditor, until, valuesOf } from '../support/editor';
import { giveRoomTo } from '../support/side-bar';

describe('OpenCL device memory and launches', () => {
  let editor, view, restore;
  const gates = scratch('gates');
  const row = (name) => view.getByRole('treeitem', { name }).first();
  const press = async (name, button) => {
    await row(name).hover();
    await row(name).getByRole('button', { name: button }).click();
  };

  before(async () => {
    editor = await openEditor();
    await editor.startJob({ command: `${compileOpenCl('counting.c')} ordered ${gates}` });
    await editor.hidePanel();
    view = await editor.view('OpenCL Objects');
    restore = await giveRoomTo(editor, 'OpenCL Objects');
  });

  leaveEditor(async () => {
    writeFileSync(path.join(gates, '1'), '');
    await restore();
  });

  it("shows a kernel's arguments, and its buffer on demand under the kernel's type", async () => {
    // From its first slow launch on, the program's objects stay as they are.
    await row(/^9 alive · 20 released/).waitFor();
    await row(/^kernel count/).click();
    await row(/^step, 3 · int/).waitFor();
    await press(/^cells, buffer \(buffer 512\.0 KiB\)/, 'Show Contents');
    const panel = await editor.panel('buffers');
    await panel.getByText('16,384 × cell').waitFor();
    await panel.getByText(/after launch \d+ of count/).waitFor();
    await panel.getByRole('columnheader', { name: 'total' }).waitFor();
  });

  it("gives a snapshot's age, and takes a new one on request", async () => {
    const panel = await editor.panel('buffers');
    await panel.getByText('Snapshot 1 of 1').waitFor();
    await panel
      .getByRole('status', { name: 'Age' })
      .getByText(/^[1-9]\d* s old$/)
      .waitFor();
    await panel.getByRole('button', { name: 'Take a new snapshot' }).click();
    await panel.getByText('Snapshot 2 of 2').waitFor();
  });

  it('watches a kernel, and marks what each launch changes', async () => {
    await press(/^kernel count/, 'Watch Kernel');
    const panel = await editor.panel('buffers');
    await valuesOf(panel.getByRole('status', { name: 'Shown snapshot' }), 3);
    await press(/^kernel count, watched/, 'Stop Watching Kernel');
    await panel.getByText(/after launch \d+ of count/).waitFor();
    await panel.locator('td.changed').first().waitFor();
    await editor.screenshots('opencl-snapshot');
    await editor.assertFitsHalfWidth();
  });

  it('draws an image', async () => {
    await press(/^picture, .* 16 × 16 image/, 'Show Contents');
    const panel = await editor.panel('opencl');
    const canvas = panel.getByRole('img', { name: /^picture \(image 16 × 16/ });
    const corner = () =>
      canvas.evaluate((element) => [...element.getContext('2d').getImageData(15, 0, 1, 1).data]);
    await until('the picture', async () => (await corner())[3] > 0);
    assert.deepEqual(await corner(), [255, 0, 128, 255]);
    await editor.screenshots('opencl-image', ['light']);
    await editor.assertFitsHalfWidth();
  });

  it('lists launches and plots memory', async () => {
    const panel = await editor.panel('opencl');
    await panel.getByRole('tab', { name: 'Launches' }).click();
    await panel
      .getByRole('row', { name: /count #\d+ .*8,192 in groups of 64 [\d.]+ [µm]s .*step = 3/ })
      .first()
      .waitFor();
    await editor.screenshots('opencl-launches');
    await editor.assertFitsHalfWidth();
    await panel.getByRole('tab', { name: 'Memory' }).click();
    await panel.getByRole('row', { name: '0 514.0 KiB 514.0 KiB' }).waitFor();
    await editor.screenshots('opencl-memory', ['dark']);
    await editor.assertFitsHalfWidth();
  });

  it("filters the tree, and shows a kernel's source", async () => {
    await editor.command('RankScope: Filter OpenCL Objects…');
    await editor.answer('Filter OpenCL Objects', 'kernel paint');
    await row(/^buffer/).waitFor({ state: 'detached' });
    await editor.menu(row(/^kernel paint/), 'Show Source');
    await editor.page.locator('.view-line', { hasText: 'write_imagef' }).waitFor();
    await editor.command('RankScope: Clear OpenCL Filter');
  });

  it('goes on watching a kernel in the next run', async () => {
    await press(/^kernel count/, 'Watch Kernel');
    await row(/^kernel count, watched/).waitFor();
    await editor.reset();
    await editor.startJob({ command: `${compileOpenCl('counting.c')} ordered ${gates}` });
    await editor.hidePanel();
    await editor
      .notification('The kernel count is still watched')
      .getByRole('button', { name: 'Stop Watching' })
      .click();
    await editor.view('OpenCL Objects');
    await row(/^9 alive · 20 released/).waitFor();
    await row(/^kernel count, 1 ref/).waitFor();
    await press(/^buffer, counting\.c/, 'Show Contents');
    const panel = await editor.panel('buffers');
    await panel.getByRole('slider').press('Home');
    await panel.getByText(/before launch \d+ of count/).waitFor();
  });
});

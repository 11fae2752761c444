import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { compileOpenCl } from '../../support/opencl';
import { compile, locationOf, scratch } from '../../support/programs';
import { leaveEditor, openEditor, until } from '../support/editor';
import { giveRoomTo } from '../support/side-bar';

describe('the OpenCL Objects tree', () => {
  let editor, view, restore;
  const gates = scratch('gates');
  const goOn = (stage) => writeFileSync(path.join(gates, `${stage}`), '');
  const row = (name) => view.getByRole('treeitem', { name }).first();
  const open = async (name) => {
    if ((await row(name).getAttribute('aria-expanded')) === 'false') await row(name).click();
  };

  before(async () => {
    editor = await openEditor();
    view = await editor.view('OpenCL Objects');
    restore = await giveRoomTo(editor, 'OpenCL Objects');
  });

  leaveEditor(async () => {
    await restore();
  });

  it("shows the machine's platforms and devices", async () => {
    // The ranks of an earlier test's job may fill the view.
    await view.hover();
    await view.getByRole('button', { name: 'Collapse All' }).click();
    await open(/^This Machine/);
    await open(/^Portable Computing Language, OpenCL/);
    await open(/, CPU$/);
    await row(/^Compute units, \d+/).waitFor();
    await editor.screenshots('opencl-machine');
  });

  it("follows a running job's objects", async () => {
    await editor.startJob({ command: `${compileOpenCl('staged.c')} ${gates}` });
    view = await editor.view('OpenCL Objects');
    await row(/^kept, staged\.c:18 · 2\.0 KiB buffer · 1 ref .* READ_ONLY$/).waitFor();
    await row(/^scratch/).waitFor();
    await row(/^program, 1 ref .* built, -DLINK=\[x\]\(command:y\)$/).waitFor();

    // The buffer is released while its menu is open, so VS Code no longer knows which row was meant.
    await editor.menu(row(/^scratch/), /^Copy Handle/, async () => {
      goOn(1);
      await row(/^kernel twice, 1 ref/).waitFor();
    });
    await editor.page.locator('.quick-input-title', { hasText: 'Which row did you mean?' }).waitFor();
    await editor.pick('kernel twice');
    await editor.page.locator('.statusbar-item', { hasText: 'Copied 0x' }).waitFor();
    await row(/^kept, .* 2 refs/).waitFor();
    await row(/^program, released but kept alive/).waitFor();
    assert.equal(await row(/^scratch/).count(), 0);
  });

  it('copies a handle and goes to the creation', async () => {
    const [, handle] = /kept (0x[0-9a-f]+)/.exec(await editor.terminal('kept 0x').innerText());
    const buffer = row(/^kept/);
    assert.ok((await buffer.innerText()).includes(`0x…${handle.slice(-4)}`));
    await buffer.hover();
    await buffer.getByRole('button', { name: /^Copy Handle/ }).click();
    await until(
      'the handle',
      async () => (await editor.page.evaluate(() => navigator.clipboard.readText())) === handle,
    );
    await buffer.getByRole('button', { name: 'Go to Creation' }).click();
    await editor.page
      .locator('.statusbar', { hasText: `Ln ${locationOf('opencl/staged.c', 'KEPT').line},` })
      .waitFor();
  });

  it('groups 100,000 events, and shows released objects on request', async () => {
    goOn(2);
    await editor.command('RankScope: Show Released OpenCL Objects');
    await row(/^scratch, .* 64 B .* released/).waitFor();
    await open(/^100,000 events, staged\.c:\d+ · 100,000 alive/);
    await row(/^10,001–20,000/).waitFor();
    await editor.screenshots('opencl-objects');
    await open(/^1–10,000/);
    await open(/^1–100,/);
    await row(/^event, 1 ref/).waitFor();
    await editor.command('RankScope: Hide Released OpenCL Objects');
  });

  it('says so when everything has been released', async () => {
    goOn(3);
    await row(/^100,006 objects, all released/).waitFor();
  });

  it("shows a failed build's log", async () => {
    await editor.startJob({ command: compile('cases/opencl_faults.c', undefined, ['-lOpenCL']) });
    await editor.status('finished').waitFor();
    view = await editor.view('OpenCL Objects');
    await editor.command('RankScope: Show Released OpenCL Objects');
    await editor.menu(row(/^program.*build failed/), 'Show Build Log');
    await editor.page.locator('.view-line', { hasText: /error/ }).first().waitFor();
    await editor.command('RankScope: Hide Released OpenCL Objects');
  });

  it('says so when a job made no OpenCL call', async () => {
    await editor.startJob({ command: 'true' });
    view = await editor.view('OpenCL Objects');
    await view.getByText('No OpenCL call was observed in this job.').waitFor();
  });
});

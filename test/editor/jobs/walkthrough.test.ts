import assert from 'node:assert/strict';
import { copyFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { compile, locationOf, OPEN_MPI } from '../../support/programs';
import { leaveEditor, openEditor } from '../support/editor';
import { lengthenExample } from '../support/example';

const PROGRAM = 'cases/minloc_tie.c';

describe('the walkthrough', () => {
  let editor, program;
  before(async () => {
    editor = await openEditor();
    lengthenExample(editor);
    program = path.join(editor.workspace, 'solver');
    copyFileSync(compile(PROGRAM, OPEN_MPI), program);
  });
  leaveEditor(async () => {
    rmSync(program);
    await editor.command('Remove All Breakpoints');
  });

  /** Goes back to the walkthrough, opens a step and presses its button. */
  async function take(step, button) {
    const tab = editor.page.locator('.tab', { hasText: /Welcome|Walkthrough/ }).first();
    // A click on its tab while it is in front makes VS Code turn to its own walkthrough.
    if (!(await tab.evaluate(({ classList }) => classList.contains('active')))) await tab.click();
    const row = editor.page.locator('.getting-started-step', { hasText: step });
    await row.locator('.step-title').click();
    await editor.screenshots(`walkthrough-${button.replace(' ', '-').toLowerCase()}`);
    await row.getByRole('button', { name: button }).click();
  }

  it('leads from the example to a breakpoint in a program of the workspace', async () => {
    await editor.command('Welcome: Open Walkthrough...');
    await editor.pick('Get Started with RankScope');
    await editor.page.locator('.getting-started-step', { hasText: 'Run the example' }).waitFor();
    await take('Run the example', 'Run Example');
    await editor.status('particles: running, 4 ranks').waitFor();
    await take('Look inside its messages', 'Show Buffers');
    await (await editor.panel('buffers')).getByRole('grid').waitFor();
    await take('Follow a reduction', 'Show Reductions');
    await (await editor.panel('reductions')).getByRole('row', { name: 'Result of rank 3' }).waitFor();
    await editor.screenshots('walkthrough-reductions-open', ['dark']);
    await editor.stopJob();

    await take('Run your own job', 'Run Job');
    await editor.pick('solver');
    await editor.answer('Ranks', '4');
    await editor.status('solver: finished, 4 ranks').waitFor();

    const { file, line } = locationOf(PROGRAM);
    await editor.quickOpen(`${file}:${line}`, path.basename(file));
    await editor.page.locator('.tab.active', { hasText: path.basename(file) }).waitFor();
    // The tab comes before its text and its cursor.
    await editor.page.locator('.statusbar-item', { hasText: `Ln ${line},` }).waitFor();
    await editor.command('Debug: Toggle Breakpoint');
    await editor.page.locator('.editor-instance .codicon-debug-breakpoint').waitFor();
    await take('Debug all ranks at once', 'Debug Job');
    await editor.pick('Last Job');
    await editor.page.locator('.debug-top-stack-frame-line').first().waitFor();
    assert.equal(await editor.page.locator('.editor-group-container').count(), 2);
    await editor.screenshots('walkthrough-debugging', ['dark']);
  });
});

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { rankscope, record } from '../../support/cli';
import { locationOf, MPICH } from '../../support/programs';
import { leaveEditor, openEditor, until } from '../support/editor';

const FOLDER = `it's #1 [é] "new"`;
const CHANGED = 'Changed since this run: cloud.c.';

describe('a finding whose source is edited', () => {
  const { file: original, line } = locationOf('cases/short_extent.c');
  let editor, source, suppressions, directory, panel;
  const finding = () => panel.getByRole('article', { name: 'layout-mismatch' });
  const cursorAt = (at) => editor.page.locator('.statusbar-item', { hasText: `Ln ${at},` }).waitFor();
  const problemAt = (at, text = '') =>
    editor.page
      .locator('.markers-panel')
      .getByRole('treeitem')
      .filter({ hasText: new RegExp(`${text}.*layout-mismatch.*Ln ${at},`, 's') })
      .waitFor();
  const followLink = async (to) => {
    await finding()
      .getByRole('button', { name: `cloud.c:${line}` })
      .first()
      .click();
    await cursorAt(to);
  };
  const lensIsOnTheCall = () =>
    until('the lens above its call', async () => {
      const topsOf = (selector, hasText = '') =>
        editor.page
          .locator(selector, { hasText })
          .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().top));
      const [[lens], [call]] = [
        await topsOf('.codelens-decoration a[title^="MPI_Bcast"]'),
        await topsOf('.view-line', 'MPI_Bcast'),
      ];
      return call - lens > 0 && call - lens < 25;
    });

  before(async () => {
    editor = await openEditor();
    source = path.join(editor.workspace, FOLDER, 'cloud.c');
    suppressions = path.join(editor.workspace, '.rankscope-suppress');
    mkdirSync(path.dirname(source));
    copyFileSync(original, source);
    execFileSync('mpicc.mpich', ['-g', 'cloud.c', '-o', 'cloud'], { cwd: path.dirname(source) });
    ({ directory } = record(MPICH.launch(2, source.slice(0, -2)), { cwd: editor.workspace }));
    await editor.openRecording(directory);
  });

  leaveEditor(() => {
    for (const made of [suppressions, path.dirname(source)]) rmSync(made, { recursive: true, force: true });
  });

  it('is read whole in the Job panel, from its row', async () => {
    await editor.closeEditors();
    await (
      await editor.view('Findings')
    )
      .getByRole('treeitem', { name: /^MPI_Bcast: the datatype .* MPI_Type_create_resized\.$/ })
      .click();
    panel = await editor.panel('jobs');
    await finding()
      .and(panel.locator('[aria-current=true]'))
      .getByText(/^MPI_Bcast: .*_resized\.$/)
      .waitFor();
    await editor.assertFitsHalfWidth();
    assert.equal(await panel.getByText(/cloud\.c\. Line numbers/).count(), 0);
  });

  it('keeps its marks on the code while lines are typed above it', async () => {
    await editor.command('View: Focus Problems (Errors, Warnings, Infos)');
    await followLink(line);
    await lensIsOnTheCall();
    await editor.page.keyboard.press('Enter');
    await editor.page.keyboard.press('Enter');
    await problemAt(line + 2);
    await panel.getByText(CHANGED).waitFor();
    await editor.page.keyboard.press('ArrowUp');
    await cursorAt(line + 1);
    await followLink(line + 2);
    await lensIsOnTheCall();
    await editor.screenshots('edited-source');
    await editor.page.keyboard.press('Control+S');
    await editor.page.locator('.tab.dirty').waitFor({ state: 'hidden' });
  });

  it('follows what another program writes, and says when its own line has changed', async () => {
    await editor.page.locator('.tab', { hasText: 'cloud.c' }).click({ button: 'middle' });
    writeFileSync(source, `// New\n${readFileSync(source, 'utf8').replace('(cloud, 4', '(cloud, 3')}`);
    await problemAt(line + 3, 'This line has changed since the run');
    assert.ok(rankscope(['report', directory]).stdout.includes(CHANGED));
  });

  it('finds the code again after a reload', async () => {
    await editor.load();
    await editor.openRecording(directory);
    panel = await editor.panel('jobs');
    await (await editor.view('Findings')).getByRole('treeitem', { name: CHANGED }).waitFor();
    await editor.command('View: Focus Problems (Errors, Warnings, Infos)');
    await problemAt(line + 3);
    await followLink(line + 3);
    await lensIsOnTheCall();
  });

  it('is suppressed whatever its path, and then counted everywhere', async () => {
    await finding().getByRole('button', { name: 'Suppress' }).click();
    await editor.status('finished, 2 ranks, 1 suppressed').waitFor();
    await panel.getByText('No other findings.').waitFor();
    const view = await editor.view('Findings');
    await view.getByRole('treeitem', { name: '1 suppressed' }).waitFor();
    assert.doesNotMatch(await view.innerText(), /No findings/);
    await (await editor.view('Jobs')).getByRole('treeitem', { name: /1 suppressed/ }).waitFor();
    await panel.getByText('1 suppressed').click();
    await finding().waitFor();
    await editor.screenshots('suppressed');
    assert.match(rankscope(['report', directory]).stdout, /\n1 finding suppressed by .*\n$/);
  });
});

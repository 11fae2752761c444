import assert from 'node:assert/strict';
import { record } from '../../support/cli';
import { compileSolver, KSP, recordKsp, SOLVER } from '../../support/paths';
import { locationOf, MPICH } from '../../support/programs';
import { leaveEditor, openEditor, until } from '../support/editor';
import { giveRoomTo } from '../support/side-bar';

const at = (marker) => `solver.c:${locationOf(SOLVER, marker).line}`;
const WRAPPER = `wrapper.h:${locationOf('paths/wrapper.h', 'WRAPPER').line}`;

describe('call paths in the editor', () => {
  let editor, panel, restore;
  const problems = () => editor.page.locator('.markers-panel').getByRole('treeitem');
  const tree = () => panel.getByRole('treegrid', { name: 'Call tree' });
  const row = (text) => tree().getByRole('row').filter({ hasText: text });
  const lens = () => editor.page.locator('.codelens-decoration a', { hasText: '2 ranks · 3 calls' });
  const atLine = (line) => editor.page.locator('.statusbar', { hasText: `Ln ${line},` }).waitFor();

  before(async () => (editor = await openEditor()));
  leaveEditor(async () => {
    editor.configure();
    await restore();
  });

  it("put a finding inside PETSc at the user's line, with its stack", async () => {
    const { line } = locationOf(KSP, 'FIRST NORM');
    await editor.openRecording(recordKsp(2).directory);
    panel = await editor.panel('jobs');
    await panel
      .getByRole('list', { name: 'Stack' })
      .first()
      .getByText(/^VecNorm \(libpetsc/)
      .waitFor();
    const view = await editor.view('Findings');
    restore = await giveRoomTo(editor, 'Findings');
    await view.getByRole('treeitem', { name: /^VecNorm \(libpetsc/ }).waitFor();
    await view.getByRole('treeitem', { name: `ksp.c:${line} in main` }).click();
    await atLine(line);
    await editor.page
      .locator('.codelens-decoration a', { hasText: /2 ranks · .* calls · \d+ functions/ })
      .first()
      .waitFor();
    await editor.command('View: Focus Problems (Errors, Warnings, Infos)');
    await problems()
      .filter({ hasText: new RegExp(`Ln ${line},.*in VecNorm \\(libpetsc`, 's') })
      .waitFor();
    await editor.assertFitsHalfWidth();
    await editor.screenshots('call-paths-finding');
    await editor.reset();
  });

  it("put a deadlock and a stray call inside PETSc at the user's lines", async () => {
    const view = await editor.view('Findings');
    for (const [bug, finding, marker] of [
      [1, 'error deadlock', 'LAST NORM'],
      [3, 'info collective-order', 'STRAY'],
    ]) {
      await editor.openRecording(recordKsp(bug).directory);
      await view
        .getByRole('treeitem', { name: `${finding}, ksp.c:${locationOf(KSP, marker).line} ` })
        .waitFor({ state: 'attached' });
    }
    await editor.reset();
  });

  it('make a tree that the keyboard walks, top-down and bottom-up', async () => {
    await editor.openRecording(record(MPICH.launch(2, compileSolver(MPICH))).directory);
    panel = await editor.panel('jobs');
    await panel.getByRole('tab', { name: 'Bottom-Up' }).click();
    await row('MPI_Allreduce').waitFor();
    const open = async (text) => {
      await row(text).press('ArrowRight');
      await row(text).and(tree().locator('[aria-expanded="true"]')).waitFor();
    };
    await open('MPI_Allreduce');
    await open(WRAPPER);
    const callsOf = (text) => row(text).getByRole('gridcell').first().innerText();
    assert.deepEqual(
      [await callsOf(WRAPPER), await callsOf(at('MASS')), await callsOf(at('ENERGY'))],
      ['18', '12', '6'],
    );
    assert.equal(await row('vector_dot').count(), 0);
    await panel.getByRole('checkbox', { name: 'Inside libraries' }).click();
    await row('vector_dot').waitFor();
    await row(at('ENERGY')).press('ArrowLeft');
    await row(WRAPPER).and(tree().locator(':focus')).waitFor();
    await row(at('ENERGY')).press('Enter');
    await atLine(locationOf(SOLVER, 'ENERGY').line);
    // VS Code stops asking for lenses when the source loses the focus.
    await lens().waitFor();
    await editor.screenshots('call-tree-bottom-up');

    await panel.getByRole('tab', { name: 'Top-Down' }).click();
    await row(at('SOLVE')).filter({ hasText: 'vector_solve' }).waitFor();
    await open(at('ENERGY'));
    await editor.assertFitsHalfWidth();
    await editor.screenshots('call-tree-top-down');
  });

  it("lead from a caller's lens to the buffers of its own path", async () => {
    await lens().click();
    await (
      await editor.panel('buffers')
    )
      .getByText(`MPI_Allreduce · ${WRAPPER} from ${at('ENERGY')}`)
      .first()
      .waitFor();
  });

  it('follow the setting that makes a wrapper a library', async () => {
    const view = await editor.view('Findings');
    const findingsAt = (place) =>
      view.getByRole('treeitem', { name: `error reduction-nan, ${place} ` }).count();
    await until('findings at the wrapper', async () => (await findingsAt(WRAPPER)) === 2);
    editor.configure({ 'rankscope.libraryCode': ['wrapper.h'] });
    await until('a finding at its caller', async () => (await findingsAt(at('MASS'))) === 1);
    assert.equal(await findingsAt(WRAPPER), 0);
  });
});

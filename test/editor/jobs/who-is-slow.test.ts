import assert from 'node:assert/strict';
import { record } from '../../support/cli';
import { compile, locationOf, OPEN_MPI } from '../../support/programs';
import { leaveEditor, openEditor } from '../support/editor';

const PROGRAM = 'timeline/imbalance.c';

describe('who is slow, in the Job panel', () => {
  let editor, panel, section;
  before(async () => {
    const { directory } = record(OPEN_MPI.launch(3, compile(PROGRAM, OPEN_MPI), 'steps'));
    editor = await openEditor();
    await editor.openRecording(directory);
    panel = await editor.panel('jobs');
    section = panel.getByRole('region', { name: 'Who is slow' });
  });
  leaveEditor();

  it('names the rank, and opens the line at which the others wait', async () => {
    await section.getByText(/^Rank 1 is slow: /).waitFor();
    assert.equal(await section.locator('tbody tr').count(), 3);
    await editor.screenshots('who-is-slow');
    const { line } = locationOf(PROGRAM, '// SUM');
    await section
      .locator('tr.slow')
      .getByRole('button', { name: `imbalance.c:${line}` })
      .press('Enter');
    await editor.page.locator('.statusbar-item', { hasText: `Ln ${line},` }).waitFor();
    await editor.screenshots('who-is-slow-beside-source');
  });

  it('fits half the width, by a check that sees what does not', async () => {
    await editor.assertFitsHalfWidth();
    for (const [style, fault] of [
      [{ minWidth: '900px' }, /scrolls sideways/],
      [{ width: '20px', overflow: 'hidden', whiteSpace: 'nowrap' }, /is cut off/],
      [{ marginRight: '-60px' }, /overlap/],
    ]) {
      const title = section.getByRole('heading');
      await title.evaluate((heading, style) => Object.assign(heading.style, style) && null, style);
      await assert.rejects(editor.assertFitsHalfWidth(), fault);
      await title.evaluate((heading) => heading.removeAttribute('style'));
    }
  });

  it("leads to the rank's own calls", async () => {
    await section.getByRole('button', { name: '1', exact: true }).press('Enter');
    await panel.getByRole('region', { name: 'Selected rank' }).getByText('Rank 1').waitFor();
  });
});

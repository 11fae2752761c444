import assert from 'node:assert/strict';
import { previewText } from '../../../extension/features/buffers/text';
import { CHAR, INT, tableOver } from '../../support/layouts';

const preview = (bytes, layout = CHAR) => previewText(tableOver(layout, Uint8Array.from(Buffer.from(bytes))));

describe('a buffer of characters', () => {
  it('is shown as text, up to its NUL', async () => {
    assert.equal(await preview('units "lj"\n\0old'), '"units \\"lj\\"\\n"');
    assert.equal(await preview(`a${'é'.repeat(100)}`), `"a${'é'.repeat(79)}"…`);
  });

  it('is not, if it holds numbers or control codes', async () => {
    assert.equal(await preview([65, 0, 0, 0, 66, 0, 0, 0]), null);
    assert.equal(await preview('\x1b[2J'), null);
    assert.equal(await preview([0x9a, 0x99]), null);
    assert.equal(await preview('text', INT), null);
  });
});

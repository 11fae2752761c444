import assert from 'node:assert/strict';
import { splitAtLines } from '../../../extension/core/linked-text';

const linked = (text, ...known) =>
  splitAtLines(
    text,
    known.map(([file, line]) => ({ file, line })),
  )
    .map((part) => (part.file ? `<${part.file} ${part.line}>` : part))
    .join('');

describe('links in a text', () => {
  it('are the lines of known files, whatever their names', () => {
    assert.equal(
      linked(
        'Recv (a.c:9) and (my (old) a.c:12), not ba.c:3, b.c:4 or tag:5',
        ['/x/a.c', 1],
        ['/my (old) a.c', 1],
      ),
      'Recv (</x/a.c 9>) and (</my (old) a.c 12>), not ba.c:3, b.c:4 or tag:5',
    );
  });

  it('do not guess between files of one name', () => {
    assert.equal(linked('a.c:2 a.c:3', ['/x/a.c', 1], ['/y/a.c', 2]), '</y/a.c 2> a.c:3');
  });
});

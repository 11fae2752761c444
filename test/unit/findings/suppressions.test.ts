import assert from 'node:assert/strict';
import { CHECKS } from '../../../extension/app/checks';
import { isSuppressed, parseSuppressions } from '../../../extension/features/findings/suppressions';

const KINDS = CHECKS.flatMap(({ kinds }) => kinds);

describe('suppressions', () => {
  const finding = { kind: 'truncation', locations: [{ file: '/home/zoë/my code/src/solver.c', line: 9 }] };
  const suppresses = (text) => isSuppressed(finding, parseSuppressions(text, KINDS).suppressions);

  it('match by kind, by the end of a path, by folder and by line', () => {
    for (const text of ['truncation', '* solver.c', 'truncation ./src/solver.c:9', 'truncation my code/']) {
      assert.ok(suppresses(text), text);
    }
    for (const text of [
      '',
      'crash',
      'truncation olver.c',
      'truncation solver.c:90',
      '* code/',
      '# truncation',
    ]) {
      assert.ok(!suppresses(text), text);
    }
  });

  it('read a file as it is typed', () => {
    assert.ok(
      suppresses('\uFEFF# Known\r\n\r\n  Truncation\t"zoe\u0308/my code/src/solver.c":9  # reported\r\n'),
    );
  });

  it('name a line that they cannot use', () => {
    const { suppressions, faults } = parseSuppressions('crash\ntruncated a.c\ncrash *.c', KINDS);
    assert.equal(suppressions.length, 1);
    assert.match(faults.join('\n'), /^line 2: "truncated" is not a kind.*\nline 3: a path has no wildcards/);
  });
});

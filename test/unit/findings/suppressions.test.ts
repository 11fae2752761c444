import assert from 'node:assert/strict';
import fc from 'fast-check';
import { CHECKS } from '../../../extension/app/checks';
import { explainMisses } from '../../../extension/features/findings/suppression-misses';
import {
  isSuppressed,
  parseSuppressions,
  suppressionFor,
} from '../../../extension/features/findings/suppressions';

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

  it('take a path with a quote or a # as it is typed', () => {
    const there = { kind: 'crash', locations: [{ file: "/home/o'neil/run #2/a#b.c", line: 9 }] };
    for (const text of [
      "crash o'neil/",
      'crash a#b.c:9 # known',
      'crash "run #2/"',
      "crash 'o''neil/run #2/a#b.c:9'",
    ])
      assert.ok(isSuppressed(there, parseSuppressions(text, KINDS).suppressions), text);
  });

  it('are written so that they hide their finding and no other, whatever its path', () => {
    const name = fc.string({ unit: fc.constantFrom(...'ab1 \t#\'"*?[]{}()$~:,;\\é\u0301日'), minLength: 1 });
    const property = fc.property(name, name, (folder, file) => {
      const at = (line) => ({ kind: 'crash', locations: [{ file: `/project/${folder}/${file}`, line }] });
      const { suppressions, faults } = parseSuppressions(suppressionFor(at(9), '/project'), KINDS);
      assert.deepEqual(
        [at(9), at(10)].map((one) => isSuppressed(one, suppressions)),
        [true, false],
      );
      assert.deepEqual(
        [...faults, ...explainMisses(suppressions, { findings: [], kinds: KINDS }, () => true)],
        [],
      );
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('name a line that they cannot use', () => {
    const { suppressions, faults } = parseSuppressions('crash\ntruncated a.c\ncrash *.c', KINDS);
    assert.equal(suppressions.length, 1);
    assert.match(faults.join('\n'), /^line 2: "truncated" is not a kind.*\nline 3: a path has no wildcards/);
  });
});

import assert from 'node:assert/strict';
import { withCausesJoined } from '../../../extension/core/checks/causes';
import { applySuppressions, parseSuppressions } from '../../../extension/features/findings/suppressions';

const at = (kind, ...lines) => ({
  ...{ kind, severity: 'error', message: `${kind}.` },
  locations: lines.map((line) => ({ file: 'solver.c', line })),
});
const kindsOf = (findings) => findings.map(({ kind }) => kind);

describe('a crash', () => {
  // Other ranks were left waiting at line 20.
  const crash = {
    ...at('crash', 9, 20),
    ranks: [1],
    stacks: [{ frames: [{ location: at('', 9).locations[0] }] }],
  };

  it('becomes part of the mismatch on its line', () => {
    const joined = withCausesJoined([crash, at('collective-mismatch', 9)]);
    assert.deepEqual(
      [kindsOf(joined), joined[0].message],
      [['collective-mismatch'], 'collective-mismatch. As a result: crash.'],
    );
  });

  it('stays apart from a mismatch on another line, and from an error of another kind', () => {
    for (const other of [at('collective-mismatch', 20), { ...at('opencl-error', 9), ranks: [1] }])
      assert.deepEqual(withCausesJoined([crash, other]), [crash, other]);
  });

  const overrun = (line, rank = 1) => ({ ...at('layout-mismatch', line), ranks: [rank], overruns: true });

  it('becomes part of the overrun on its line, which also explains an overlap there', () => {
    const joined = withCausesJoined([{ ...at('buffer-overlap', 9), ranks: [1] }, crash, overrun(9)]);
    assert.deepEqual(
      joined.map(({ message }) => message),
      ['layout-mismatch. As a result: crash.'],
    );
  });

  it('names an earlier overrun on its rank, and not one on another', () => {
    const [named, ...others] = withCausesJoined([crash, overrun(5)]);
    assert.match(named.message, /^crash\. Likely cause: the layout-mismatch at solver\.c:5/);
    assert.deepEqual(others, [overrun(5)]);
    assert.deepEqual(withCausesJoined([crash, overrun(9, 0)]), [crash, overrun(9, 0)]);
  });
});

describe('a deadlock in a collective that does not match', () => {
  const [deadlock, mismatch] = [at('deadlock', 9, 11), at('collective-mismatch', 7, 9)];

  it('is one finding, with the lines of both', () => {
    const [joined, ...others] = withCausesJoined([mismatch, deadlock]);
    assert.deepEqual(
      [joined.kind, joined.message, joined.locations.map(({ line }) => line), others],
      ['deadlock', 'deadlock. Cause: collective-mismatch.', [9, 11, 7], []],
    );
    assert.equal(withCausesJoined([at('collective-mismatch'), at('deadlock')]).length, 1);
  });

  it('stays apart from a mismatch elsewhere, or one that is only a warning', () => {
    for (const other of [at('collective-mismatch', 3), { ...mismatch, severity: 'warning' }])
      assert.deepEqual(withCausesJoined([other, deadlock]), [other, deadlock]);
  });

  it('is led by the mismatch, and so an error, if it is only a stall', () => {
    const [joined, ...others] = withCausesJoined([{ ...at('stall', 9), severity: 'warning' }, mismatch]);
    assert.deepEqual(
      [joined.kind, joined.severity, joined.message, kindsOf(joined.parts), others],
      [mismatch.kind, 'error', 'collective-mismatch. As a result: stall.', ['stall', mismatch.kind], []],
    );
  });

  it('is hidden by suppressions only as far as they name its kinds and lines', () => {
    const outcome = (text) => {
      const { suppressions } = parseSuppressions(text, kindsOf([deadlock, mismatch]));
      const { findings, suppressed } = applySuppressions(
        withCausesJoined([mismatch, deadlock]),
        suppressions,
      );
      return [kindsOf(findings), kindsOf(suppressed)];
    };
    assert.deepEqual(outcome('deadlock'), [['collective-mismatch'], ['deadlock']]);
    assert.deepEqual(outcome('collective-mismatch solver.c:7'), [['deadlock'], ['collective-mismatch']]);
    assert.deepEqual(outcome('deadlock solver.c:7'), [['deadlock'], []]);
    assert.deepEqual(outcome('* solver.c:9'), [[], ['deadlock']]);
  });
});

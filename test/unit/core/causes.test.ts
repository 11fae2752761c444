import assert from 'node:assert/strict';
import { withCausesJoined } from '../../../extension/core/checks/causes';
import { applySuppressions, parseSuppressions } from '../../../extension/features/findings/suppressions';

describe('a deadlock in a collective that does not match', () => {
  const at = (kind, ...lines) => ({
    ...{ kind, severity: 'error', message: `${kind}.` },
    locations: lines.map((line) => ({ file: 'solver.c', line })),
  });
  const kindsOf = (findings) => findings.map(({ kind }) => kind);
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

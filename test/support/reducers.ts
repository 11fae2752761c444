import assert from 'node:assert/strict';
import fc from 'fast-check';

export const SEEDED = { seed: 20261225, numRuns: 150 };

export function fold(create, values) {
  const reducer = create();
  for (const value of values) reducer.accept(value);
  return reducer;
}

/** Checks that a list gives the same result when it is split at random and the parts are combined. */
export function assertSplitsAgree(create, lists, numRuns = SEEDED.numRuns) {
  const property = fc.property(lists, fc.array(fc.nat(), { maxLength: 5 }), (values, cuts) => {
    const combined = (part, [cut, ...others]) => {
      if (cut === undefined) return fold(create, part);
      const at = cut % (part.length + 1);
      const left = combined(part.slice(0, at), others.slice(0, others.length / 2));
      left.combine(combined(part.slice(at), others.slice(others.length / 2)));
      return left;
    };
    const view = (reducer) => [reducer.get(), reducer.state(), reducer.winner?.()];
    assert.deepEqual(view(combined(values, cuts)), view(fold(create, values)));
  });
  fc.assert(property, { ...SEEDED, numRuns });
}

import assert from 'node:assert/strict';
import { withoutConsequences } from '../../../extension/core/checks/consequences';

describe('a wrong result of a reduction', () => {
  const at = (kind, ...lines) => ({ kind, locations: lines.map((line) => ({ file: 'sum.c', line })) });

  it('is not laid on the library where the program disturbed its buffer', () => {
    const others = [at('buffer-overlap', 7, 5), at('reduction-nan', 5), at('reduction-wrong-result', 9)];
    assert.deepEqual(withoutConsequences([at('reduction-wrong-result', 5), ...others]), others);
  });

  it('is not laid on it where any rank misused the call, or after collectives that did not match', () => {
    for (const misuse of [at('invalid-argument', 8), { ...at('collective-mismatch', 2), severity: 'error' }])
      assert.deepEqual(withoutConsequences([at('reduction-wrong-result', 5, 8), misuse]), [misuse]);
  });
});

import assert from 'node:assert/strict';
import { formatTick, linearProjection, LOGARITHMIC } from '../../../webview/shared/plot-axis';

describe("a plot's axis", () => {
  it('leaves a gap for what it cannot show', () => {
    assert.deepEqual([NaN, Infinity, 0, -1, 100].map(LOGARITHMIC.position), [null, null, null, null, 2]);
    const values = [NaN, -Infinity, -3];
    assert.deepEqual(values.map(linearProjection([values]).position), [null, null, -3]);
  });

  it('draws extreme values at an ordinary size and labels them truly', () => {
    for (const value of [1.5e308, -2.5e-40]) {
      const { position, value: valueAt } = linearProjection([[0, value]]);
      assert.ok(Math.abs(position(value)) >= 1 && Math.abs(position(value)) < 10);
      assert.equal(formatTick(valueAt(position(value))), value.toExponential());
    }
  });

  it('tells close ticks apart and hides rounding noise', () => {
    assert.deepEqual([1.00000001, 0.1 + 0.2, 12000].map(formatTick), ['1.00000001', '0.3', '12,000']);
  });
});

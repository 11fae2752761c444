import assert from 'node:assert/strict';
import { formatCount, placeOf } from '../../../extension/core/wording';

describe('a count', () => {
  it('is written as the English locale writes it', () => {
    for (const count of [
      0,
      7,
      999,
      1000,
      -100,
      -1234,
      123_456,
      1_234_567,
      2 ** 53,
      1e21,
      1234.5678,
      Infinity,
    ])
      assert.equal(formatCount(count), count.toLocaleString('en-US'));
  });
});

describe('the place of a call without a source line', () => {
  it('names a C++ function without its parameters and template arguments', () => {
    for (const [caller, short] of Object.entries({
      solve_: 'solve_',
      'gmx::Grid<float, std::pair<int, int> >::sum(std::vector<int> const&, void (*)(int)) const':
        'gmx::Grid::sum',
      '(anonymous namespace)::exchange(int)': '(anonymous namespace)::exchange',
      'gmx::(anonymous namespace)::Halo::operator()(int)': 'gmx::(anonymous namespace)::Halo::operator()',
      'Stream::operator<<(std::vector<int> const&)': 'Stream::operator<<',
    })) {
      const frames = [{ module: '/usr/lib/libgrid.so.7', offset: 255 }];
      assert.equal(placeOf({ caller, frames, location: null }), `${short} (libgrid.so.7+0xff)`);
    }
  });
});

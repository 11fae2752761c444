import assert from 'node:assert/strict';
import { placeOf } from '../../../extension/core/wording';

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

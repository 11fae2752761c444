import assert from 'node:assert/strict';
import fc from 'fast-check';
import { quickCheck } from '../../extension/analysis/reductions/quick-check';
import { scalarOf } from '../../extension/model/layout/layout';
import { operationFor } from '../../extension/model/reducers/operations';
import { Cells } from '../../extension/model/reductions/cells';
import { fold, SEEDED } from '../support/reducers';

describe('the quick check of a reduction', () => {
  for (const [name, cell, Values, values] of [
    [
      'double',
      scalarOf('float', 8),
      Float64Array,
      fc.oneof(
        fc.double(),
        fc.integer().map((value) => value / 7),
      ),
    ],
    [
      'float',
      scalarOf('float', 4),
      Float32Array,
      fc.oneof(
        fc.float(),
        fc.integer().map((value) => Math.fround(value / 7)),
      ),
    ],
    ['byte', scalarOf('signed', 1), Int8Array, fc.integer({ min: -128, max: 127 })],
  ]) {
    it(`clears no ${name} result that the exact reducers would not`, () => {
      const cellsOf = (value) => new Cells(cell, 0, new DataView(Values.of(value).buffer));
      const operators = fc.constantFrom('MPI_SUM', 'MPI_MIN', 'MPI_MAX');
      let cleared = 0;
      const property = fc.property(
        operators,
        fc.array(values, { minLength: 1, maxLength: 6 }),
        fc.nat(6),
        (operator, inputs, nudge) => {
          const operation = fold(operationFor(operator, cell), inputs);
          const result = cellsOf(operation.get());
          result.view.setUint8(0, result.view.getUint8(0) + nudge);
          const reduction = {
            shape: 'allreduce',
            communicator: {},
            capture: { operator: { kind: 'predefined', name: operator } },
          };
          if (
            !quickCheck({
              cell,
              reduction,
              rows: inputs.map((input) => ({ input: cellsOf(input), result })),
            })(0)
          )
            return;
          cleared++;
          assert.equal(operation.judge(result.at(0)), 'right');
        },
      );
      fc.assert(property, { ...SEEDED, numRuns: 1500 });
      assert.ok(cleared > 100, `${cleared} cleared`);
    });
  }
});

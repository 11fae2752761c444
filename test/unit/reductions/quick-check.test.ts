import assert from 'node:assert/strict';
import fc from 'fast-check';
import { complexOf, scalarOf, structOf } from '../../../extension/core/layout';
import { scalarsOf } from '../../../extension/features/reductions/cell-values';
import { Cells } from '../../../extension/features/reductions/cells';
import { examine } from '../../../extension/features/reductions/findings/inspect';
import { endOfPassedNaNs, quickCheck } from '../../../extension/features/reductions/findings/quick-check';
import { foldCell } from '../../../extension/features/reductions/fold';
import { operationFor } from '../../../extension/features/reductions/reducers/operations';
import { leavesOf } from '../../../extension/layout/leaves';
import { isFloating, isSigned, putScalar } from '../../../extension/layout/scalars';
import { WideFloat, X87 } from '../../../extension/layout/wide-float';
import { doubtedCells } from '../../../extension/recording/screens';
import { fold, SEEDED } from '../../support/reducers';

const [FLOAT, DOUBLE, INT, LONG] = [
  ['float', 4],
  ['float', 8],
  ['signed', 4],
  ['signed', 8],
].map(([encoding, size]) => scalarOf(encoding, size));

function pairOf(value, index) {
  const fields = [
    { name: 'value', offset: 0, layout: value },
    { name: 'index', offset: value.size, layout: index },
  ];
  return structOf('pair', fields, value.size + index.size, 'pair');
}

const REAL = ['SUM', 'PROD', 'MIN', 'MAX'];
const INTEGER = [...REAL, 'LAND', 'LOR', 'LXOR', 'BAND', 'BOR', 'BXOR'];
const LOCATED = ['MINLOC', 'MAXLOC'];
const TYPES = {
  double: [DOUBLE, REAL],
  float: [FLOAT, REAL],
  'long double': [scalarOf('x87', 16), REAL],
  quad: [scalarOf('float', 16), REAL],
  'long double and int': [pairOf(scalarOf('x87', 16), INT), LOCATED],
  'unsigned short': [scalarOf('unsigned', 2), INTEGER],
  'float complex': [complexOf(FLOAT), ['SUM', 'PROD']],
  'signed byte': [scalarOf('signed', 1), INTEGER],
  long: [LONG, INTEGER],
  'unsigned long': [scalarOf('unsigned', 8), INTEGER],
  'double complex': [complexOf(DOUBLE), ['SUM', 'PROD']],
  'double and int': [pairOf(DOUBLE, INT), LOCATED],
  'long and int': [pairOf(LONG, INT), LOCATED],
  'two floats': [pairOf(FLOAT, FLOAT), LOCATED],
};

/** How many inputs make up the result of a rank. */
const SHAPES = {
  allreduce: (rank, size) => size,
  reduce: (rank, size) => (rank === size >> 1 ? size : 0),
  scan: (rank) => rank + 1,
  exscan: (rank) => rank,
};

/** Small values, so that there are ties, among those at the ends of the range. */
function valuesOf(scalar) {
  if (isFloating(scalar)) {
    const sevenths = fc.integer().map((value) => value / 7);
    const special = fc.constantFrom(NaN, NaN, NaN, Infinity, -Infinity, 0, 1, 2);
    const wide = fc
      .tuple(fc.bigInt(-(2n ** 64n), 2n ** 64n), fc.integer({ min: -80, max: -50 }))
      .map(([significand, exponent]) => new WideFloat(significand, exponent, X87));
    const ordinary = scalar.size > 8 ? wide : sevenths;
    return fc.oneof(scalar.size === 4 ? fc.float() : fc.double(), sevenths, ordinary, special);
  }
  const wrap = (value) => BigInt[isSigned(scalar) ? 'asIntN' : 'asUintN'](8 * scalar.size, value);
  const near = (centre) => fc.bigInt(centre - 2n, centre + 2n);
  return fc.oneof(near(2n), near(2n), near(0n), near(2n ** 53n), near(2n ** 63n), fc.bigInt()).map(wrap);
}

function cellsOf(layout, scalars) {
  const view = new DataView(new ArrayBuffer(scalars ? layout.size : 0));
  for (const [index, { scalar, offset }] of scalars ? [...leavesOf(layout)].entries() : []) {
    putScalar(scalar, view, offset, scalars[index]);
  }
  return new Cells(layout, 0, view);
}

/** Windows of one cell with the results that `reference` gives, or else their last inputs. One may have a byte changed. */
function windows(cell, reference, operator) {
  const input = fc.tuple(...[...leavesOf(cell)].map(({ scalar }) => valuesOf(scalar)));
  const lists = fc.array(input, { minLength: 1, maxLength: 5 });
  const tied = lists.map((list) => list.map(([, ...rest]) => [list[0][0], ...rest]));
  const damage = fc.record({
    rank: fc.nat(5),
    byte: fc.oneof(fc.constant(0), fc.nat(cell.size - 1)),
    by: fc.oneof(fc.constant(0), fc.nat(6)),
    lastInput: fc.nat(3).map((chance) => chance === 0),
  });
  const createOperation = operationFor(reference, cell);
  return fc
    .tuple(fc.constantFrom(...Object.keys(SHAPES)), fc.oneof(lists, lists, tied), damage)
    .map(([shape, values, { rank: damaged, byte, by, lastInput }]) => {
      const inputs = values.map((scalars) => cellsOf(cell, scalars));
      const rows = inputs.map((input, rank) => {
        const count = SHAPES[shape](rank, inputs.length);
        const sources = inputs.slice(0, count).map((cells) => cells.at(0));
        const isDamaged = count > 0 && rank === damaged % inputs.length;
        const value = lastInput ? sources.at(-1) : fold(createOperation, sources).get();
        const result = cellsOf(cell, count > 0 && scalarsOf(value));
        if (isDamaged) result.view.setUint8(byte, result.view.getUint8(byte) + by);
        const share = count > 0 ? { group: 0, inputs: count, first: 0, count: 1 } : null;
        return { member: { group: 0, share }, input, result };
      });
      const reduction = { shape, communicator: {}, capture: { operator } };
      const known = operator.kind === 'predefined';
      return { cell, perElement: 1, reduction, rows, createOperation: known ? createOperation : null };
    });
}

/** No symptom is not enough, since the verdict `undecidable` has none either. */
function assertEveryResultIsRight(window) {
  const verdicts = [];
  foldCell(window, 0, ({ result }, operation) => verdicts.push(operation.judge(result.at(0))));
  const results = window.rows.filter(({ result }) => result.has(0));
  assert.deepEqual(verdicts, Array(results.length).fill('right'));
}

/** Returns how many cells were cleared, and how many only passed a NaN on. */
function assertNothingIsMissed(cases) {
  const counts = { cleared: 0, passed: 0 };
  const property = fc.property(cases, (window) => {
    const symptoms = new Set();
    examine(window, 0, (symptom) => symptoms.add(symptom));
    if (quickCheck(window, { doubtedCells })(0)) {
      counts.cleared++;
      assert.deepEqual([...symptoms], []);
      if (window.createOperation) assertEveryResultIsRight(window);
    } else if (endOfPassedNaNs(window, 0, 1) === 1) {
      counts.passed++;
      assert.deepEqual([...symptoms], ['nan-input']);
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 1500 });
  return counts;
}

describe('the quick check of a reduction', () => {
  for (const [type, [cell, operators]] of Object.entries(TYPES)) {
    it(`hides nothing that the exact reducers find in ${type}`, () => {
      for (const name of operators.map((operator) => `MPI_${operator}`)) {
        const { cleared, passed } = assertNothingIsMissed(windows(cell, name, { kind: 'predefined', name }));
        assert.ok(cleared > 150, `${name}: ${cleared} cleared`);
        assert.equal(
          passed > 0,
          /^(long double|quad|double|float)( complex)?$/.test(type),
          `${name}: ${passed} passed a NaN`,
        );
      }
    });
  }

  it("hides nothing in a user's operator that was not replayed", () => {
    const { cleared } = assertNothingIsMissed(windows(complexOf(DOUBLE), 'MPI_SUM', { kind: 'user' }));
    assert.ok(cleared > 150, `${cleared} cleared`);
  });
});

describe('a run of NaNs that a reduction passes on', () => {
  it('holds only cells that have a NaN in an input and in each result that was kept', () => {
    const values = fc.array(fc.constantFrom(NaN, NaN, NaN, NaN, 1), { maxLength: 12, size: 'max' });
    const cells = (first) =>
      fc
        .tuple(first, values)
        .map(([at, list]) => new Cells(DOUBLE, at, new DataView(Float64Array.from(list).buffer)));
    const row = fc.record({ input: cells(fc.constant(0)), result: cells(fc.nat(6)) });
    const reduction = { shape: 'reduce', communicator: {}, capture: { operator: { kind: 'predefined' } } };
    let longest = 0;
    const property = fc.property(fc.array(row, { minLength: 1, maxLength: 3 }), fc.nat(7), (rows, first) => {
      const passes = (cell) =>
        rows.some(({ input }) => Number.isNaN(input.at(cell))) &&
        rows.every(({ result }) => Number.isNaN(result.at(cell) ?? NaN));
      const end = endOfPassedNaNs({ cell: DOUBLE, rows, reduction }, first, 8);
      assert.equal(end > first, passes(first));
      assert.ok(end <= 8);
      for (let cell = first; cell < end; cell++) assert.ok(passes(cell));
      longest = Math.max(longest, end - first);
    });
    fc.assert(property, { ...SEEDED, numRuns: 500 });
    assert.ok(longest > 4);
  });
});

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { describeWaits } from '../../../extension/core/debug-wording';
import { formatBreakCondition, parseBreakCondition } from '../../../extension/core/debugging';
import { scalarOf } from '../../../extension/core/layout';
import { describeBreak } from '../../../extension/features/debugger/breaks';
import { compareRanks } from '../../../extension/features/debugger/inspection/compare';
import { parseScalar } from '../../../extension/layout/parse-scalar';
import { getScalar, putScalar } from '../../../extension/layout/scalars';
import { DOUBLE, FLOAT, INT } from '../../support/layouts';

const SEEDED = { seed: 7, numRuns: 200 };

describe('a comparison across ranks', () => {
  const answerOf = (value) =>
    typeof value === 'string' ? { answer: { text: value, isScalar: true, length: null, gaps: {} } } : value;
  const compare = (values, others = []) =>
    compareRanks(
      'x',
      {
        ranks: values.map((value, rank) => ({ rank, location: null, ...answerOf(value) })),
        takesCount: false,
      },
      others.map((state, index) => ({ rank: values.length + index, state })),
    );
  const groupsOf = ({ groups }) => groups.map(({ text, ranks }) => [text, ranks]);

  it('names the ranks that differ, and treats all NaNs as one value', () => {
    const comparison = compare(['0.5', '-nan(0x8000000000000)', '0.5', 'nan(0x4000000000000)', '0.5']);
    assert.equal(comparison.summary, 'Differs on ranks 1, 3');
    assert.deepEqual(groupsOf(comparison), [
      ['0.5', [0, 2, 4]],
      ['NaN', [1, 3]],
    ]);
    assert.equal(comparison.plot, null);
  });

  it('plots numbers that differ, with a gap for a rank that has none', () => {
    const { summary, plot } = compare(["65 'A'", { error: 'No symbol "x".' }, '-1.5e-07', '4']);
    assert.equal(summary, '3 values on 3 ranks');
    assert.deepEqual(plot, { ranks: [0, 1, 2, 3], values: [65, NaN, -1.5e-7, 4] });
  });

  it('tells 64-bit integers apart that one double would hold', () => {
    assert.equal(compare(['9007199254740992', '9007199254740993']).groups.length, 2);
  });

  it('says what it has not compared', () => {
    const { summary, notes } = compare(['1', '1', '<optimized out>'], ['running', 'exited']);
    assert.equal(summary, 'Equal on 2 ranks');
    assert.deepEqual(notes, ['Left out, as not stopped: rank 3.', 'Left out, as exited: rank 4.']);
    const linked = { answer: { digest: 'a', text: '{next = 1}', length: null, gaps: { pointer: 'x.next' } } };
    const partial = compare([linked, linked]);
    assert.equal(partial.summary, 'Equal on 2 ranks, as far as compared');
    assert.match(partial.notes[0], /such as x.next, only the first element/);
  });
});

describe('a value typed for a field', () => {
  const put = (scalar, text) => {
    const view = new DataView(new ArrayBuffer(16));
    putScalar(scalar, view, 0, parseScalar(text, scalar));
    return getScalar(scalar, view, 0);
  };

  it('is read as C and Fortran write it', () => {
    assert.deepEqual(
      ['0x2a', ' -7 ', "'A'", '1e3', '.true.'].map((text) => put(INT, text)),
      [42, -7, 65, 1000, 1],
    );
    assert.deepEqual(
      ['1.5d-3', '-0', 'NaN', '-inf', '.25'].map((text) => put(DOUBLE, text)),
      [0.0015, -0, NaN, -Infinity, 0.25],
    );
    assert.equal(put(scalarOf('unsigned', 8), '18446744073709551615'), 2n ** 64n - 1n);
  });

  it('is refused if the field cannot hold it', () => {
    assert.throws(() => put(INT, '2147483648'), /from -2147483648 to 2147483647/);
    assert.throws(() => put(INT, '1.5'), /1\.5 does not fit in int/);
    assert.throws(() => put(FLOAT, '1e39'), /does not fit in float/);
    assert.throws(() => put(DOUBLE, '1e999'), /does not fit in double/);
    assert.throws(() => put(DOUBLE, 'x + 1'), /"x \+ 1" is not a value of type double/);
  });

  it('gives back any double from its shortest text', () => {
    const roundTrip = (value) => put(DOUBLE, `${value}`) === value;
    fc.assert(fc.property(fc.double({ noNaN: true }), roundTrip), SEEDED);
  });
});

describe("the debugger's texts", () => {
  it("keep any set of ranks whole in a breakpoint's condition", () => {
    assert.equal(formatBreakCondition({ ranks: [0, 4, 5, 6, 7], expression: 'i > 3' }), 'ranks 0,4-7: i > 3');
    const sets = fc.uniqueArray(fc.nat(200), { minLength: 1, maxLength: 120, size: 'max' });
    const roundTrip = (ranks, expression) => {
      const condition = { ranks: ranks.toSorted((a, b) => a - b), expression };
      assert.deepEqual(parseBreakCondition(formatBreakCondition(condition)), condition);
    };
    fc.assert(fc.property(sets, fc.constantFrom('', 'a ? b : c'), roundTrip), SEEDED);
  });

  it('group the ranks that wait for the same ranks', () => {
    const barrier = { call: 'MPI_Barrier', ranks: [3] };
    const waits = [barrier, { call: 'MPI_Recv', ranks: [0] }, barrier, null];
    assert.deepEqual(describeWaits(waits.map((waiting, rank) => ({ rank, waiting }))), [
      'Ranks 0, 2 wait in MPI_Barrier for rank 3',
      'Rank 1 waits in MPI_Recv for rank 0',
    ]);
  });

  it('say what the probe has found, whatever it wrote', () => {
    const note = (problem, subject, value, limit = 0) => JSON.stringify({ problem, subject, value, limit });
    assert.equal(
      describeBreak(note('rank', 'destination', 9, 4)),
      'This call has destination 9, but the communicator has only ranks 0 to 3.',
    );
    assert.equal(
      describeBreak(note('opencl', 'clFinish', -36)),
      'clFinish returned CL_INVALID_COMMAND_QUEUE (-36).',
    );
    assert.equal(describeBreak('{"prob'), 'RankScope has found an error in this call.');
  });
});

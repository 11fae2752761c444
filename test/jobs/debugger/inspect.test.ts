import assert from 'node:assert/strict';
import { typeNameOf } from '../../../extension/core/layout';
import { getField } from '../../../extension/layout/values';
import { debug, endSessions } from '../../support/debugging';
import { compile, locationOf, MPICH, OPEN_MPI } from '../../support/programs';

describe('looking at data across stopped ranks', () => {
  let session;

  function stopIn(source, library, ranks) {
    before(async () => {
      // Debian's MPICH wrapper for Fortran optimises unless told otherwise.
      const command = library.launch(ranks.length, compile(source, library, ['-O0']));
      session = await debug({ command }, (starting) => starting.breakAt(source, 'READY'));
      await session.stopped(...ranks);
    });
    after(endSessions);
  }
  const outcomes = ({ ranks }) => ranks.map(({ answer, error }) => answer ?? error);
  const evaluate = async (expression, scope?) =>
    outcomes(await session.request('rankscope/evaluateOnRanks', { expression, scope }));
  const locate = async (expression, { rank = 1, ...more } = {}) =>
    outcomes(await session.request('rankscope/locateArray', { expression, ranks: [rank], ...more }))[0];

  /** The array's type, and the fields at `paths` of its last element, read from rank 1. */
  async function lastOf(expression, paths, more?) {
    const located = await locate(expression, more);
    assert.equal(typeof located, 'object', located);
    const { address, element, count } = located;
    const range = {
      memoryReference: `${address}@1`,
      offset: (count - 1) * element.extent,
      count: element.extent,
    };
    const bytes = Buffer.from((await session.request('readMemory', range)).data, 'base64');
    return [`${count} × ${typeNameOf(element)}`, ...paths.map((path) => getField(element, bytes, 0, path))];
  }

  describe('in C', () => {
    const source = 'inspect/arrays.c';
    stopIn(source, OPEN_MPI, [0, 1, 2]);

    it("evaluates on each rank, and shows an error on one rank as that rank's result", async () => {
      assert.deepEqual(await evaluate('particles[count - 1].id'), ['2', '103', '204']);
      assert.deepEqual(await evaluate('6 / (rank - 1)'), ['-6', 'Division by zero', '6']);
    });

    it('finds arrays, and pointers with a length that each rank works out', async () => {
      const fields = ['id', 'mass', 'charge', 'flags'];
      assert.deepEqual(await lastOf('particles', fields, { count: 'count' }), [
        '4 × particle',
        103,
        3.5,
        -1,
        5,
      ]);
      assert.equal((await locate('particles', { rank: 2, count: 'count' })).count, 5);
      assert.equal((await locate('particles')).count, null);
      assert.deepEqual(await lastOf('grid', ['[0]', '[2]']), ['2 × short[3]', 4, 1]);
      assert.deepEqual(await lastOf('field', ['']), ['1000000 × double', 1.5]);
      assert.deepEqual(await lastOf('particles[1]@2', ['id']), ['2 × particle', 102]);
    });

    it('says why something is no array', async () => {
      assert.match(await locate('unset', { count: '3' }), /null pointer/);
      assert.match(await locate('count + 1'), /no place in memory/);
      assert.match(await locate('particles', { count: '-count' }), /would have -4 elements/);
      assert.match(await locate('missing'), /No symbol "missing"/);
    });

    it('hands an expression to gdb as text', async () => {
      assert.match(await locate(`grid")\\ é'`), /syntax error|Unterminated/);
      await assert.rejects(locate('grid\nfield'), /An expression is one line/);
      assert.deepEqual(await evaluate('sizeof "a\\"b"'), ['4', '4', '4']);
    });

    it("evaluates in the selected frame's function on each rank, at any stack depth", async () => {
      await session.breakAt(source, 'DEEPEST');
      await session.resume('continue', 0);
      await session.expectAt(source, 'DEEPEST', 0, 1, 2);
      const scopeAt = async (level) =>
        session.request('rankscope/scope', { frameId: (await session.stack(2))[level].id });
      assert.deepEqual(await evaluate('depth'), ['0', '1', '2']);
      assert.deepEqual(await evaluate('depth', await scopeAt(1)), ['0', '0', '1']);
      const { ranks } = await session.request('rankscope/evaluateOnRanks', {
        expression: 'count',
        scope: await scopeAt(3),
      });
      const location = locationOf(source, 'AFTER');
      assert.deepEqual(
        ranks,
        [0, 1, 2].map((rank) => ({ rank, location, answer: `${3 + rank}` })),
      );
    });

    it('leaves out a rank that runs', async () => {
      await session.resume('continue', 1, { singleThread: true });
      assert.deepEqual(await evaluate('rank'), ['0', '2']);
    });
  });

  describe('in C++', () => {
    stopIn('inspect/containers.cpp', MPICH, [0, 1]);

    it('finds the elements of containers', async () => {
      assert.deepEqual(await lastOf('nodes', ['tag', 'value.imag']), ['3 × Node', 200, -2.5]);
      assert.deepEqual(await lastOf('steps', ['']), ['3 × long', 9n]);
      assert.equal((await locate('none')).count, 0);
      assert.match(await locate('seen'), /holds bits/);
    });
  });

  describe('in Fortran', () => {
    stopIn('inspect/bounds.f90', MPICH, [0, 1]);
    const inMain = async () => ({
      scope: await session.request('rankscope/scope', { frameId: (await session.stack(1))[1].id }),
    });

    it('finds arrays by their present bounds', async () => {
      const main = await inMain();
      assert.deepEqual(await lastOf('whole', ['']), ['3 × real(kind=8)', 11]);
      assert.deepEqual((await locate('u', main)).origin, [-1]);
      assert.deepEqual((await locate('grid', main)).origin, [1, 0]);
      assert.deepEqual(await lastOf('grid', ['[0]', '[1]'], main), ['3 × integer(kind=4)[2]', 5, 6]);
      assert.deepEqual(await lastOf('column', [''], main), ['2 × integer(kind=4)', 4]);
      assert.deepEqual(await lastOf('points', ['id', 'at[1]'], main), ['2 × point', 2, 3.5]);
    });

    it('refuses an array that is not contiguous', async () => {
      assert.match(await locate('row'), /not adjacent/);
      assert.match(await locate('later', await inMain()), /not allocated/);
    });
  });
});

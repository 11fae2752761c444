import assert from 'node:assert/strict';
import { debug, endSessions, valuesOf } from '../../support/debugging';
import { BOTH_MPIS, compile, locationOf, MPICH, sourcePath } from '../../support/programs';

const RING = 'debug/ring.c';
const WORKERS = 'debug/workers.cpp';
const SHAPES = 'debug/shapes.f90';

describe('the debugger’s variables in C', () => {
  let session;
  before(async () => {
    const program = compile(RING, MPICH, [sourcePath('debug/scale.c')]);
    session = await debug({ program, ranks: 2 }, (session) => session.breakAt(RING, 'CALL'));
    await session.stopped(0, 1);
  });
  after(endSessions);

  it('expands structs, pointers and arrays', async () => {
    const locals = await session.children(await session.scope(1));
    assert.equal(locals.rank.value, '1');
    assert.match(locals.cell.value, /^\{id = 1, weight = \{0.5, 1.5, 1\}/);
    const cell = await session.children(locals.cell);
    assert.match(cell.label.value, /^"é\\"x/);
    assert.deepEqual(valuesOf(await session.children(cell.weight)), {
      '[0]': '0.5',
      '[1]': '1.5',
      '[2]': '1',
    });
    const last = await session.children(cell.next);
    assert.deepEqual(
      [last.id.value, last.id.evaluateName, last.next.variablesReference],
      ['99', 'cell.next->id', 0],
    );
    assert.match((await session.children(await session.scope(1, 2))).$rip.value, /<main\+\d+>/);
  });

  it('pages a large array, and says what it leaves out', async () => {
    const field = await session.evaluate(1, 'field', 'hover');
    assert.equal(field.indexedVariables, 2_000_000);
    const page = await session.children(field, { filter: 'indexed', start: 1_500_000, count: 2 });
    assert.deepEqual(valuesOf(page), { '[1500000]': '1.25', '[1500001]': '0' });
    assert.equal((await session.children(field))['…'].value, '1,999,000 more are not listed.');
  });

  it('sets variables and memory on one rank alone', async () => {
    const { variablesReference } = await session.scope(1);
    const set = await session.request('setVariable', { variablesReference, name: 'total', value: '6 * 7' });
    assert.deepEqual(
      [set.value, await session.value(1, 'total'), await session.value(0, 'total')],
      ['42', '42', '0'],
    );
    await assert.rejects(
      session.request('setVariable', { variablesReference, name: 'total', value: 'x' }),
      /No symbol "x"/,
    );
    const { id: frameId } = (await session.stack(1)).find(({ source }) => source);
    await session.request('setExpression', { frameId, expression: '*&total', value: 'total + 1' });
    assert.deepEqual([await session.value(1, 'total'), await session.value(0, 'total')], ['43', '0']);

    const cell = await session.evaluate(1, 'cell');
    const { memoryReference } = (await session.children(cell)).weight;
    const { data } = await session.request('readMemory', { memoryReference, offset: 16, count: 8 });
    assert.equal(Buffer.from(data, 'base64').readDoubleLE(), 1);
    await session.request('writeMemory', { memoryReference: cell.memoryReference, data: btoa('\x07') });
    assert.deepEqual(
      [(await session.children(cell)).id.value, await session.value(0, 'cell.id')],
      ['7', '0'],
    );
    assert.equal(
      (await session.request('readMemory', { memoryReference: '0x0', count: 4 })).unreadableBytes,
      4,
    );
  });

  it('evaluates once, calls functions, and passes any text to gdb as one expression', async () => {
    assert.deepEqual([await session.value(0, '++size', 'repl'), await session.value(0, 'size')], ['3', '3']);
    assert.equal(await session.value(0, 'twice(21)', 'repl'), '42');
    await assert.rejects(session.evaluate(0, 'size++', 'hover'), /would change the rank/);
    assert.equal(await session.value(0, 'sizeof("a \\"b\\" \\\\")'), '8');
    await assert.rejects(
      session.evaluate(0, 'rank"\n-gdb-exit'),
      /Newline characters may not appear in string/,
    );
    await assert.rejects(session.evaluate(0, 'absent'), /No symbol "absent" in current context/);
    await assert.rejects(session.evaluate(0, '*(int*)0'), /Cannot access memory at address 0x0/);
  });

  it('runs gdb commands in the console, but none that would lose track of a rank', async () => {
    assert.match(await session.value(1, '-exec print/x rank + 254', 'repl'), /= 0xff$/);
    await assert.rejects(session.evaluate(1, '-exec cont', 'repl'), /debugger's own controls/);
    await assert.rejects(session.evaluate(1, '-exec python', 'repl'), /one line/);
    await assert.rejects(session.request('stackTrace', { threadId: 'one' }), /"threadId" is wrong/);
    await assert.rejects(session.request('stepBack'), /does not support/);
  });

  it('abandons a called function that waits for a stopped rank', async () => {
    await assert.rejects(session.evaluate(0, 'meet()', 'repl'), /did not return within/);
    await session.expectAt(RING, 'CALL', 0);
    assert.equal(await session.value(0, 'rank'), '0');
  });
});

for (const mpi of BOTH_MPIS) {
  describe(`the debugger on ${mpi.name}`, () => {
    afterEach(endSessions);

    it('pretty-prints C++, and stops in a rank’s other threads', async () => {
      const session = await debug({ program: compile(WORKERS, mpi), ranks: 2 }, (session) =>
        session.breakAt(WORKERS, 'READY', ['// WORK', { condition: 'share == 21' }]),
      );
      await session.expectAt(WORKERS, 'READY', 0, 1);
      const mesh = await session.children(await session.evaluate(1, 'mesh'));
      assert.deepEqual(Object.keys(mesh), ['Named', 'heights', 'ids']);
      assert.equal((await session.children(mesh.Named)).name.value, '"mesh"');
      assert.deepEqual(valuesOf(await session.children(mesh.ids)), { '["left"]': '1', '["right"]': '2' });
      assert.equal(mesh.heights.indexedVariables, 3000);
      assert.deepEqual(valuesOf(await session.children(mesh.heights, { start: 2999, count: 5 })), {
        '[2999]': '1.5',
      });

      await session.resume('continue', 0);
      await session.stopped(1);
      const { threadId } = [...session.stops.values()].find(({ reason }) => reason === 'breakpoint');
      const { threads } = await session.request('threads');
      assert.match(threads.find(({ id }) => id === threadId).name, /^rank 1 · thread \d+$/);
      const [top] = (await session.request('stackTrace', { threadId })).stackFrames;
      assert.equal(top.line, locationOf(WORKERS, '// WORK').line);
      await session.request('rankscope/showThreads', { show: true });
      assert.ok((await session.request('threads')).threads.length > threads.length);
      await session.request('continue', { threadId });
      assert.equal(await session.exitCode(), 0);
    });

    it('shows Fortran arrays with their own bounds, and stops on a NaN in the user’s frame', async () => {
      const session = await debug(
        { program: compile(SHAPES, mpi, ['-O0']), ranks: 2, stopOnEntry: true },
        (session) => session.breakAt(SHAPES, ['LOOP', { condition: 'ranks 0-1: i .eq. 2' }]),
      );
      assert.equal((await session.stopped(0, 1))[0].reason, 'entry');
      await session.resume('continue', 0);
      await session.expectAt(SHAPES, 'LOOP', 0, 1);
      const locals = await session.children(await session.scope(1));
      assert.deepEqual([locals.i.value, locals.word.value], ['2', "'hello'"]);
      assert.deepEqual(valuesOf(await session.children(locals.u)), {
        '(-1)': '9',
        '(0)': '10',
        '(1)': '11',
        '(2)': '12',
      });
      const grid = await session.children(locals.grid, { start: 1, count: 2 });
      assert.deepEqual(valuesOf(grid), { '(2,0)': '2', '(1,1)': '3' });
      const { at } = await session.children((await session.children(locals.points))['(2)']);
      assert.deepEqual(valuesOf(await session.children(at)), { '(1)': '2.5', '(2)': '3.5' });
      await session.request('setVariable', {
        variablesReference: locals.u.variablesReference,
        name: '(2)',
        value: '0.5',
      });
      assert.equal(await session.value(1, 'u'), '(9, 10, 11, 0.5)');

      await session.resume('continue', 0);
      await session.expectAt(SHAPES, '! SUM', 1);
      assert.match((await session.stopped(1))[0].text, /A NaN enters MPI_SUM/);
      assert.match(await session.value(1, 'u(0)'), /nan/);
      await session.resume('next', 1);
      await session.expectAt(SHAPES, 'LAST', 1);
    });
  });
}

import assert from 'node:assert/strict';
import { debug, endSessions } from '../../support/debugging';
import { BOTH_MPIS, compile, locationOf, MPICH, OPEN_MPI } from '../../support/programs';

const RING = 'debug/ring.c';
const PLUGIN = 'debug/plugin.c';
const SCALE = 'debug/scale.c';
const ring = (mpi) => compile(RING, mpi, [compile(SCALE, undefined, ['-shared', '-fPIC'])]);

describe('the debugger’s breakpoints and steps', () => {
  afterEach(endSessions);

  for (const mpi of BOTH_MPIS) {
    it(`stops all ranks before MPI_Init and in a library, and steps them together, on ${mpi.name}`, async () => {
      const all = [0, 1, 2];
      const session = await debug({ program: ring(mpi), ranks: 3 }, async (session) => {
        const set = [
          ...(await session.breakAt(RING, 'FIRST', 'CALL')),
          ...(await session.breakAt(SCALE, '// SCALE')),
        ];
        assert.deepEqual(
          set.map(({ verified }) => verified),
          [true, true, true],
        );
      });
      await session.expectAt(RING, 'FIRST', ...all);
      const { threads } = await session.request('threads');
      assert.deepEqual(
        threads.map(({ name }) => name),
        ['rank 0', 'rank 1', 'rank 2'],
      );
      assert.deepEqual(await session.resume('continue', 0), { allThreadsContinued: true });
      await session.expectAt(RING, 'CALL', ...all);
      for (const [step, marker] of [
        ['stepIn', 'TWICE'],
        ['stepOut', 'CALL'],
        ['next', '// BARRIER'],
        ['stepIn', 'AFTER'],
      ]) {
        await session.resume(step, 1);
        await session.expectAt(RING, marker, ...all);
      }
      await session.resume('continue', 2);
      await session.expectAt(SCALE, '// SCALE', ...all);
      for (const rank of all) assert.equal(await session.value(rank, 'value'), `${rank}`);
      await session.resume('continue', 0);
      assert.equal(await session.exitCode(), 0);
      assert.match(session.output, /rank 2 has 294, cell 2/);
    });
  }

  it('takes conditions, rank sets, hit counts, log points and functions', async () => {
    const session = await debug({ program: ring(MPICH), ranks: 3, ranksPerGdb: 2 }, async (session) => {
      const set = await session.breakAt(
        RING,
        ['LOOP', { condition: 'ranks 0,2: i == rank + 3' }],
        ['TWICE', { hitCondition: '9', condition: 'rank 1' }],
        ['READY', { logMessage: 'cell "{cell.id}" {nothing}' }],
        ['PRINT', { hitCondition: 'often' }],
        ['AFTER', { condition: 'ranks 3-1' }],
        ['INIT', { condition: 'rank 2: unheard_of > 1' }],
      );
      assert.deepEqual(
        set.map(({ verified }) => verified),
        [true, true, true, false, false, true],
      );
      assert.match(set[3].message, /"often" is not a hit count/);
      assert.match(set[4].message, /"3-1" is not a set of ranks/);
    });
    await session.expectAt(RING, 'INIT', 2);
    assert.match(
      session.output,
      /Rank 2 stopped because a breakpoint's condition failed: No symbol "unheard_of"/,
    );
    await session.resume('continue', 2);
    await session.expectAt(RING, 'LOOP', 0, 2);
    await session.expectAt(RING, 'TWICE', 1);
    const values = [session.value(0, 'i'), session.value(1, 'value'), session.value(2, 'i')];
    assert.deepEqual(await Promise.all(values), ['3', '7', '5']);
    for (const rank of [0, 1, 2])
      assert.ok(session.output.includes(`[rank ${rank}] cell "${rank}" <No symbol`));

    const breakpoints = [{ name: 'MPI_Finalize', condition: 'ranks 1-2' }];
    const [{ id }] = (await session.request('setFunctionBreakpoints', { breakpoints })).breakpoints;
    await session.resume('continue', 0);
    for (const stop of await session.stopped(1, 2)) {
      assert.deepEqual([stop.reason, stop.hitBreakpointIds], ['function breakpoint', [id]]);
    }
    assert.deepEqual(
      (await session.stack(1)).map(({ name }) => name.replace(/^P?(\S+).*/, '$1')),
      ['MPI_Finalize', 'main'],
    );
    await session.resume('continue', 1);
    assert.equal(await session.exitCode(), 0);
  });

  it('resumes only the ranks in the focus, and says which ranks a stepped rank waits for', async () => {
    const session = await debug({ program: ring(OPEN_MPI), ranks: 3 }, (session) =>
      session.breakAt(RING, 'CALL', ['TWICE', { logMessage: 'twice {value}' }]),
    );
    await session.expectAt(RING, 'CALL', 0, 1, 2);
    await session.request('rankscope/setFocus', { kind: 'set', name: 'left', ranks: [0, 1] });
    await session.resume('next', 0);
    await session.expectAt(RING, '// BARRIER', 0, 1);
    await session.expectAt(RING, 'CALL', 2);
    assert.match(session.output, /\[rank 1\] twice 1/);

    await session.resume('next', 0, { singleThread: true });
    await session.said(
      /Rank 0 waits in MPI_Barrier \(ring.c:\d+\) for ranks 1, 2, which are stopped in the debugger/,
    );
    const { ranks } = await session.request('rankscope/status');
    assert.deepEqual(ranks[0].waiting, { call: 'MPI_Barrier', ranks: [1, 2] });
    assert.deepEqual(ranks[2].location, locationOf(RING, 'CALL'));
    assert.equal(await session.value(2, 'rank'), '2');

    await session.value(1, '-focus one', 'repl');
    await session.request('pause', { threadId: await session.threadOf(0) });
    assert.equal((await session.stopped(0))[0].reason, 'pause');
    assert.equal(
      (await session.stack(0)).find(({ source }) => source).line,
      locationOf(RING, '// BARRIER').line,
    );
    await session.resume('next', 2);
    await session.stopped(2);
    await session.value(1, '-focus all', 'repl');
    await session.resume('next', 0);
    await session.expectAt(RING, 'AFTER', 0, 1, 2);
    assert.doesNotMatch(session.output, /Deadlock/);
  });

  it('breaks in a library that is loaded later, and in a rank that is running', async () => {
    const args = [compile(SCALE, undefined, ['-shared', '-fPIC'])];
    const session = await debug({ program: compile(PLUGIN, OPEN_MPI), args }, async (session) => {
      await session.breakAt(PLUGIN, 'INIT');
      assert.equal((await session.breakAt(SCALE, '// SCALE'))[0].verified, false);
    });
    await session.stopped(0);
    for (const marker of ['SYSTEM', '// LOAD', 'CALL']) {
      await session.resume('next', 0);
      await session.expectAt(PLUGIN, marker, 0);
    }
    assert.ok(session.events.some(({ breakpoint }) => breakpoint?.verified && breakpoint.line === 2));
    await session.resume('continue', 0);
    await session.expectAt(SCALE, '// SCALE', 0);
    await session.resume('continue', 0);
    await session.said(/scaled 300/);
    await session.breakAt(PLUGIN, 'LAST');
    await session.request('evaluate', { expression: '-input four', context: 'repl' });
    assert.equal(await session.value(0, 'status & 255'), '4');
  });

  it('runs a job without gdb when asked to', async () => {
    const session = await debug(
      { program: ring(MPICH), ranks: 2, noDebug: true, gdb: '/absent' },
      (session) => session.breakAt(RING, 'CALL'),
    );
    assert.equal(await session.exitCode(), 0);
    assert.match(session.output, /rank 1 has 192/);
  });
});

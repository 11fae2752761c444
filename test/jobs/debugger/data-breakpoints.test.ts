import assert from 'node:assert/strict';
import { debug, endSessions } from '../../support/debugging';
import { compile, locationOf, MPICH, OPEN_MPI } from '../../support/programs';

const WRITES = 'debug/writes.c';

for (const [mpi, flag] of [
  [OPEN_MPI, '-O0'],
  [MPICH, '-O2'],
]) {
  describe(`data breakpoints on ${mpi.name} at ${flag}`, () => {
    // More ranks in one gdb than the processor has debug registers.
    const all = flag === '-O0' ? [0, 1, 2, 3, 4] : [0, 1];
    let session;
    before(async () => {
      const program = compile(WRITES, mpi, [flag, '-g3']);
      session = await debug({ program, ranks: all.length }, (session) => session.breakAt(WRITES, 'READY'));
      await session.stopped(...all);
    });
    after(endSessions);

    const infoOn = async (rank, name) =>
      session.request('dataBreakpointInfo', {
        name,
        frameId: (await session.stack(rank)).find(({ source }) => source).id,
      });
    const set = async (...breakpoints) =>
      (await session.request('setDataBreakpoints', { breakpoints })).breakpoints;
    const on = async (rank, name, options = {}) => ({
      dataId: (await infoOn(rank, name)).dataId,
      ...options,
    });
    const reasons = async (...ranks) =>
      (await session.stopped(...ranks)).map(({ text, reason }) => text ?? reason);
    const lineOf = async (rank) => (await session.stack(rank)).find(({ source }) => source).line;

    it('says why something cannot be watched', async () => {
      for (const [name, why] of [
        ['halo', /2,097,152 bytes/],
        ['steps + 1', /no place in memory/],
        ['flags.ready', /bit field/],
        ['spare[steps++]', /would change the rank/],
        ['BUMP(steps)', /would change the rank/],
      ]) {
        const { dataId, description } = await infoOn(0, name);
        assert.equal(dataId, null);
        assert.match(description, why);
      }
      const five = await set(
        ...(await Promise.all([0, 1, 2, 3, 4].map((index) => on(0, `spare[${index}]`)))),
      );
      assert.deepEqual(
        five.map(({ verified }) => verified),
        [true, true, true, true, false],
      );
      assert.match(five[4].message, /4 debug registers/);
      const [absent] = await set(await on(0, 'steps', { condition: 'rank 9' }));
      assert.deepEqual(
        [absent.verified, absent.message],
        [false, `The job has no rank 9. Its ranks are 0 to ${all.at(-1)}.`],
      );
    });

    it('stops every rank at its own change, by a condition and a hit count', async () => {
      const { variablesReference } = await session.scope(1, 1);
      const { dataId, description } = await session.request('dataBreakpointInfo', {
        variablesReference,
        name: 'steps',
      });
      assert.equal(description, 'steps');
      const [{ id }] = await set({ dataId, condition: 'steps % 10 >= 2', hitCondition: '2' });
      await session.breakAt(WRITES, 'LOCAL');
      await session.resume('continue', 0);
      assert.deepEqual(
        await reasons(...all),
        all.map((rank) => `On rank ${rank}, steps changed from ${10 * rank + 2} to ${10 * rank + 3}.`),
      );
      const [{ reason, hitBreakpointIds }] = await session.stopped(1);
      assert.deepEqual([reason, hitBreakpointIds], ['data breakpoint', [id]]);
      await set();
      await session.resume('continue', 0);
      await session.expectAt(WRITES, 'LOCAL', ...all);
    });

    it('watches a local on the ranks of the focus, until its function returns', async () => {
      await session.request('rankscope/setFocus', { kind: 'set', ranks: [1] });
      const { dataId, description } = await infoOn(1, 'local');
      assert.equal(description, 'local on rank 1');
      await set({ dataId });
      await session.request('rankscope/setFocus', { kind: 'all' });
      await session.breakAt(WRITES, 'SETTLED');
      await session.resume('continue', 0);
      assert.deepEqual(await reasons(0, 1), ['breakpoint', 'On rank 1, local changed from 1 to 2.']);
      await session.resume('continue', 1, { singleThread: true });
      await session.expectAt(WRITES, 'SETTLED', ...all);
      await session.said(/Rank 1: no data breakpoint on local. It has ended, since scratch has returned/);
    });

    it('notices what MPI and the kernel write, and not what the user does', async () => {
      const onRank1 = { condition: 'rank 1' };
      await set(await on(1, 'halo[131072]', onRank1), await on(1, 'device', onRank1));
      await session.value(1, 'device = 8', 'repl');
      await session.breakAt(WRITES);
      await session.resume('continue', 0);
      assert.match(
        (await reasons(1))[0],
        /halo\[131072\] changed from 0 to 2.5, in (or before )?the call on this line/,
      );
      assert.equal(await lineOf(1), locationOf(WRITES, 'LONG').line);
      await session.resume('continue', 1);
      assert.match((await reasons(1))[0], /device changed from 8 to 0 before this point, by a system call/);
    });

    it('is set in a rank that runs, and stops at a read', async () => {
      const [{ verified, message }] = await set(
        await on(1, 'token', { condition: 'rank 0' }),
        await on(1, 'spare[0]', { accessType: 'read', condition: 'rank 1' }),
      );
      assert.deepEqual([verified, message], [true, undefined]);
      await session.value(1, 'spare[0] = 3', 'repl');
      await session.resume('continue', 1);
      assert.deepEqual(await reasons(1), ['On rank 1, spare[0] was accessed, and is still 3.']);
      await session.resume('continue', 1);
      assert.deepEqual(await reasons(0), ['On rank 0, token changed from 0 to 1, in the call on this line.']);
      assert.equal(await lineOf(0), locationOf(WRITES, 'RECEIVE').line);
      await session.resume('continue', 0);
      assert.equal(await session.exitCode(), 0);
    });
  });
}

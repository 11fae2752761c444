import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { record } from '../../support/cli';
import { debug, Debugging, endSessions, valuesOf } from '../../support/debugging';
import { begin } from '../../support/hangs';
import { compileOpenCl } from '../../support/opencl';
import { compile, locationOf, MPICH, OPEN_MPI, scratch, sourcePath } from '../../support/programs';

const RING = 'debug/ring.c';
const CRASHES = 'hangs/crashes.c';
const WAITS = 'hangs/waits.c';
const ring = (...flags) => compile(RING, MPICH, [sourcePath('debug/scale.c'), ...flags]);
const atCall = (session) => session.breakAt(RING, 'CALL');

const underYama = () => ({
  YAMA: scratch(),
  LD_PRELOAD: compile('debug/yama.c', undefined, ['-shared', '-fPIC']),
});
/** The tracer that each process has named. Open MPI's own shared memory names any, as -1. */
const admitted = ({ YAMA }) => readdirSync(YAMA).flatMap((name) => /admits (\d+)$/.exec(name)?.[1] ?? []);

async function exceptionOf(session, rank) {
  const [{ threadId, reason }] = await session.stopped(rank);
  assert.equal(reason, 'exception');
  const { exceptionId, description } = await session.request('exceptionInfo', { threadId });
  return `${exceptionId}: ${description}`;
}

describe('the debugger’s exception filters', () => {
  afterEach(endSessions);

  it('stops at the first NaN, with the variables alive', async () => {
    const session = await debug({ program: compile('cases/hidden_nan.c', OPEN_MPI), ranks: 2 });
    assert.match(await exceptionOf(session, 1), /^First NaN.*enters MPI_MAX/);
    await session.expectAt('cases/hidden_nan.c', 'HERE', 1);
    assert.equal(await session.value(1, 'step'), '123457');
  });

  it('stops at an invalid argument before MPI aborts', async () => {
    const session = await debug({ program: compile(CRASHES, MPICH), args: ['error'], ranks: 2 });
    assert.match(await exceptionOf(session, 1), /^Invalid argument.*99/);
    await session.expectAt(CRASHES, '// ERROR', 1);
  });

  it('stops at an OpenCL error in a program without MPI, until the filter is turned off', async () => {
    const session = await debug({ program: compileOpenCl('mistakes.c') });
    assert.match(await exceptionOf(session, 0), /clCreateKernel returned CL_INVALID_KERNEL_NAME/);
    await session.expectAt('opencl/mistakes.c', '// NAME', 0);
    await session.request('setExceptionBreakpoints', { filters: [] });
    await session.resume('continue', 0);
    assert.equal(await session.exitCode(), 0);
  });

  it('stops once at a fatal signal, and then lets the rank die', async () => {
    const session = await debug({ program: compile(CRASHES, MPICH), args: ['fault'], ranks: 2 });
    assert.match(await exceptionOf(session, 1), /^SIGSEGV: Rank 1 received SIGSEGV/);
    await session.expectAt(CRASHES, '// FAULT', 1);
    assert.equal(await session.value(1, 'target'), '0x0');
    await session.resume('continue', 1);
    assert.notEqual(await session.exitCode(), 0);
    assert.match(session.output, /Rank 1 died of SIGSEGV/);
  });

  it('stops the ranks of a deadlock at their calls', async () => {
    const session = await debug({ program: compile(WAITS, MPICH), args: ['tag', 'hang'], ranks: 2 });
    for (const rank of [0, 1]) assert.match(await exceptionOf(session, rank), /^Deadlock/);
    await session.expectAt(WAITS, '// RECEIVE', 0, 1);
    assert.deepEqual([await session.value(0, 'tag'), await session.value(1, 'tag')], ['0', '7']);
  });
});

describe('attaching the debugger', () => {
  afterEach(endSessions);

  it('stops a running job, and leaves it running when it detaches or gdb dies', async () => {
    const env = underYama();
    const job = begin(OPEN_MPI.launch(2, compile(WAITS, OPEN_MPI), 'tag', 'twin'), { env });
    const attach = () => new Debugging(env).start('attach', { recording: job.directory });
    try {
      await job.watchUntil('rank 1 waits', (processes) =>
        processes.some(({ currentCalls }) => currentCalls[0]?.site.call === 'MPI_Recv'),
      );
      const session = await attach();
      assert.equal(await session.value(1, 'tag'), '7');
      assert.ok((await session.stack(0)).some(({ name }) => name === 'be_late'));
      assert.deepEqual(admitted(env), [session.processes('gdb')[0], session.processes('gdb')[0]]);
      await assert.rejects(attach(), /Ranks 0.*1: Another debugger is attached/);
      assert.equal((await session.breakAt(WAITS, '// RECEIVE'))[0].verified, true);
      await session.resume('continue', 0, { singleThread: true });
      await session.end();

      const doomed = await attach();
      assert.equal((await doomed.breakAt(WAITS, '// RECEIVE'))[0].verified, true);
      process.kill(Number(doomed.processes('gdb')[0]), 'SIGKILL');
      await doomed.said(/was killed by SIGKILL. The job runs on/);
    } finally {
      job.release();
    }
    assert.equal((await job.ended).exitCode, 0, job.output);
    await assert.rejects(attach(), /has ended/);
  });
});

describe('the debugger, when things go wrong', () => {
  afterEach(endSessions);

  it('starts no job without a gdb, or with a bad configuration', async () => {
    const program = ring();
    await Promise.all([
      assert.rejects(debug({ program, gdb: '/absent/gdb' }), /cannot be started.*Install the package gdb/),
      assert.rejects(
        debug({ program, gdb: '/bin/false' }),
        /"\/bin\/false" does not work: gdb exited with code 1/,
      ),
      assert.rejects(debug({ program, stopOnEntry: 'yes' }), /"stopOnEntry" is "yes"/),
      assert.rejects(debug({ program: '/absent/solver' }), /\/absent\/solver/),
    ]);
  });

  it('reports a launcher that exits early', async () => {
    const session = await debug({ program: ring(), ranks: 2, launcherArgs: ['--no-such-option'] });
    assert.notEqual(await session.exitCode(), 0);
    assert.match(session.output, /exited with code \d+ before any rank came under the debugger/);
  });

  it('reports missing debug information, and still breaks on a function', async () => {
    const session = await debug({ program: ring('-g0'), ranks: 2 }, async (session) => {
      assert.match((await atCall(session))[0].message, /built without -g/);
      await session.request('setFunctionBreakpoints', { breakpoints: [{ name: 'scale' }] });
    });
    assert.match((await session.stack(1))[0].name, /^scale/);
    assert.match(session.output, /ring has no debug information.*Build it with -g/);
  });

  it('debugs an optimised program whose paths need quoting', async () => {
    const source = path.join(scratch('a "b" $c é'), "it's 1.c");
    copyFileSync(sourcePath(RING), source);
    const program = compile(source, MPICH, [sourcePath('debug/scale.c'), '-O2']);
    const session = await debug({ program, ranks: 2 }, (session) => session.breakAt(source, 'PRINT'));
    await session.expectAt(source, 'PRINT', 0, 1);
    const locals = await session.children(await session.scope(0));
    assert.equal(locals.rank.value, '0');
    assert.ok(
      Object.values(valuesOf(locals)).includes('<optimized out: build with -O0 to see it>'),
      JSON.stringify(valuesOf(locals)),
    );
  });

  it('keeps the other ranks usable when one is killed, or gdb is', async () => {
    // This launcher then tells the other ranks of a death by SIGUSR1, and leaves them alone.
    // Even so it kills them all once it reaps a child that died of a signal, so its children are shells.
    const shell = ['sh', '-c', 'trap "" USR1; "$0"; exit 0'];
    const command = MPICH.launch(3, '-disable-auto-cleanup', ...shell, ring());
    const session = await debug({ command }, atCall);
    await session.expectAt(RING, 'CALL', 0, 1, 2);
    process.kill(Number(session.processes('gdb')[0]), 'SIGKILL');
    await session.said(/The gdb of ranks 0.2 was killed by SIGKILL. A new one takes over/);
    await session.expectAt(RING, 'CALL', 0, 1, 2);

    const isRank2 = (pid) => readFileSync(`/proc/${pid}/environ`).includes('PMI_RANK=2\0');
    process.kill(Number(session.processes('ring').find(isRank2)), 'SIGKILL');
    await session.said(/Rank 2 died of SIGKILL/);
    await session.resume('next', 0);
    await session.expectAt(RING, '// BARRIER', 0, 1);
    assert.equal(await session.value(1, 'total'), '2');
  });

  it('leaves a program’s own traps to it', () => {
    const options = { cwd: scratch() };
    const program = compile('debug/traps.c', MPICH);
    record([program, 'instruction'], { ...options, exitCode: 128 + 5 });
    record([program, 'raise', 'handled'], { ...options, exitCode: 40 + 5 });
  });

  it('lets only its own gdb trace the ranks, and leaves no rank running when the adapter is killed', async () => {
    const env = underYama();
    const session = await debug(
      { program: ring(), ranks: 2 },
      (session) => session.breakAt(RING, 'FIRST'),
      env,
    );
    assert.equal((await session.stack(0))[0].line, locationOf(RING, 'FIRST').line);
    const [gdb] = session.processes('gdb');
    const expected = session.processes('ring').map((pid) => `${pid} admits ${gdb}`);
    assert.deepEqual([readdirSync(env.YAMA).sort(), expected.length], [expected.sort(), 2]);
    session.client.adapter.kill('SIGKILL');
    await session.until(() => session.processes().length === 0, 'nothing is left');
  });
});

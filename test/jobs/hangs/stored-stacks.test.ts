import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { openRecording } from '../../../extension/recording/recording';
import { json, rankscope, record } from '../../support/cli';
import { sideBySide } from '../../support/hangs';
import { startInstalled } from '../../support/installed';
import { processesOf, until } from '../../support/processes';
import { BOTH_MPIS, compile, MPICH } from '../../support/programs';
import { lineOf, mainStacks, standing, standingStacks } from '../../support/stand';

const WHERE = new RegExp(
  `\n  rank 0: in MPI_Barrier \\(${lineOf('WAITS')}\\); waited [\\d.]+ m?s for rank 1\n` +
    `  rank 1: in the program's own code, in newton \\(${lineOf('COMPUTES')}\\)\n`,
);

async function hang(mpi) {
  const run = startInstalled(mpi.launch(2, ...standing(mpi).program));
  await run.ready(2);
  const recording = await openRecording(run.directory);
  const hasWaited = ({ processes: [first] }) => first.until - first.currentCalls[0]?.since > 0.6;
  await until(async () => hasWaited(await recording.refresh()), 'rank 0 has waited');
  return { run, pids: recording.snapshot.processes.map(({ pid }) => pid) };
}

async function assertExplained(run) {
  assert.equal(await run.closed, 143);
  assert.match(run.stderr, WHERE);
  assert.deepEqual(mainStacks(json('stacks', run.directory)), standingStacks([0]));
  assert.match(rankscope(['report', run.directory]).stdout, WHERE);
}

describe('the stacks of a job that is cut short', () => {
  sideBySide(
    Object.fromEntries(
      BOTH_MPIS.flatMap((mpi) => [
        [
          `${mpi.name}: are read live, and stored with all threads before SIGTERM is passed on`,
          async () => {
            const { run } = await hang(mpi);
            try {
              assert.deepEqual(mainStacks(json('stacks', run.directory)), standingStacks([0]));
            } finally {
              run.host.kill('SIGTERM');
            }
            await assertExplained(run);
            assert.match(rankscope(['stacks', run.directory]).stdout, /^Rank 0, thread \d+: in sleep_long /m);
            appendFileSync(path.join(run.directory, 'stacks.jsonl'), '{"cut\n');
            const { stdout, stderr } = rankscope(['stacks', run.directory]);
            assert.match(stdout + stderr, /^Rank 1: in newton[^]*stacks\.jsonl is damaged/m);
          },
        ],
        [
          `${mpi.name}: are noted by the ranks when these get SIGTERM first`,
          async () => {
            const { run, pids } = await hang(mpi);
            // A batch system signals every process at once. Here the launcher waits, or it would kill one rank
            // for the death of the other.
            const others = [run.host.pid, ...processesOf(run.directory).map(Number)].filter(
              (pid) => !pids.includes(pid),
            );
            const signal = (some, name) => some.forEach((pid) => process.kill(pid, name));
            signal(others, 'SIGSTOP');
            signal([...pids, ...others], 'SIGTERM');
            const ranksLive = () => processesOf(run.directory).some((pid) => pids.includes(Number(pid)));
            // With no await, which the other cases could hold up until the two signals no longer count as one.
            for (const limit = Date.now() + 60_000; ranksLive() && Date.now() < limit;);
            const haveDied = !ranksLive();
            signal(others.toReversed(), 'SIGCONT');
            assert.ok(haveDied);
            await assertExplained(run);
            assert.deepEqual(json('report', run.directory).findings, []);
          },
        ],
      ]),
    ),
  );

  it('are, after SIGKILL, the call paths of the ranks that were in MPI', async () => {
    const { run, pids } = await hang(MPICH);
    process.kill(pids[1], 'SIGKILL');
    await run.closed;
    const { stdout, stderr } = rankscope(['stacks', run.directory, '--json']);
    assert.deepEqual(mainStacks(JSON.parse(stdout)), standingStacks([0]).slice(0, 1));
    assert.match(stderr, /Rank 1: Killed outside MPI/);
  });

  it('cost a program that handles SIGTERM nothing, and a job that ends has none', () => {
    const { directory, stdout } = record(MPICH.launch(1, compile('hangs/sigterm.c', MPICH)));
    assert.equal(stdout, 'default: 1\nsaved: 1\n');
    const stacks = rankscope(['stacks', directory, '--json']);
    assert.deepEqual([stacks.status, JSON.parse(stacks.stdout)], [0, []]);
    assert.match(stacks.stderr, /holds no stacks/);
    assert.deepEqual(json('queues', directory), []);
  });
});

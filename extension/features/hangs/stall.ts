import { callOf } from '../../core/calls';
import { memoized } from '../../core/collections';
import { movesOf, withPolls } from '../../core/idle';
import type { Idle, Process } from '../../core/job';
import { nameRanks } from '../../core/rank-set';
import type { BlockedState, Stall } from '../../core/waiting';
import { describeStuck } from './deadlock';
import { type Dependency, only, type Operation, type RankGroup } from './dependency';
import { findStuck } from './stuck';
import { combine, dependenciesIn, findWaits, type Wait } from './waits';
import { World } from './world';

// A library moves matched messages at least this fast while it is polled.
const BYTES_PER_SECOND = 1 << 24;
const BYTES_PER_POLL = 1 << 13;

/** The deadlock that there would be if the idle ranks were known to be blocked. `processes` are of one world. */
export function findStall(processes: readonly Process[]): Stall | undefined {
  if (!processes.some(({ idle }) => idle)) return undefined;
  const world = new World(processes.map(asBlocked));
  const everyone = everyoneIn(processes);
  const waits = findWaits(world).map((wait) => (wait.call.polling ? ofPoll(world, wait, everyone) : wait));
  const stuck = findStuck(world, waits);
  const ranks = new Set(stuck.map(({ process }) => process.rank));
  const stalled = processes.filter(({ rank }) => ranks.has(rank));
  const doubts = describeDoubts(stalled.filter(({ idle }) => idle));
  const found = doubts.length > 0 ? describeStuck(world, stuck) : undefined;
  return (
    found && {
      ...found,
      stuck: stalled.map((process) => ({ rank: process.rank, progress: movesOf(process) })),
      message: `${found.message} This is very likely a hang, but not certain: ${doubts.join('; ')}.`,
    }
  );
}

function asBlocked(process: Process): Process {
  return process.idle ? { ...withPolls(process), blockedState: 'blocked' } : process;
}

/** With the ranks that left no record, and -1 for the processes of other worlds that this one is connected to. */
function everyoneIn(processes: readonly Process[]): RankGroup {
  const ranks = Array.from({ length: processes[0]?.mpi?.worldSize ?? processes.length }, (_, rank) => rank);
  const isConnected = processes.some(({ communicators }) =>
    communicators.some(({ remoteMembers }) => remoteMembers?.includes(-1)),
  );
  return { mode: 'any', ranks: isConnected ? [...ranks, -1] : ranks };
}

const pendingIn = memoized((world: World) =>
  memoized((process: Process): { operation: Operation; dependency: Dependency }[] =>
    process.pendingRequests.flatMap((operation) =>
      dependenciesIn(world)(process, operation, false).map((dependency) => ({ operation, dependency })),
    ),
  ),
);

/** A loop may wait for more than it polls for, such as a flag in a window. So any rank that moves may end it. */
function ofPoll(world: World, wait: Wait, everyone: RankGroup): Wait {
  const { process, call } = wait;
  const pending = pendingIn(world)(process);
  const polled =
    callOf(call.site).family === 'probe'
      ? dependenciesIn(world)(process, call, true).map((dependency) => ({ operation: call, dependency }))
      : pending.filter(({ operation }) => call.peer === null || operation.peer === call.peer);
  const { unmet, waitsFor } = combine(polled, false);
  const underWay = pending.flatMap(({ operation, dependency }) =>
    dependency.kind === 'unknown' ? operation : [],
  );
  return {
    ...wait,
    unmet,
    waitsFor: waitsFor.length === 0 && typeof call.peer === 'number' ? [only(call.peer)] : waitsFor,
    release: process.idle && areOver(underWay, process.idle) ? { mode: 'any', groups: [everyone] } : null,
  };
}

/** `MPI_Testall` completes none of its requests before all are done, so finished transfers stay pending. */
function areOver(operations: readonly Operation[], { seconds, pollCount }: Idle): boolean {
  const bytes = operations.reduce(
    (sum, { waitCondition: message }) =>
      sum + (message?.sends || message?.receive ? message.bytes : Infinity),
    0,
  );
  return bytes <= Math.min(seconds * BYTES_PER_SECOND, pollCount * BYTES_PER_POLL);
}

function describeDoubts(idle: readonly Process[]): string[] {
  const ranksIn = (state: BlockedState): number[] =>
    idle.filter(({ blockedState }) => blockedState === state).map(({ rank }) => rank);
  const [timed, unfollowed] = [ranksIn('timer'), ranksIn('unknown-call')];
  const sleepers = idle.flatMap(({ rank, idle: own }) =>
    own ? own.sleepers.map((one) => ({ rank, ...one })) : [],
  );
  const [sleeper, ...others] = sleepers;
  return [
    idle.some((process) => process.idle && process.idle.polls.length > 0) &&
      'a loop that polls may end by itself',
    sleeper &&
      `thread ${sleeper.id} (${sleeper.name}) of rank ${sleeper.rank} is asleep and may wake to call MPI` +
        (others.length > 0 ? `, as may other threads on ${nameRanks(others.map(({ rank }) => rank))}` : ''),
    timed.length > 0 && `an alarm or a timer may end the wait of ${nameRanks(timed)}`,
    unfollowed.length > 0 && `${nameRanks(unfollowed)} made a call that RankScope cannot follow`,
  ].filter((doubt) => typeof doubt === 'string');
}

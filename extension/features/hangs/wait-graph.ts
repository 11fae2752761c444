import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import { groupBy, remember } from '../../core/collections';
import type { RankStatus } from '../../core/debugging';
import { withPolls } from '../../core/idle';
import { type JobSnapshot, type Process, hasEnded } from '../../core/job';
import { aboutLaunches, launchesOf, withLaunch } from '../../core/launches';
import { titleOfRanks } from '../../core/rank-set';
import type { Deadlock, BlockedState, Stall } from '../../core/waiting';
import { nameOfCall, placeOf } from '../../core/wording';
import { nameCommunicator } from './near-miss';
import type { ShownCall, WaitEdge, WaitGraph, WaitNode, WaitState } from './views';
import { type WaitGroup, groupWaits, nameTargets } from './wait-groups';
import { findWaits, type Wait } from './waits';
import { World, worldsOf } from './world';

const MAX_NODES = 40;
const ORDER: readonly WaitState[] = [
  'deadlocked',
  'stalled',
  'waiting',
  'polling',
  'in-call',
  'paused',
  'stopped',
];

/** Why a long wait does not prove a deadlock. */
const WHY_UNPROVEN: Partial<Record<BlockedState, string[]>> = {
  threaded: ['another thread may still call MPI'],
  'file-io': ['it may be reading or writing'],
  timer: ['an alarm or a timer may end the wait'],
  callback: ['it runs an attribute callback'],
  'unknown-call': ['it has made a call that RankScope cannot follow'],
};

interface GraphEntry {
  readonly world: number;
  readonly ranks: readonly number[];
  readonly group?: WaitGroup;
  readonly node: WaitNode;
}

export function showCall(site: CallSite): ShownCall {
  return { call: nameOfCall(site), location: site.location, place: placeOf(site) };
}

/** `now` is in milliseconds since 1970. A job that has ended is shown as it was then. */
export function buildWaitGraph(
  job: JobSnapshot,
  deadlocks: readonly Deadlock[],
  now: number,
  stalls: readonly Stall[] = [],
  debuggedAs: (process: Process) => RankStatus | undefined = () => undefined,
): WaitGraph {
  const { startedAt, end } = job.description;
  const lastMoment = job.phase === 'running' ? now : Date.parse(end?.stoppedAt ?? '');
  const age = (lastMoment - Date.parse(startedAt)) / 1000;
  const worlds = worldsOf(job.processes);
  const all = worlds.flatMap((processes) => {
    const world = processes[0].world;
    const ranksIn = (hangs: readonly Deadlock[], state: WaitState): [number, WaitState][] =>
      (hangs.find((found) => found.world === world)?.stuck ?? []).map(({ rank }) => [rank, state]);
    const stuck = new Map([...ranksIn(stalls, 'stalled'), ...ranksIn(deadlocks, 'deadlocked')]);
    const steady = processes.map(withPolls);
    const held = steady.flatMap((process) => {
      const status = debuggedAs(process);
      return status?.state === 'stopped' ? { ...status, isInCall: process.currentCalls.length > 0 } : [];
    });
    // A deadlock stays one when the debugger stops its ranks.
    for (const { rank } of held) if (stuck.get(rank) !== 'deadlocked') stuck.set(rank, 'stopped');
    return [
      ...waitEntries(steady, stuck, age),
      ...stoppedEntries(held.filter(({ isInCall }) => !isInCall)),
      ...otherEntries(
        steady.filter(({ rank }) => stuck.get(rank) !== 'stopped'),
        stuck,
      ),
    ].map((entry) => ({
      ...entry,
      world,
      node: { ...entry.node, title: withLaunch(entry.node.title, processes[0]) },
    }));
  });
  const shown = all.slice(0, MAX_NODES);
  const describe = ({ world, message }: Deadlock): string =>
    aboutLaunches(launchesOf(job.processes).get(world) ?? [], message);
  return {
    nodes: shown.map(({ node }) => node),
    edges: edgesAmong(shown),
    nodesLeftOut: all.length - shown.length,
    deadlocks: deadlocks.map(describe),
    stalls: stalls.map(describe),
  };
}

function waitEntries(
  processes: readonly Process[],
  stuck: ReadonlyMap<number, WaitState>,
  age: number,
): Omit<GraphEntry, 'world'>[] {
  const stateOf = ({ process, call, waitsFor }: Wait): WaitState => {
    const hung = stuck.get(process.rank);
    if (hung) return hung;
    if (process.blockedState === 'paused') return 'paused';
    if (call.polling) return 'polling';
    return waitsFor.length > 0 ? 'waiting' : 'in-call';
  };
  const whyUnproven = ({ process }: Wait): string[] => WHY_UNPROVEN[process.blockedState] ?? [];
  return groupWaits(findWaits(new World(processes)), (wait) => `${stateOf(wait)} ${whyUnproven(wait).join()}`)
    .map((group) => {
      const [first] = group.waits;
      const since = group.waits.reduce(
        (least, { call }) => Math.min(least, call.since ?? Infinity),
        Infinity,
      );
      // A launch may have ended long before its job.
      const { until } = first.process;
      const seconds = (hasEnded(first.process) && until > 0 ? until : age) - since;
      const node: WaitNode = {
        title: titleOfRanks(group.ranks),
        state: stateOf(first),
        call: showCall(first.call.site),
        waitsFor: group.waitsFor.length > 0 ? nameTargets(group) : '',
        details: [...detailsOf(group), ...whyUnproven(first)],
        seconds: Number.isFinite(seconds) && stateOf(first) !== 'stopped' ? Math.max(0, seconds) : null,
      };
      return { ranks: group.ranks, group, node };
    })
    .sort((a, b) => ORDER.indexOf(a.node.state) - ORDER.indexOf(b.node.state));
}

/** The details that all the waits have in common. */
function detailsOf({ waits }: WaitGroup): string[] {
  const [first = [], ...others] = waits.map(({ call, unmet }) => {
    const { site, waitCondition, tag: sentTag, communicator } = unmet[0] ?? call;
    const tag = waitCondition?.receive?.tag ?? sentTag;
    return [
      site !== call.site && `on ${site.call} (${placeOf(site)})`,
      tag !== null && (tag < 0 ? 'any tag' : `tag ${tag}`),
      communicator &&
        callOf(site).family !== 'window' &&
        !callOf(site).amongGroup &&
        nameCommunicator(communicator),
    ];
  });
  return first.flatMap((detail, index) =>
    detail && others.every((own) => own[index] === detail) ? detail : [],
  );
}

function stoppedEntries(held: readonly RankStatus[]): Omit<GraphEntry, 'world'>[] {
  const alike = groupBy(held, ({ location, cause }) => JSON.stringify([location, cause?.signal]));
  return [...alike.values()].map((here) => {
    const [{ location: stoppedAt, cause }] = here;
    const ranks = here.map(({ rank }) => rank);
    const details = cause?.signal ? [`received ${cause.signal}`] : [];
    return {
      ranks,
      node: {
        title: titleOfRanks(ranks),
        state: 'stopped',
        call: null,
        stoppedAt,
        waitsFor: '',
        details,
        seconds: null,
      },
    };
  });
}

function otherEntries(
  processes: readonly Process[],
  stuck: ReadonlyMap<number, WaitState>,
): Omit<GraphEntry, 'world'>[] {
  const states = new Map<WaitState, number[]>();
  for (const { rank, state, currentCalls } of processes) {
    // A rank that was killed between two polls is in no call.
    const shown = stuck.get(rank) === 'stalled' ? 'stalled' : state;
    if (currentCalls.length === 0) remember(states, shown, (): number[] => []).push(rank);
  }
  return [...states].map(([state, ranks]) => ({
    ranks,
    node: { title: titleOfRanks(ranks), state, call: null, waitsFor: '', details: [], seconds: null },
  }));
}

function edgesAmong(nodes: readonly GraphEntry[]): WaitEdge[] {
  return nodes.flatMap(({ world, group }, from) => {
    const targets = new Set(group?.waitsFor);
    return nodes.flatMap((other, to) =>
      other.world === world && other.ranks.some((rank) => targets.has(rank))
        ? [{ from, to, any: group?.any ?? false }]
        : [],
    );
  });
}

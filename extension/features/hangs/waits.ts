import { callOf, hasCalled } from '../../core/calls';
import { memoized } from '../../core/collections';
import type { CurrentCall, Process } from '../../core/job';
import { Collectives } from './collectives';
import { type Dependency, only, type Operation, type RankGroup, UNKNOWN } from './dependency';
import { partitionedDependency } from './partitioned';
import { PointToPoint } from './point-to-point';
import { Windows } from './windows';
import type { World } from './world';

/** What one thread's current call is waiting for. */
export interface Wait {
  readonly process: Process;
  readonly call: CurrentCall;
  /** The operations that have no match yet. */
  readonly unmet: readonly Operation[];
  /** The ranks that the call waits for. Empty if its operations are in progress, or too little is known. */
  readonly waitsFor: readonly RankGroup[];
  /** The call may return once all, or any, of these groups can make progress. Null if it may return by itself. */
  readonly release: { readonly mode: 'all' | 'any'; readonly groups: readonly RankGroup[] } | null;
}

/** Whether the process will never again send, receive or enter a collective. */
export function hasFinalized(process: Process): boolean {
  if (process.blockedState === 'callback') return false;
  const inFinalize = process.currentCalls.some(({ site }) => callOf(site).family === 'finalize');
  // After MPI_Finalize has returned, a session may still communicate.
  return inFinalize || (hasCalled(process, 'finalize') && !hasCalled(process, 'session-init'));
}

/** Gives the function that tells what an operation needs. `blocking` says that it is a call, and no request. */
export const dependenciesIn = memoized((world: World) => {
  const pointToPoint = new PointToPoint(world);
  const collectives = new Collectives(world);
  const windows = new Windows(world);
  return (process: Process, operation: Operation | null, blocking: boolean): Dependency[] => {
    if (!operation) return [UNKNOWN];
    if (operation.sequence) return [collectives.dependencyOf(process, operation)];
    const { family, isPartitioned } = callOf(operation.site);
    if (family === 'window') return [windows.dependencyOf(process, operation)];
    if (isPartitioned) return [partitionedDependency(world, process, operation)];
    return pointToPoint.dependenciesOf(process, operation, blocking);
  };
});

export function findWaits(world: World): Wait[] {
  const dependenciesOf = dependenciesIn(world);
  const unfinished: RankGroup = {
    mode: 'all',
    ranks: world.processes
      .filter((process) => !hasFinalized(process) && process.state !== 'exited')
      .map(({ rank }) => rank),
  };

  const waitOf = (process: Process, call: CurrentCall): Wait => {
    const { family, form, completesAny } = callOf(call.site);
    const free: Wait = { process, call, unmet: [], waitsFor: [], release: null };
    if (family === 'finalize') return { ...free, waitsFor: unfinished.ranks.length > 0 ? [unfinished] : [] };
    if (call.polling && typeof call.peer === 'number') return { ...free, waitsFor: [only(call.peer)] };
    // Nonblocking calls return at once, whether or not their operation is matched.
    if (form !== 'blocking' && !call.polling) return free;
    const onRequests = call.polling ? process.pendingRequests : call.awaited;
    const found = (onRequests.length > 0 ? onRequests : [call]).flatMap((operation) =>
      dependenciesOf(process, operation, operation === call).map((dependency) => ({ operation, dependency })),
    );
    const wait = { ...free, ...combine(found, completesAny) };
    return call.polling ? { ...wait, release: null } : wait;
  };
  return world.processes.flatMap((process) => process.currentCalls.map((call) => waitOf(process, call)));
}

export function combine(
  found: readonly { operation: Operation | null; dependency: Dependency }[],
  oneIsEnough: boolean,
): Pick<Wait, 'unmet' | 'waitsFor' | 'release'> {
  const certain = found.filter(({ dependency }) => dependency.kind === 'certain');
  const decisive = certain.length > 0 && !oneIsEnough ? certain : found;
  const unmet = decisive.flatMap(({ operation, dependency }) =>
    operation && 'waitsFor' in dependency ? [{ operation, group: dependency.waitsFor }] : [],
  );
  const groups = decisive.flatMap(({ dependency }) => {
    if (dependency.kind === 'unknown') return [];
    return dependency.kind === 'certain' ? dependency.waitsFor : dependency.involved;
  });
  const mayEnd = unmet.length === 0 || (oneIsEnough ? unmet : groups).length < decisive.length;
  return {
    unmet: unmet.map(({ operation }) => operation),
    waitsFor: [...new Set(unmet.map(({ group }) => group))],
    release: mayEnd ? null : { mode: decisive === certain ? 'all' : 'any', groups },
  };
}

import { groupBy } from './collections';
import { hasEnded, type Process } from './job';

/** What a process has recorded about its launch. */
export interface Launched {
  readonly process: Process;
  /** In seconds since the job started. */
  readonly startTime: number;
  /** When `MPI_Init` returned, if it has. Undefined in recordings that do not say. */
  readonly joinTime: number | null | undefined;
  /** The pid of the launcher's daemon on its node, or 0. */
  readonly server: number;
}

export interface WorldMembers {
  readonly processes: Process[];
  /** Set if it is unknown which other processes belong to this world. */
  readonly isolated: boolean;
}

type Part = readonly [Launched, ...Launched[]];

/**
 * Sorts processes into their `MPI_COMM_WORLD`s, in the order of starting; each process without MPI then has one
 * of its own. Most launchers name the launch. For the others, the ranks of one daemon are put together first,
 * and then the nodes.
 */
export function groupIntoWorlds(records: readonly Launched[]): WorldMembers[] {
  const inOrder = records.toSorted((a, b) => a.startTime - b.startTime);
  const launchOf = ({ process: { mpi } }: Launched): string => `${mpi?.worldSize} ${mpi?.launchId}`;
  const daemonOf = (record: Launched): string =>
    record.server ? `${launchOf(record)} ${record.process.host} ${record.server}` : launchOf(record);
  const ranks = inOrder.filter(({ process }) => process.mpi).map((record): Part => [record]);
  const onNodes = join(ranks, daemonOf);
  const needsOtherNodes = (part: Part): boolean => part[0].server !== 0 && !isWhole(part);
  const across = join(onNodes.joined.filter(needsOtherNodes), launchOf);
  const doubtful = new Set([...onNodes.doubtful, ...across.doubtful]);
  return [
    ...[...onNodes.joined.filter((part) => !needsOtherNodes(part)), ...across.joined, ...doubtful].sort(
      byStart,
    ),
    ...inOrder.filter(({ process }) => !process.mpi).map((record): Part => [record]),
  ].map((part) => ({
    processes: part.map(({ process }) => process).sort((a, b) => a.rank - b.rank),
    isolated: doubtful.has(part),
  }));
}

function isWhole(part: Part): boolean {
  return part.length >= (part[0].process.mpi?.worldSize ?? 1);
}

function byStart([a]: Part, [b]: Part): number {
  return a.startTime - b.startTime;
}

/**
 * A part joins the newest world with its key, unless that has one of its ranks already. `MPI_Init` returns only
 * when all ranks have called it, so this is right unless the next world began before that.
 */
function join(
  parts: readonly Part[],
  keyOf: (record: Launched) => string,
): Record<'joined' | 'doubtful', Part[]> {
  const joined: Part[] = [];
  const doubtful: Part[] = [];
  for (const alike of groupBy(parts.toSorted(byStart), ([first]) => keyOf(first)).values()) {
    const worlds = inSuccession(alike);
    let startingUntil = -Infinity;
    worlds.forEach((world, index) => {
      const members = world.flat().sort((a, b) => a.startTime - b.startTime);
      const [first, ...others] = members;
      if (!first) return;
      const overlapsEarlier = first.startTime < startingUntil;
      const initEnd = members.reduce((latest, member) => Math.max(latest, initEndOf(member)), -Infinity);
      const overlapsNext = (worlds[index + 1]?.[0]?.[0].startTime ?? Infinity) < initEnd;
      startingUntil = Math.max(startingUntil, initEnd);
      if (first.process.mpi?.worldSize === 1 || !(overlapsEarlier || overlapsNext))
        joined.push([first, ...others]);
      else for (const part of world) doubtful.push(part);
    });
  }
  return { joined, doubtful };
}

function inSuccession(parts: readonly Part[]): Part[][] {
  const worlds: Part[][] = [];
  const taken = new Set<number>();
  for (const part of parts) {
    if (worlds.length === 0 || part.some(({ process }) => taken.has(process.rank))) {
      worlds.push([]);
      taken.clear();
    }
    worlds.at(-1)?.push(part);
    for (const { process } of part) taken.add(process.rank);
  }
  return worlds;
}

function initEndOf({ startTime, joinTime, process }: Launched): number {
  if (joinTime === undefined) return -Infinity;
  return joinTime ?? (hasEnded(process) ? startTime : Infinity);
}

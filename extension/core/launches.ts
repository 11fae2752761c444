import { memoized, groupBy } from './collections';
import type { Process } from './job';
import { formatRanks, nameRanks } from './rank-set';
import { baseName, countOf } from './wording';

// A launch is one MPI_COMM_WORLD, and is known to the user by its `world`. Where a job has only one, none of
// these names mention it.

const MAX_PIDS_NAMED = 4;
const MAX_COMMAND_LENGTH = 80;

export type Launch = readonly [Process, ...Process[]];
/** What it takes to name a process, which is also known of a job that ran without the probe. */
export type NamedProcess = Pick<Process, 'rank' | 'world' | 'oneOfSeveral' | 'host' | 'pid' | 'mpi'>;

/** By world. A process without MPI is a launch of its own. */
export const launchesOf = memoized((processes: readonly Process[]): ReadonlyMap<number, Launch> =>
  groupBy(processes, ({ world }) => world),
);

/** `launch 1`, `launches 0–3`, `process 4711`; empty if there is no need to say. */
export function nameLaunches(processes: readonly NamedProcess[]): string {
  const named = processes.filter(({ oneOfSeveral }) => oneOfSeveral);
  const worlds = new Set(named.filter(({ mpi }) => mpi).map(({ world }) => world));
  const pids = named.filter(({ mpi }) => !mpi).map(({ pid }) => pid);
  const names = [
    worlds.size > 0 && `${worlds.size > 1 ? 'launches' : 'launch'} ${formatRanks(worlds)}`,
    pids.length > MAX_PIDS_NAMED
      ? `${countOf(pids.length, 'process', 'processes')} without MPI`
      : pids.length > 0 && `${pids.length > 1 ? 'processes' : 'process'} ${pids.join(', ')}`,
  ];
  return names.filter(Boolean).join(' and ');
}

/** `ranks 0, 1`, or `rank 0 of launches 0–3 and ranks 0, 1 of launch 4`. */
export function nameProcesses(processes: readonly NamedProcess[]): string {
  if (!processes.some(({ oneOfSeveral }) => oneOfSeveral))
    return nameRanks(processes.map(({ rank }) => rank));
  const alike = groupBy(groupBy(processes, ({ world }) => world).values(), (launch) =>
    launch[0].mpi ? nameRanks(launch.map(({ rank }) => rank)) : '',
  );
  return [...alike]
    .map(([ranks, launches]) => [ranks, nameLaunches(launches.map(([first]) => first))])
    .map((words) => words.filter(Boolean).join(' of '))
    .join(' and ');
}

/** `Rank 1`, `Ranks 0–3 of launch 2`, `Process 4711`. */
export function titleOfProcesses(processes: readonly NamedProcess[]): string {
  return capitalised(nameProcesses(processes));
}

export function titleOfProcess(process: Process): string {
  return titleOfProcesses([process]);
}

/** Puts ` of launch 2` after words about the launch of this process. */
export function withLaunch(words: string, member: Process | undefined): string {
  return member?.oneOfSeveral ? `${words} of ${nameLaunches([member])}` : words;
}

/** For JSON, which names a launch only where there are several. */
export function worldOf({ world, oneOfSeveral }: NamedProcess): number | undefined {
  return oneOfSeveral && world;
}

/** For a column of ranks: `0–3`, or `0–3 of launch 2`. */
export function formatProcesses(processes: readonly NamedProcess[]): string {
  return nameProcesses(processes).replaceAll(/\branks? /g, '');
}

/** Puts `Launch 1: ` before a sentence about these processes. */
export function aboutLaunches(processes: readonly Process[], sentence: string): string {
  const name = nameLaunches(processes);
  return name ? `${capitalised(name)}: ${sentence}` : sentence;
}

/** `solver -n 100`, as the first rank was started. It may hold a secret, so it goes in no file made for sharing. */
export function commandOf([{ mpi, executable }]: Launch): string {
  const [program = executable, ...words] = mpi?.command ?? [];
  const command = [baseName(program), ...words].join(' ');
  return command.length > MAX_COMMAND_LENGTH ? `${command.slice(0, MAX_COMMAND_LENGTH)}…` : command;
}

/** The test that started the launch. A launcher may not forward its name to the ranks of other nodes. */
export function testOf(launch: Launch): string | undefined {
  return launch.find(({ mpi }) => mpi?.test)?.mpi?.test;
}

/** One line for each MPI launch, which tells the user what its number stands for. None for a single launch. */
export function describeLaunches(processes: readonly Process[]): Map<number, string> {
  const launches = [...launchesOf(processes).values()].filter(
    ([{ mpi, oneOfSeveral }]) => mpi && oneOfSeveral,
  );
  const foldersDiffer = new Set(launches.map(([{ mpi }]) => mpi?.cwd)).size > 1;
  return new Map(
    launches.map((launch) => {
      const [{ world, mpi }] = launch;
      const test = testOf(launch);
      const folder = foldersDiffer && mpi?.cwd ? `, in ${mpi.cwd}` : '';
      return [
        world,
        `Launch ${world}: ${commandOf(launch)} (${countOf(mpi?.worldSize ?? 1, 'rank')}${test ? `, test ${test}` : ''}${folder})`,
      ];
    }),
  );
}

/** `4 ranks`, `4 ranks in 2 launches`. */
export function countRanks(processes: readonly Process[]): string {
  const launches = describeLaunches(processes).size;
  return (
    countOf(processes.length, 'rank') + (launches > 0 ? ` in ${countOf(launches, 'launch', 'launches')}` : '')
  );
}

function capitalised(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}

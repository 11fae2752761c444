import type { JobDescription, JobPhase, JobSnapshot, Process } from './job';
import { aboutLaunches, type Launch, launchesOf, nameLaunches, nameProcesses } from './launches';
import { type Cluster, explainCluster, ONE_MACHINE } from './nodes';
import { nameRanks } from './rank-set';
import { countOf } from './wording';
import { groupIntoWorlds, type Launched } from './worlds';

/** A process as read, before it is set among the others. */
export interface ProcessRecord extends Launched {
  /** False if too little of it could be read to say which rank it was. */
  readonly identified: boolean;
  readonly unlisted: readonly string[];
  readonly damage: readonly string[];
}

export function snapshotJob(
  description: JobDescription,
  running: boolean,
  records: readonly ProcessRecord[],
  cluster: Cluster = ONE_MACHINE,
): JobSnapshot {
  const phase: JobPhase = description.end ? 'ended' : running ? 'running' : 'abandoned';
  const succeeded = description.end?.reason === 'exited' && description.end.exitCode === 0;
  const worlds = groupIntoWorlds(records.filter(({ identified }) => identified));
  const mpiLaunches = worlds.filter((world) => world.processes[0]?.mpi).length;
  const processes = worlds.flatMap(({ processes: members }, world) => {
    const oneOfSeveral = (members[0]?.mpi ? mpiLaunches : worlds.length) > 1;
    // In a job that succeeded, a process that skipped its exit handlers did so by choice. But a script may
    // succeed although one of its launches was killed.
    const endedWell = succeeded && !(mpiLaunches > 1 && members.some(diedInCall));
    return members.map((process): Process => ({
      ...process,
      world,
      ...(oneOfSeveral && { oneOfSeveral }),
      ...(endedWell && !process.silent && !process.stopped && { state: 'exited' }),
    }));
  });
  const launches = [...launchesOf(processes).values()];
  const isolated = launches.filter(([{ world }]) => worlds[world]?.isolated);
  const placed = launches.filter(([{ world }]) => !worlds[world]?.isolated);
  const gaps = [
    ...explainGenerated(description),
    ...explainStopped(processes),
    ...explainEnd(
      description,
      phase,
      processes.filter(({ stopped }) => !stopped),
    ),
    ...(phase === 'running' ? [] : placed.flatMap(explainMissingRanks)),
    ...explainIsolated(isolated),
    ...explainCluster(cluster, processes),
    ...explainRecords(records, processes),
  ];
  const total = (field: 'dropped' | 'cut'): number =>
    processes.reduce((sum, process) => sum + process[field], 0);
  const complete = phase === 'ended' && gaps.length === 0;
  return {
    description,
    phase,
    processes,
    cluster,
    gaps,
    complete,
    dropped: total('dropped'),
    cut: total('cut'),
  };
}

function diedInCall({ state, currentCalls, crash }: Process): boolean {
  return state === 'killed' && (currentCalls.length > 0 || crash !== null);
}

export function explainGenerated({ generatedFrom }: JobDescription): string[] {
  if (generatedFrom === undefined) return [];
  return [
    `This recording is generated: no such job ran. It repeats the records of ${countOf(generatedFrom, 'real rank')}.`,
  ];
}

function explainStopped(processes: readonly Process[]): string[] {
  const stopped = processes.filter((process) => process.stopped);
  if (stopped.length === 0) return [];
  return [`RankScope stopped ${nameLaunches(stopped) || 'the ranks'} because of a deadlock.`];
}

function explainEnd({ end }: JobDescription, phase: JobPhase, processes: readonly Process[]): string[] {
  if (phase === 'abandoned')
    return ['The end of the job was not recorded: RankScope itself was ended first.'];
  if (end?.reason === 'stopped') return ['The job was stopped before its end.'];
  if (end?.reason === 'timeout') return ['The job was stopped at its time limit.'];
  const aborted = (process: Process): boolean =>
    process.currentCalls.some(({ site }) => site.call === 'MPI_Abort');
  const failed = processes.filter((process) => process.state === 'killed' || aborted(process));
  return failed.length > 0 ? [`The program did not reach its end on ${nameProcesses(failed)}.`] : [];
}

function explainMissingRanks(world: readonly Process[]): string[] {
  const size = world[0]?.mpi?.worldSize ?? 1;
  if (world.length >= size) return [];
  const sentence =
    `Only ${nameRanks(ranksOf(world))} of ${size} left a record. The others ran without the probe, ` +
    'never reached MPI_Init, or ran on a node that could not reach RankScope.';
  return [aboutLaunches(world, sentence)];
}

function explainIsolated(launches: readonly Launch[]): string[] {
  if (launches.length === 0) return [];
  const sentence =
    'These are parts of launches that started at the same time, and their launcher does not say which belong ' +
    'together. Nothing was checked between one part and another.';
  return [aboutLaunches(launches.flat(), sentence)];
}

function explainRecords(records: readonly ProcessRecord[], processes: readonly Process[]): string[] {
  const explain = (
    reasonsOf: (record: ProcessRecord) => readonly string[],
    sentence: (reason: string, where: string) => string,
  ): string[] =>
    [...new Set(records.flatMap(reasonsOf))].map((reason) => {
      const affected = records.filter((record) => reasonsOf(record).includes(reason));
      const ids = new Set(affected.map(({ process }) => process.id));
      const where = affected.every(({ identified }) => identified)
        ? nameProcesses(processes.filter(({ id }) => ids.has(id)))
        : countOf(affected.length, 'process', 'processes');
      return sentence(reason, where);
    });
  return [
    ...explain(
      ({ process }) => (process.probeFailures.length > 0 ? ['failure'] : []),
      (_, where) => `Not all calls of ${where} were observed.`,
    ),
    ...explain(
      ({ unlisted }) => unlisted,
      (what, where) => `On ${where}, some ${what} are not listed: a limit of the recording was reached.`,
    ),
    ...explain(
      ({ damage }) => damage,
      (fault, where) =>
        `The record of ${where} is damaged: ${fault}. What could be read is shown; for the rest, copy the ` +
        'recording again or run the job again.',
    ),
  ];
}

function ranksOf(processes: readonly Process[]): number[] {
  return processes.map(({ rank }) => rank);
}

import type { JobDescription, JobPhase, JobSnapshot, Process } from './job';
import { type Cluster, explainCluster, ONE_MACHINE } from './nodes';
import { nameRanks } from './rank-set';
import { countOf } from './wording';

/** A process as read, before it is set among the others. */
export interface ProcessRecord {
  readonly process: Process;
  readonly startTime: number;
  /** Tells launches apart, where the launcher names them. */
  readonly launch: string;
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
  const processes = worlds.flatMap((members, world) =>
    members
      .sort((a, b) => a.rank - b.rank)
      // In a job that succeeded, a process that skipped its exit handlers did so by choice.
      .map((process): Process => ({
        ...process,
        world,
        ...(succeeded && !process.silent && { state: 'exited' }),
      })),
  );
  const gaps = [
    ...explainGenerated(description),
    ...explainEnd(description, phase, processes),
    ...(phase === 'running' ? [] : worlds.flatMap(explainMissingRanks)),
    ...explainCluster(cluster, processes),
    ...explainRecords(records),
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

/** In order of starting, a rank joins the newest world of its launch and size, unless that has it already. */
function groupIntoWorlds(records: readonly ProcessRecord[]): Process[][] {
  const worlds: Map<number, Process>[] = [];
  const newest = new Map<string, Map<number, Process>>();
  const withoutMpi: Process[][] = [];
  for (const { process, launch } of records.toSorted((a, b) => a.startTime - b.startTime)) {
    if (!process.mpi) {
      withoutMpi.push([process]);
      continue;
    }
    const key = `${process.mpi.worldSize} ${launch}`;
    let world = newest.get(key);
    if (!world || world.has(process.rank)) {
      world = new Map();
      newest.set(key, world);
      worlds.push(world);
    }
    world.set(process.rank, process);
  }
  return [...worlds.map((world) => [...world.values()]), ...withoutMpi];
}

export function explainGenerated({ generatedFrom }: JobDescription): string[] {
  if (generatedFrom === undefined) return [];
  return [
    `This recording is generated: no such job ran. It repeats the records of ${countOf(generatedFrom, 'real rank')}.`,
  ];
}

function explainEnd({ end }: JobDescription, phase: JobPhase, processes: readonly Process[]): string[] {
  if (phase === 'abandoned')
    return ['The end of the job was not recorded: RankScope itself was ended first.'];
  if (end?.reason === 'stopped') return ['The job was stopped before its end.'];
  if (end?.reason === 'timeout') return ['The job was stopped at its time limit.'];
  const aborted = (process: Process): boolean =>
    process.currentCalls.some(({ site }) => site.call === 'MPI_Abort');
  const failed = processes.filter((process) => process.state === 'killed' || aborted(process));
  return failed.length > 0 ? [`The program did not reach its end on ${nameRanks(ranksOf(failed))}.`] : [];
}

function explainMissingRanks(world: readonly Process[]): string[] {
  const size = world[0]?.mpi?.worldSize ?? 1;
  if (world.length >= size) return [];
  return [
    `Only ${nameRanks(ranksOf(world))} of ${size} left a record. The others ran without the probe, ` +
      'never reached MPI_Init, or ran on a node that could not reach RankScope.',
  ];
}

function explainRecords(records: readonly ProcessRecord[]): string[] {
  const explain = (
    reasonsOf: (record: ProcessRecord) => readonly string[],
    sentence: (reason: string, where: string) => string,
  ): string[] =>
    [...new Set(records.flatMap(reasonsOf))].map((reason) => {
      const affected = records.filter((record) => reasonsOf(record).includes(reason));
      const where = affected.every(({ identified }) => identified)
        ? nameRanks(affected.map(({ process }) => process.rank))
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

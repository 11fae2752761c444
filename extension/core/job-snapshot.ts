import { explainAttached } from './attached';
import { type Budget, explainUnrecorded } from './budget';
import { callOf } from './calls';
import type { JobDescription, JobPhase, JobSnapshot, Process } from './job';
import {
  explainKill,
  killOf,
  lostLauncher,
  outlivedCommand,
  terminatedFromOutside,
  wasCutShort,
  wasInterrupted,
} from './job-end';
import { aboutLaunches, type Launch, launchesOf, nameLaunches, nameProcesses } from './launches';
import { explainCluster } from './node-gaps';
import { type Cluster, ONE_MACHINE } from './nodes';
import { nameRanks } from './rank-set';
import { countOf } from './wording';
import { groupIntoWorlds, type Launched } from './worlds';

const EXIT_KILLED = 137;
const DISK_FULL =
  'The disk that holds the recording was full when the job ended, so records may be missing. Free some space, ' +
  'or record to another disk.';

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
  budget: Budget | null = null,
): JobSnapshot {
  const phase: JobPhase =
    (description.end ?? description.attached) ? 'ended' : running ? 'running' : 'abandoned';
  const { end } = description;
  const succeeded = end?.reason === 'exited' && end.exitCode === 0;
  const orphans = new Set(end?.orphans);
  // Hydra may also leave before its daemon when a rank has failed, but then not with this code.
  const daemons = new Map(
    end?.exitCode === EXIT_KILLED ? records.map(({ process, server }) => [process.id, server]) : [],
  );
  const outliving = new Set(
    records.flatMap(({ process, startTime }) =>
      outlivedCommand(description, process, startTime) ? process.id : [],
    ),
  );
  const worlds = groupIntoWorlds(records.filter(({ identified }) => identified));
  const mpiLaunches = worlds.filter((world) => world.processes[0]?.mpi).length;
  const processes = worlds.flatMap(({ processes: members }, world) => {
    const oneOfSeveral = (members[0]?.mpi ? mpiLaunches : worlds.length) > 1;
    // In a job that succeeded, a process that skipped its exit handlers did so by choice. But a script may
    // succeed although one of its launches was killed.
    const endedWell =
      succeeded &&
      !members.some((one) => wasCutShort(one) || wasInterrupted(description, one)) &&
      !(mpiLaunches > 1 && members.some(diedInCall));
    const launcherLost = lostLauncher(members, orphans, ({ id }) => daemons.get(id) ?? 0);
    return members.map((process): Process => ({
      ...process,
      world,
      ...(oneOfSeveral && { oneOfSeveral }),
      ...(launcherLost && { launcherLost }),
      ...(wasInterrupted(description, process) && { interrupted: true }),
      ...(endedWell &&
        !process.silent &&
        !process.stopped &&
        !outliving.has(process.id) && { state: 'exited' }),
    }));
  });
  const launches = [...launchesOf(processes).values()];
  const isolated = launches.filter(([{ world }]) => worlds[world]?.isolated);
  const placed = launches.filter(([{ world }]) => !worlds[world]?.isolated);
  const gaps = [
    ...explainGenerated(description),
    ...explainAttached(description),
    ...explainDamage(description),
    ...explainStopped(processes),
    ...explainEnd(
      description,
      phase,
      processes.filter(({ stopped }) => !stopped),
    ),
    ...explainOutliving(processes.filter(({ id }) => outliving.has(id))),
    ...(end?.diskFull ? [DISK_FULL] : []),
    ...explainUnrecorded(budget),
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
    budget,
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

function explainDamage({ damage, end }: JobDescription): string[] {
  if (damage === undefined) return [];
  const lost = end ? 'some of what it says of the command' : 'the command and how it ended';
  return [`recording.json is damaged (${damage}), so ${lost} may be lost. The ranks' own records are shown.`];
}

function explainOutliving(processes: readonly Process[]): string[] {
  if (processes.length === 0) return [];
  return [
    `The command ended before ${nameProcesses(processes)} did, and RankScope followed the job no further. ` +
      'End the script with "wait".',
  ];
}

function explainEnd(description: JobDescription, phase: JobPhase, processes: readonly Process[]): string[] {
  const { end, damage } = description;
  if (phase === 'abandoned' && damage === undefined) {
    return [
      'The end of the job was not recorded: RankScope itself was ended first, as by a kill from outside or a ' +
        "batch system's time limit.",
    ];
  }
  const kill = killOf(description, processes);
  if (kill) return [explainKill(kill)];
  if (end?.reason === 'stopped') return ['The job was stopped before its end.'];
  if (end?.reason === 'timeout') return ['The job was stopped at its time limit.'];
  const orphaned = processes.filter(({ launcherLost }) => launcherLost);
  if (orphaned.length > 0) {
    return [`The launcher was killed from outside, or failed, and that ended ${nameProcesses(orphaned)}.`];
  }
  const terminated = terminatedFromOutside(processes);
  if (terminated.length > 0) {
    return [`SIGTERM from outside ended ${nameProcesses(terminated)}, and with that the launch.`];
  }
  const aborted = (process: Process): boolean =>
    process.currentCalls.some(({ site }) => callOf(site).family === 'abort');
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
      ({ process }) => process.metadata.about('mpi.unseen.call').map(({ name }) => String(name)),
      (call, where) => `RankScope does not know ${call}, so its calls on ${where} are not counted.`,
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

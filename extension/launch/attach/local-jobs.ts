import { groupBy } from '../../core/collections';
import { UserError } from '../../core/user-error';
import { baseName, countOf } from '../../core/wording';
import { otherOwner } from '../../recording/stack-samples/refusal';
import { userEnvironment } from '../environment';
import { jobName } from '../launch-line';
import { placeOfProcess } from './launcher-route';
import type { ListedProcess, ProcessList } from './process-list';
import { findRanks, type FoundRank, isLauncher, isSrun, keyOfPid, keyOfStep, keysOfLauncher } from './ranks';
import { type SlurmStep, stepsBySrun } from './slurm';

const MAX_JOBS_NAMED = 8;

/** A running job, as far as this machine's processes show it. */
export interface LocalJob {
  /** Its launcher, or one of its ranks if the launcher runs elsewhere. */
  readonly process: ListedProcess;
  readonly name: string;
  readonly launcherKeys: ReadonlySet<string>;
  /** Those on this machine, of all its worlds. */
  readonly ranks: readonly FoundRank[];
  /** If `process` is an srun. */
  readonly step?: SlurmStep;
}

export function isOwn({ owner }: ListedProcess): boolean {
  return owner === process.geteuid?.();
}

function mayTrace(listed: ListedProcess): boolean {
  return isOwn(listed) || process.geteuid?.() === 0;
}

/** The jobs that this user may attach to, newest first. */
export async function findLocalJobs(list: ProcessList): Promise<LocalJob[]> {
  const ranks = findRanks(list);
  // srun forks a second srun, and an mpirun may start its daemons through one.
  const launchers = list.processes.filter((one) => {
    const parent = list.get(one.parent);
    return isLauncher(one) && mayTrace(one) && !(parent && isLauncher(parent));
  });
  const steps = await stepsOf(launchers.filter(isSrun), list);
  const launched = launchers.map((launcher): LocalJob => {
    const step = steps.get(launcher.pid);
    const keys = new Set(isSrun(launcher) ? [keyOfStep(step?.id ?? '')] : keysOfLauncher(launcher, list));
    const own = ranks.filter(({ launcherKeys }) => launcherKeys.some((key) => keys.has(key)));
    const launcherKeys = new Set([...keys, ...own.flatMap((rank) => rank.launcherKeys)]);
    return {
      process: launcher,
      name: jobName(own[0]?.process.command ?? launcher.command),
      launcherKeys,
      ranks: own,
      step,
    };
  });
  const claimed = new Set(launched.flatMap((job) => job.ranks));
  const rest = groupBy(
    ranks.filter((rank) => !claimed.has(rank)),
    ({ launcherKeys }) => launcherKeys[0],
  );
  return [...launched, ...[...rest.values()].map(jobOfRanks)].sort(
    (a, b) => b.process.startTicks - a.process.startTicks,
  );
}

/** The job whose launcher or rank this is, or the only one that it has started. */
export async function localJobOf(pid: number, list: ProcessList): Promise<LocalJob> {
  const given = list.get(pid);
  if (!given) {
    throw new UserError(
      `No process has the pid ${pid} on ${list.host}.`,
      "Give the pid of the job's launcher or of a rank, on the machine where that runs.",
    );
  }
  if (!mayTrace(given)) throw otherOwner(given.owner);
  const jobs = await findLocalJobs(list);
  const having = (processes: readonly ListedProcess[]): LocalJob[] => {
    const wanted = new Set(processes);
    return jobs.filter(
      (job) => wanted.has(job.process) || job.ranks.some((rank) => wanted.has(rank.process)),
    );
  };
  const below = having(list.descendantsOf(given));
  // The shell of "srun --pty" is a task too, and what the user has started from it is the job that is meant.
  const inner = isLauncher(given) || given.hasMpi ? [] : below.filter((job) => isLauncher(job.process));
  const found = [inner, having([given]), below].find((some) => some.length > 0) ?? [];
  if (found.length > 1) {
    const names = found.slice(0, MAX_JOBS_NAMED).map((job) => `${job.process.pid} (${job.name})`);
    throw new UserError(
      `Process ${pid} has started ${countOf(found.length, 'job')}.`,
      `Give the pid of one: ${names.join(', ')}.`,
    );
  }
  const [job = list.ancestorsOf(given).flatMap((ancestor) => having([ancestor]))[0]] = found;
  if (job) return job;
  if (given.hasMpi) {
    const launcherKeys = [keyOfPid(list.host, pid)];
    return jobOfRanks([{ host: list.host, process: given, rank: 0, size: 1, launcherKeys, world: '' }]);
  }
  throw new UserError(
    `Process ${pid} (${baseName(given.command[0] ?? '')}) is neither a launcher nor a rank of an MPI job.`,
    'Give the pid of mpirun, mpiexec or srun, or of any rank.',
  );
}

function jobOfRanks(ranks: readonly [FoundRank, ...FoundRank[]]): LocalJob {
  const { process, launcherKeys } = ranks.reduce((lowest, rank) => (rank.rank < lowest.rank ? rank : lowest));
  return { process, name: jobName(process.command), launcherKeys: new Set(launcherKeys), ranks };
}

/** Slurm's programs are run as each job finds them, but never from another user's environment. */
async function stepsOf(
  sruns: readonly ListedProcess[],
  { host }: ProcessList,
): Promise<Map<number, SlurmStep>> {
  const places = await Promise.all(
    sruns.map(async (srun) =>
      isOwn(srun) ? placeOfProcess(srun) : { cwd: '/', environment: userEnvironment() },
    ),
  );
  // An srun that has ended since it was listed has no environment.
  const setUps = groupBy(
    places.filter(({ environment }) => Object.keys(environment).length > 0),
    ({ environment: { PATH, SLURM_CONF, SLURM_CLUSTERS } }) =>
      JSON.stringify([PATH, SLURM_CONF, SLURM_CLUSTERS]),
  );
  const steps = await Promise.all([...setUps.values()].map(([place]) => stepsBySrun(host, place)));
  return new Map(steps.flatMap((some) => [...some]));
}

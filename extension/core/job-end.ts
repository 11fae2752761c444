import { hasCalled } from './calls';
import type { JobDescription, JobSnapshot, OutsideKill, Process } from './job';
import { launchesOf } from './launches';
import { countOf } from './wording';

const KEYS = new Map([
  ['SIGINT', 'Ctrl+C'],
  ['SIGQUIT', 'Ctrl+\\'],
]);
/** `rankscope run` hears of a key only after the ranks have. */
const KEY_SLACK_MILLISECONDS = 500;
const USUAL_SENDERS = new Map([
  ['SIGKILL', ', as by a user, a batch system, or the kernel when memory runs out'],
  ['SIGTERM', ', as by a user or a batch system'],
  ['SIGHUP', ', as when its terminal is closed'],
  ['SIGXCPU', ', at its limit on processor time'],
]);

/** `interrupted by Ctrl+C`, `killed from outside by SIGTERM`. */
export function nameKill({ signal, key }: OutsideKill): string {
  return key ? `interrupted by ${KEYS.get(signal) ?? signal}` : `killed from outside by ${signal}`;
}

export function explainKill(kill: OutsideKill): string {
  return `The job was ${nameKill(kill)}${USUAL_SENDERS.get(kill.signal) ?? ''}.`;
}

/** The kill that ended the job. A Ctrl+C after which the program finished normally does not count. */
export function killOf({ end }: JobDescription, processes: readonly Process[]): OutsideKill | undefined {
  const finished =
    end?.killed?.key && end.exitCode === 0 && !processes.some(({ state }) => state === 'killed');
  return finished ? undefined : end?.killed;
}

/** Whether the process was killed, or exited with a code, after a key such as Ctrl+C. */
export function wasInterrupted({ end, startedAt }: JobDescription, process: Process): boolean {
  const { state, exitCode, crash, until, currentCalls } = process;
  if (!end?.killed?.key || !(state === 'killed' || (state === 'exited' && exitCode))) return false;
  // Of one that was killed in its own code, only the time of its last call is known.
  if (state === 'killed' && !crash && currentCalls.length === 0) return true;
  const endedAt = crash ? crash.unixMicroseconds / 1000 : Date.parse(startedAt) + 1000 * until;
  return endedAt >= Date.parse(end.killed.at) - KEY_SLACK_MILLISECONDS;
}

/** Whether the process died before it finalized MPI. In a job of several ranks that is never intended. */
export function wasCutShort(process: Process): boolean {
  if (process.state !== 'killed' || (process.mpi?.worldSize ?? 1) === 1) return false;
  return !hasCalled(process, 'finalize') && !hasCalled(process, 'session-finalize');
}

/**
 * Whether the launcher of a world died before any of its ranks. A living launcher reaps a rank that fails, so
 * the supervisor inherits every rank, or its daemon, only if the launcher died first.
 */
export function lostLauncher(
  world: readonly Process[],
  orphans: ReadonlySet<number>,
  daemonOf: (process: Process) => number,
): boolean {
  const isOrphan = (process: Process): boolean => orphans.has(process.pid) || orphans.has(daemonOf(process));
  return world.every((process) => isOrphan(process) && !failedByItself(process)) && world.some(wasCutShort);
}

/**
 * The ranks that a SIGTERM from outside ended, which RankScope does not get if it is sent to the launcher alone.
 * Other launchers than Hydra also send it themselves, to the ranks that outlive a failed one.
 */
export function terminatedFromOutside(processes: readonly Process[]): Process[] {
  return [...launchesOf(processes).values()].flatMap((launch) => {
    const ended = launch.filter(({ terminated }) => terminated);
    const isOutside = ended.length === launch.length || launch[0].mpi?.launchId.startsWith('hydra ');
    return isOutside && !launch.some(({ crash, stopped }) => crash !== null || stopped) ? ended : [];
  });
}

/** Open MPI 4 aborts a rank that has lost its launcher from a thread of its own, which is in no call. */
function failedByItself({ crash, currentCalls }: Process): boolean {
  if (crash?.cause !== 'mpi-error') return crash !== null;
  return (
    currentCalls.some(({ threadId }) => threadId === crash.threadId) ||
    crash.stack.some(({ library }) => !library)
  );
}

/** Whether a process that started that many seconds into the job still ran, or only began, after the command. */
export function outlivedCommand(
  { end, startedAt }: JobDescription,
  { pid }: Process,
  startTime: number,
): boolean {
  if (!end?.outlivedBy) return false;
  return end.outlivedBy.includes(pid) || Date.parse(startedAt) + 1000 * startTime >= Date.parse(end.endedAt);
}

/** The closing sentence for a job that failed and has no finding. */
export function describeFailure({ description, phase, processes }: JobSnapshot): string | undefined {
  const { end } = description;
  const kill = killOf(description, processes);
  if (kill) return `The job was ${nameKill(kill)}. Nothing was found up to then.`;
  if (phase === 'abandoned') return 'How the job ended is not known. Nothing was found in what was recorded.';
  if (end?.reason === 'timeout') return 'The job did not end within its time limit, and no check found why.';
  if (end?.reason !== 'exited') return undefined;
  if (processes.some(({ launcherLost }) => launcherLost)) {
    return 'The launcher was killed before its ranks had finished. Nothing was found up to then.';
  }
  if (terminatedFromOutside(processes).length > 0) {
    return 'The ranks were killed from outside by SIGTERM. Nothing was found up to then.';
  }
  const unexplained = 'and no check found why. Its own output may say.';
  if (end.exitCode !== 0) return `The job failed with exit code ${end.exitCode}, ${unexplained}`;
  // A script may go on after a launch has failed.
  const failed = processes.filter(({ state, exitCode }) => state === 'killed' || exitCode);
  return failed.length > 0
    ? `${countOf(failed.length, 'rank')} of the job failed, ${unexplained}`
    : undefined;
}

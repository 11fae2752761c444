import { describeEvictions } from '../../../core/budget';
import type { Peer } from '../../../core/call-site';
import type { CheckResult } from '../../../core/checks/check';
import type { Verdict } from '../../../core/checks/verdict';
import type { RankStatus } from '../../../core/debugging';
import { usesDeviceMemory } from '../../../core/device-sites';
import type {
  CurrentCall,
  JobDescription,
  JobPhase,
  JobSnapshot,
  PendingRequest,
  Process,
} from '../../../core/job';
import { describeFailure, killOf, nameKill } from '../../../core/job-end';
import { describeOutages } from '../../../core/node-gaps';
import { formatRanks } from '../../../core/rank-set';
import { describeCutPaths } from '../../../core/sites';
import { countOf, formatCount, formatLocation } from '../../../core/wording';
import { formatCommand } from '../../../launch/shell-line';
import { ACTIVITIES, type Activity } from '../protocol';

/** The command, with the paths below its working folder made relative. For reading, not for running. */
export function showCommand({ command, cwd }: Pick<JobDescription, 'command' | 'cwd'>): string {
  return formatCommand(
    command.map((word) => (word.startsWith(`${cwd}/`) ? `.${word.slice(cwd.length)}` : word)),
  );
}

export function activityOf({ state, exitCode, interrupted }: Process, debugged?: RankStatus): Activity {
  if (debugged?.state === 'stopped') return debugged.cause?.isFault ? 'faulted' : 'stopped';
  if (interrupted) return 'interrupted';
  return state === 'exited' && exitCode ? 'failed' : state;
}

/** `in MPI_Recv`, `killed in MPI_Send`, `exit code 3`, `at solver.c:9`. */
export function statusOf(process: Process, debugged?: RankStatus): string {
  const activity = activityOf(process, debugged);
  const [current] = process.currentCalls;
  if (debugged?.location)
    return `${debugged.cause?.signal ?? ''} at ${formatLocation(debugged.location)}`.trim();
  if (debugged?.waiting) return `waits for ${formatRanks(debugged.waiting.ranks)}`;
  if (activity === 'failed') return `exit code ${process.exitCode ?? 0}`;
  if (activity === 'unknown') return process.silent ? 'node is silent' : 'not recording';
  if ((activity === 'killed' || activity === 'interrupted') && current)
    return `${activity} in ${current.site.call}`;
  if (activity === 'in-call' && current) return `${current.polling ? 'polling' : 'in'} ${current.site.call}`;
  return ACTIVITIES[activity].label;
}

export function namePeer(peer: Peer): string {
  if (peer === null) return 'no single peer';
  return peer === 'any' ? 'any rank' : `rank ${peer}`;
}

/** `rank 1, tag 7, MPI_COMM_WORLD`, leaving out what is not known. */
export function detailOf(call: CurrentCall | PendingRequest): string {
  const { peer, tag, communicator } = call;
  const role = 'sequence' in call && call.sequence ? 'root ' : '';
  const group = communicator && (communicator.name || `a communicator of ${communicator.members.length}`);
  const parts = [
    peer !== null && role + namePeer(peer),
    tag !== null && (tag < 0 ? 'any tag' : `tag ${tag}`),
    group,
  ];
  return parts.filter(Boolean).join(', ');
}

/** MPICH's launcher exits 0 after Ctrl+C, so only the ranks can show that a job finished in spite of it. */
export function outcomeOf(
  description: JobDescription,
  phase: JobPhase,
  processes?: readonly Process[],
): string {
  const { end, attached } = description;
  if (attached) return 'stacks only';
  if (phase === 'running') return 'running';
  if (!end) return 'end unknown';
  const kill = processes ? killOf(description, processes) : end.killed;
  if (kill) return nameKill(kill);
  if (end.reason !== 'exited') return end.reason === 'stopped' ? 'stopped' : 'timed out';
  return end.exitCode === 0 ? 'finished' : `failed with exit code ${end.exitCode}`;
}

export function isObserved({ processes }: JobSnapshot): boolean {
  return processes.some(({ sites }) => sites.length > 0);
}

/** The outcome, which must not read as a success when the job was not seen. */
export function summaryOf(snapshot: JobSnapshot): string {
  const outcome = outcomeOf(snapshot.description, snapshot.phase, snapshot.processes);
  return snapshot.phase === 'running' || snapshot.description.attached || isObserved(snapshot)
    ? outcome
    : `${outcome}, not observed`;
}

export function countFindings(analysis: CheckResult | null): { errors: number; warnings: number } {
  const count = (wanted: string): number =>
    analysis?.findings.filter(({ severity }) => severity === wanted).length ?? 0;
  return { errors: count('error'), warnings: count('warning') };
}

/** `1 suppressed`, without which a run would look clean. */
export function countSuppressed(analysis: Verdict | null): string | false {
  return !!analysis?.suppressed.length && `${formatCount(analysis.suppressed.length)} suppressed`;
}

/** What may be said of a job that has no finding; null if it has some. */
export function verdictOf(
  snapshot: JobSnapshot,
  analysis: (CheckResult & Partial<Pick<Verdict, 'suppressed'>>) | null,
  settled: boolean,
): string | null {
  if (analysis?.findings.length) return null;
  if (!isObserved(snapshot)) return 'No MPI or OpenCL call has been observed, so nothing is checked.';
  const none = analysis?.suppressed?.length ? 'No other findings' : 'No findings';
  if (snapshot.phase === 'running') return `${none} so far.`;
  if (!analysis || !settled) return 'Checking…';
  const failure = describeFailure(snapshot);
  if (failure) return failure;
  const whole = snapshot.complete && snapshot.dropped + snapshot.cut + analysis.unchecked.length === 0;
  return whole ? `${none}.` : `${none} in what was recorded and checked.`;
}

export function limitsOf(job: JobSnapshot, analysis: CheckResult | null): string[] {
  const { dropped, cut, cluster } = job;
  const limits = [
    dropped > 0 &&
      `Counted but not kept: ${countOf(dropped, 'call')}. Sampling leaves the totals exact; "full" capture keeps every call.`,
    cut > 0 &&
      (usesDeviceMemory(job.processes)
        ? `Kept only in part, or left in device memory: ${countOf(cut, 'buffer')}.`
        : `Kept only in part: ${countOf(cut, 'buffer')}. Watch a call site to keep its buffers whole.`),
  ];
  return [
    ...limits.filter((limit) => limit !== false),
    ...describeEvictions(job),
    ...describeCutPaths(job),
    ...describeOutages(cluster),
    ...(analysis?.unchecked ?? []),
  ];
}

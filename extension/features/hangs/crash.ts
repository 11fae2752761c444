import { describeCall } from '../../core/activity';
import { callOf, hasCalled } from '../../core/calls';
import type { Crash } from '../../core/crash';
import type { Finding } from '../../core/finding';
import { type JobEnd, type JobSnapshot, type Process, hasEnded } from '../../core/job';
import { terminatedFromOutside } from '../../core/job-end';
import { nameRanks } from '../../core/rank-set';
import { distinctLocations } from '../../core/source';
import { describeFrame, frameKey, type StackFrame, stacksOf } from '../../core/stack';
import { placeOf } from '../../core/wording';
import { findCommunicatorLeak } from './communicator-leak';
import { describeException, isInterruption, withStrandedRanks } from './exception';
import { worldsOf } from './world';

const SIGNALS = new Map([
  [4, 'SIGILL (illegal instruction)'],
  [6, 'SIGABRT (abort)'],
  [7, 'SIGBUS (bus error)'],
  [8, 'SIGFPE (arithmetic error)'],
  [11, 'SIGSEGV (invalid memory access)'],
]);
/** Launchers exit with the signal that killed a rank, some with 128 added. */
const FATAL_SIGNALS = new Set([...SIGNALS.keys(), 9]);
/** The probe keeps 64 frames, so a stack this deep has probably been cut. */
const DEEP_STACK = 60;
/** A rank may react to a signal sent to the whole job this long before RankScope notices the signal. */
const NOTICE_MILLISECONDS = 1000;

/** At most one finding for each world. */
export function findCrashes({ processes, description: { end } }: JobSnapshot): Finding[] {
  return worldsOf(processes).flatMap((world) => {
    if (world[0].launcherLost) return [];
    const failed = world
      .flatMap((process) =>
        process.crash && hasFailed(process, process.crash) ? [{ process, ...process.crash }] : [],
      )
      .sort((a, b) => a.unixMicroseconds - b.unixMicroseconds);
    const [first] = failed;
    if (!first) {
      if (world.some(({ stopped }) => stopped) || terminatedFromOutside(world).length > 0) return [];
      const explained = end?.reason !== 'exited' || end.killed !== undefined;
      return !explained && FATAL_SIGNALS.has(end.exitCode % 128) ? explainKill(world) : [];
    }
    if (followsFromKill(first, end) || isInterruption(first)) return [];
    const alike = failed.filter((other) => signatureOf(other) === signatureOf(first));
    const ranks = alike.map(({ process }) => process.rank);
    const finding = describeCrash(first.process, first, ranks);
    return [first.exception ? withStrandedRanks(finding, world) : finding];
  });
}

function followsFromKill(crash: Crash, end: JobEnd | undefined): boolean {
  const time = crash.unixMicroseconds / 1000;
  const notice = crash.cause === 'signal' ? 0 : NOTICE_MILLISECONDS;
  return time >= Date.parse(end?.stoppedAt ?? '') || time >= Date.parse(end?.killed?.at ?? '') - notice;
}

function hasFailed(process: Process, { cause }: Crash): boolean {
  // A nonzero exit code is a crash only if it comes before MPI_Finalize, which brings the other ranks down.
  const leftEarly = (process.mpi?.worldSize ?? 1) > 1 && !hasCalled(process, 'finalize');
  return cause === 'exception' || (hasEnded(process) && (cause !== 'exit' || leftEarly));
}

function signatureOf({ cause, code, stack, exception }: Crash): string {
  const frame = ownFrame(stack);
  return JSON.stringify([cause, cause === 'mpi-error' || code, exception?.type, frame && frameKey(frame)]);
}

function ownFrame(stack: readonly StackFrame[]): StackFrame | undefined {
  const own = stack.filter(({ library }) => !library);
  return own.find(({ location }) => location) ?? own[0];
}

function describeCrash(process: Process, crash: Crash, ranks: readonly number[]): Finding {
  const call = process.currentCalls.find(({ threadId }) => threadId === crash.threadId)?.site;
  const cameLater = crash.exception ?? (call && callOf(call).family === 'abort' && crash.cause === 'signal');
  const inside = cameLater ? undefined : call;
  const frame = ownFrame(crash.stack);
  const place = frame ? describeFrame(frame) : inside && placeOf(inside);
  const at = place ? ` at ${place}` : '';
  const within = inside ? ` inside ${inside.call}` : '';
  const signal = SIGNALS.get(crash.code) ?? `signal ${crash.code}`;
  const what = {
    signal: `crashed with ${signal}${within}${at}.${isOverflow(crash) ? ' Its stack has probably overflowed.' : ''}`,
    abort: `called MPI_Abort with code ${crash.code}${at}.`,
    'mpi-error': `was aborted by MPI on an error${within}${at}. The library's own message is in the job's output.`,
    exit: `exited with code ${crash.code}${within}${at}, before MPI_Finalize.`,
    exception: describeException(crash, at),
  }[crash.cause];
  const others = ranks.filter((rank) => rank !== process.rank);
  const also = others.length > 0 ? ` The same then happened on ${nameRanks(others)}.` : '';
  const leak = findCommunicatorLeak(process);
  const isCut = crash.stack.length >= DEEP_STACK && crash.stack.at(-1)?.caller !== 'main';
  const locations = [...crash.stack.filter(({ library }) => !library), inside, leak?.site].flatMap(
    (at) => at?.location ?? [],
  );
  return {
    kind: 'crash',
    severity: 'error',
    ranks: ranks.toSorted((a, b) => a - b),
    message: `Rank ${process.rank} ${what}${also}${leak ? ` ${leak.sentence}` : ''}`,
    locations: distinctLocations(locations),
    stacks:
      crash.stack.length > 0
        ? [{ ranks: [process.rank], frames: crash.stack, ...(isCut && { cut: true }) }]
        : [],
    details: describeLastCalls(process),
    ...(inside &&
      callOf(inside).library === 'mpi' &&
      callOf(inside).family !== 'abort' && { insideMpi: true }),
  };
}

function isOverflow({ code, stack }: Crash): boolean {
  return (
    code === 11 && stack.length >= DEEP_STACK && new Set(stack.map(describeFrame)).size < stack.length / 4
  );
}

/** Without a crash record from the probe, the only clue to which rank died first is where each one was. */
function explainKill(world: readonly Process[]): Finding[] {
  // A rank that exits without MPI_Finalize is reported as misuse, and explains why the others were killed.
  if (world.some((process) => process.state === 'exited' && !hasCalled(process, 'finalize'))) return [];
  const killed = world.filter(({ state }) => state === 'killed');
  const outsideMpi = killed.filter(({ currentCalls }) => currentCalls.length === 0);
  const suspects = outsideMpi.length > 0 ? outsideMpi : killed;
  const [first] = suspects;
  if (!first) return [];
  const ranks = suspects.map(({ rank }) => rank);
  const last = first.lastCalls().at(-1)?.site;
  const where = last
    ? `, ${first.currentCalls.length > 0 ? 'in' : 'after'} ${last.call} (${placeOf(last)})`
    : '';
  const who =
    ranks.length === 1
      ? `Rank ${first.rank} ended abruptly${where}${killed.length > 1 ? ', while the others were inside MPI' : ''}.`
      : `The job ended abruptly, and which of ${nameRanks(ranks)} went first is not known.`;
  const message =
    `${who} No fault was seen. The usual causes are a lack of memory, a kill from outside, and a ` +
    'signal handler that the program set late.';
  const locations = ranks.length === 1 && last?.location ? [last.location] : [];
  const stacks = stacksOf(ranks.length === 1 ? [{ rank: first.rank, site: last }] : []);
  return [
    {
      kind: 'crash',
      severity: 'error',
      ranks,
      message,
      locations,
      stacks,
      details: describeLastCalls(first),
    },
  ];
}

function describeLastCalls({ rank, lastCalls }: Process): string[] {
  const lines = lastCalls().map((call) => {
    const outcome =
      call.result === null ? ', never returned' : call.result ? `, returned ${call.result}` : '';
    return `  ${describeCall(call)}${outcome}`;
  });
  return lines.length > 0 ? [`Last calls of rank ${rank}, oldest first:`, ...lines] : [];
}

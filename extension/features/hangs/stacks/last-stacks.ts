import type { CallSite } from '../../../core/call-site';
import { groupBy, memoized } from '../../../core/collections';
import type { DebuggedStacks } from '../../../core/debugging';
import { hasEnded, type Process } from '../../../core/job';
import { type NamedProcess, titleOfProcesses } from '../../../core/launches';
import type { Recording } from '../../../core/recording';
import type { StackFrame } from '../../../core/stack';
import type { ProcessStacks, StackSample, ThreadStack } from '../../../core/stack-sample';

/** A stored stack is preferred to that of a rank's end, since it has all threads, unless it is older by this much. */
const SAME_MOMENT_MILLISECONDS = 10_000;
const KILLED = 'Killed outside MPI before the stack could be read.';
const DAMAGED = "Part of the recording's stacks.jsonl is damaged, so some stacks are missing or older.";

export interface JobStacks {
  readonly stacks: readonly ProcessStacks[];
  /** Whose stacks are missing and why, in sentences. */
  readonly problems: readonly string[];
  /** All that are stored, oldest first. */
  readonly samples: readonly StackSample[];
}

/** For each process its last stored stacks, or else where a signal or an abort ended it, or the call that it died in. */
export async function lastStacks(recording: Recording): Promise<JobStacks> {
  const { samples, damaged } = await recording.storedStacks();
  const { processes, description } = recording.snapshot;
  const last = new Map<string, ProcessStacks & { readonly time: number }>();
  for (const { stacks, unixMilliseconds: time } of samples) {
    for (const one of stacks) {
      const earlier = last.get(keyOf(one.process));
      if (one.threads.length > 0 || !earlier?.threads.length) last.set(keyOf(one.process), { ...one, time });
    }
  }
  for (const process of processes) {
    const end = process.crash ?? process.terminated;
    const stored = last.get(keyOf(process));
    const time = (end?.unixMicroseconds ?? 0) / 1000;
    if (!end?.stack.length || (stored?.threads.length && time < stored.time + SAME_MOMENT_MILLISECONDS))
      continue;
    last.set(keyOf(process), {
      process,
      time,
      threads: [{ id: end.threadId, name: '', state: '', frames: end.stack, cut: false }],
    });
  }
  for (const process of processes.filter(({ state }) => state === 'killed')) {
    const { threads = [], failure = KILLED } = last.get(keyOf(process)) ?? {};
    if (threads.length > 0) continue;
    const inCalls = threadsInCalls(process);
    last.set(keyOf(process), {
      process,
      time: 0,
      threads: inCalls,
      failure: inCalls.length > 0 ? undefined : failure,
    });
  }
  const stacks = inOrder([...last.values()].filter(({ threads, failure }) => threads.length > 0 || failure));
  const problems = [
    ...(description.attached?.problems ?? []),
    ...describeFailures(stacks),
    ...(damaged ? [DAMAGED] : []),
  ];
  return { stacks, problems, samples };
}

/** As `lastStacks`, but those of living processes are read now, or taken from the debugger that holds them. */
export async function currentStacks(
  recording: Recording,
  debugged: readonly DebuggedStacks[] = [],
): Promise<JobStacks> {
  const living = recording.snapshot.processes.filter((process) => !hasEnded(process));
  const last = await lastStacks(recording);
  const held = fromDebugger(debugged, [...living, ...last.stacks.map(({ process }) => process)]);
  if (living.length + held.length === 0) return last;
  const heldKeys = new Set(held.map(({ process }) => keyOf(process)));
  const keys = new Set([...living.map(keyOf), ...heldKeys]);
  const free = living.filter((process) => !heldKeys.has(keyOf(process)));
  const read = (await recording.stacks(free)).map((one, index) => {
    const process = free[index];
    const threads = one.failure && process?.state === 'in-call' ? threadsInCalls(process) : [];
    return threads.length > 0
      ? { ...one, threads, failure: `Only the recorded call path is shown. ${one.failure}` }
      : one;
  });
  const stacks = inOrder([
    ...last.stacks.filter(({ process }) => !keys.has(keyOf(process))),
    ...read,
    ...held,
  ]);
  return { ...last, stacks, problems: describeFailures(stacks) };
}

/** A rank that has not called MPI yet is not among the `known`. */
function fromDebugger(debugged: readonly DebuggedStacks[], known: readonly NamedProcess[]): ProcessStacks[] {
  const byKey = new Map(known.toReversed().map((process) => [`${process.host} ${process.pid}`, process]));
  return debugged.map(({ host, pid, rank, threads }) => ({
    process: byKey.get(`${host} ${pid}`) ?? { host, pid, rank, world: 0, mpi: null },
    threads: threads.map(({ isMain, frames, cut }) => ({
      id: isMain ? pid : 0,
      name: '',
      state: '',
      frames,
      cut,
    })),
  }));
}

/** The probe has recorded how a thread came to its call, which needs neither ptrace nor a living process. */
function threadsInCalls({ currentCalls }: Process): ThreadStack[] {
  return currentCalls.map(({ threadId, site }) => ({
    ...{ id: threadId, name: '', state: '', cut: site.cut !== undefined },
    frames: framesOfCall(site),
  }));
}

const framesOfCall = memoized(({ call, stack }: CallSite): StackFrame[] => [
  { caller: call, location: null, address: null, library: true },
  ...stack,
]);

export function keyOf({ host, pid, rank }: NamedProcess): string {
  return `${host} ${pid} ${rank}`;
}

function inOrder(stacks: readonly ProcessStacks[]): ProcessStacks[] {
  return stacks.toSorted(({ process: a }, { process: b }) => a.world - b.world || a.rank - b.rank);
}

function describeFailures(stacks: readonly ProcessStacks[]): string[] {
  const failures = groupBy(
    stacks.filter(({ failure }) => failure),
    ({ failure }) => failure,
  );
  return [...failures].map(
    ([failure, alike]) => `${titleOfProcesses(alike.map(({ process }) => process))}: ${failure}`,
  );
}

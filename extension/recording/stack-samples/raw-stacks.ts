import * as v from 'valibot';
import { rawFrame } from '../metadata/schemas';
import { explainRefusal, isAnotherReader, REFUSAL } from './refusal';

// What native/addon/symbols/stack_walk.cpp writes.

export const THREAD_FIELDS = { id: v.number(), name: v.string(), state: v.string(), cut: v.boolean() };
const THREAD = v.object({ ...THREAD_FIELDS, frames: v.array(rawFrame) });
const SAMPLE = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(
    v.union([
      v.object({ threads: v.array(THREAD) }),
      v.object({ refusal: REFUSAL }),
      v.object({ failure: v.string() }),
    ]),
  ),
);

export const ENDED = 'The process has ended.';
export const LATE = 'The stack could not be read in time. The node may be overloaded.';
const WOKE = 'woke';
const FAILURES = new Map([
  ['ended', ENDED],
  ['late', LATE],
  [WOKE, 'The process woke while its stack was read. Try again.'],
]);

/** A process's stacks before their addresses are looked up. */
export interface RawStacks {
  readonly threads: readonly v.InferOutput<typeof THREAD>[];
  /** Why it has no threads, as a cause and its remedy. */
  readonly failure?: string;
  /** Another attempt in a moment may well succeed. */
  readonly passing?: boolean;
}

export function failed(failure: string): RawStacks {
  return { threads: [], failure };
}

/** One for each process that was asked for, in that order. */
export function parseSample(text: string): RawStacks[] {
  return v.parse(SAMPLE, text).map((one) => {
    if ('threads' in one) return one;
    if ('refusal' in one)
      return { ...failed(explainRefusal(one.refusal)), passing: isAnotherReader(one.refusal) };
    const failure = FAILURES.get(one.failure) ?? `The stack cannot be read (${one.failure}).`;
    return { ...failed(failure), passing: one.failure === WOKE };
  });
}

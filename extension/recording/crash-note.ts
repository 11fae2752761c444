import * as v from 'valibot';
import type { Crash } from '../core/crash';
import type { RawProcess } from './addon';
import { rawFrame } from './metadata/schemas';
import { describeStack } from './stacks';
import type { SymbolStore } from './symbols';

const NOTE = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    cause: v.picklist(['signal', 'abort', 'mpi-error', 'exit', 'exception']),
    code: v.number(),
    exception: v.optional(v.object({ type: v.string(), text: v.string(), cut: v.boolean() })),
    final: v.optional(v.boolean()),
    unixMicroseconds: v.number(),
    threadId: v.number(),
    calls: v.number(),
    frames: v.array(rawFrame),
  }),
);

/** Null if there was no crash, or if the program recovered from it and made more calls. */
export async function readCrash(
  raw: RawProcess,
  damage: Set<string>,
  symbols: SymbolStore,
): Promise<Crash | null> {
  if (raw.crash.length === 0 || (raw.exited && raw.exitCode === 0)) return null;
  const parsed = v.safeParse(NOTE, Buffer.from(raw.crash).toString());
  if (!parsed.success) {
    if (!raw.alive) damage.add('the note of a crash is malformed');
    return null;
  }
  const { calls, frames, final, ...note } = parsed.output;
  const thread = raw.threads.find(({ threadId }) => threadId === note.threadId);
  // The program's handler may end the job with one more call, and so may a program that embeds Python.
  const isLastCall = note.cause === 'exception' || (note.cause === 'signal' && thread?.currentCounter);
  if (!final && thread && thread.calls > calls + (isLastCall ? 1 : 0)) return null;
  const unixMicroseconds = note.unixMicroseconds + 1e6 * (raw.copy?.clockOffset ?? 0);
  return { ...note, unixMicroseconds, stack: await describeStack(frames, symbols) };
}

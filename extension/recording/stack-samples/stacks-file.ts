import { appendFile, readFile } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import { remember } from '../../core/collections';
import type { ProcessName } from '../ends-file';
import { rawFrame } from '../metadata/schemas';
import { type RawStacks, THREAD_FIELDS } from './raw-stacks';

const FILE = 'stacks.jsonl';
const LINE = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    unixMilliseconds: v.number(),
    frames: v.array(rawFrame),
    processes: v.array(
      v.object({
        host: v.string(),
        pid: v.number(),
        rank: v.number(),
        threads: v.array(v.object({ ...THREAD_FIELDS, frames: v.array(v.number()) })),
        failure: v.optional(v.string()),
        activity: v.optional(v.string()),
      }),
    ),
  }),
);

export interface RawSample {
  readonly unixMilliseconds: number;
  readonly processes: readonly (ProcessName & RawStacks & { readonly activity?: string })[];
}

/** Ranks share most frames, so a line lists each once and its threads have their indices. */
export async function appendSample(
  directory: string,
  { unixMilliseconds, processes }: RawSample,
): Promise<void> {
  const frames: unknown[] = [];
  const indices = new Map<string, number>();
  const indexOf = (frame: object): number =>
    remember(indices, JSON.stringify(frame), () => frames.push(frame) - 1);
  const stored = processes.map(({ host, pid, rank, threads, failure, activity }) => ({
    ...{ host, pid, rank, failure, activity },
    threads: threads.map((thread) => ({ ...thread, frames: thread.frames.map(indexOf) })),
  }));
  const line = JSON.stringify({ unixMilliseconds, frames, processes: stored });
  await appendFile(path.join(directory, FILE), `${line}\n`, { mode: 0o600 });
}

/** Oldest first. A line that is still being written is left out, and so is a damaged one. */
export async function readSamples(directory: string): Promise<{ samples: RawSample[]; damaged: boolean }> {
  const text = await readFile(path.join(directory, FILE), 'utf8').catch(() => '');
  const lines = text.split('\n').slice(0, -1);
  const samples = lines.flatMap((line): RawSample[] => {
    const { success, output } = v.safeParse(LINE, line);
    if (!success) return [];
    const processes = output.processes.map((process) => ({
      ...process,
      threads: process.threads.map((thread) => ({
        ...thread,
        frames: thread.frames.flatMap((index) => output.frames[index] ?? []),
      })),
    }));
    return [{ unixMilliseconds: output.unixMilliseconds, processes }];
  });
  return { samples, damaged: samples.length < lines.length };
}

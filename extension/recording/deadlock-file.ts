import { randomUUID } from 'node:crypto';
import { readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import type { Process } from '../core/job';
import { launchesOf } from '../core/launches';
import type { Deadlock } from '../core/waiting';
import { keyOfProcess } from './ends-file';
import { rankStack, sourceLocation } from './stack-schema';

const FILE = 'deadlocks.json';
/** It has the same form. */
export const STALLS_FILE = 'stalls.json';
const DEADLOCKS = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(
    v.object({
      world: v.number(),
      member: v.optional(v.string()),
      stuck: v.array(v.object({ rank: v.number(), progress: v.number() })),
      ranks: v.array(v.number()),
      message: v.string(),
      locations: v.array(sourceLocation),
      stacks: v.optional(v.array(rankStack)),
    }),
  ),
);

export async function readDeadlocks(
  directory: string,
  file = FILE,
): Promise<readonly Deadlock[] | undefined> {
  const text = await readFile(path.join(directory, file), 'utf8').catch(() => undefined);
  if (text === undefined) return undefined;
  const parsed = v.safeParse(DEADLOCKS, text);
  if (!parsed.success) throw new Error(`${file} is malformed`);
  return parsed.output;
}

export function withMembers(deadlocks: readonly Deadlock[], processes: readonly Process[]): Deadlock[] {
  return deadlocks.map((deadlock) => {
    const first = launchesOf(processes).get(deadlock.world)?.[0];
    return { member: first && keyOfProcess(first), ...deadlock };
  });
}

/** Updates each deadlock's world number, which changes when an earlier launch shows up late. */
export function renumbered(deadlocks: readonly Deadlock[], processes: readonly Process[]): Deadlock[] {
  if (deadlocks.length === 0) return [];
  const worlds = new Map(processes.map((process) => [keyOfProcess(process), process.world]));
  return deadlocks.map((deadlock) => ({
    ...deadlock,
    world: worlds.get(deadlock.member ?? '') ?? deadlock.world,
  }));
}

/** Where the folder cannot be written, the finding lasts only as long as this reader. */
export async function writeDeadlocks(
  directory: string,
  deadlocks: readonly Deadlock[],
  file = FILE,
): Promise<void> {
  const draft = path.join(directory, `${file}.${randomUUID()}`);
  await writeFile(draft, JSON.stringify(deadlocks), { mode: 0o600 })
    .then(() => rename(draft, path.join(directory, file)))
    .catch(() => undefined);
}

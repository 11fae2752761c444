import { randomUUID } from 'node:crypto';
import { readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import type { Deadlock } from '../model/waiting';

const FILE = 'deadlocks.json';
const DEADLOCKS = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(
    v.object({
      world: v.number(),
      stuck: v.array(v.object({ rank: v.number(), progress: v.number() })),
      ranks: v.array(v.number()),
      message: v.string(),
      locations: v.array(v.object({ file: v.string(), line: v.number() })),
    }),
  ),
);

export async function readDeadlocks(directory: string): Promise<readonly Deadlock[] | undefined> {
  const text = await readFile(path.join(directory, FILE), 'utf8').catch(() => undefined);
  if (text === undefined) return undefined;
  const parsed = v.safeParse(DEADLOCKS, text);
  if (!parsed.success) throw new Error(`${FILE} is malformed`);
  return parsed.output;
}

/** Where the folder cannot be written, the finding lasts only as long as this reader. */
export async function writeDeadlocks(directory: string, deadlocks: readonly Deadlock[]): Promise<void> {
  const draft = path.join(directory, `${FILE}.${randomUUID()}`);
  await writeFile(draft, JSON.stringify(deadlocks), { mode: 0o600 })
    .then(() => rename(draft, path.join(directory, FILE)))
    .catch(() => undefined);
}

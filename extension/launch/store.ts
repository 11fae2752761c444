import { randomBytes } from 'node:crypto';
import { constants, open, readdir, realpath, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import type { JobDescription } from '../core/job';
import { UserError } from '../core/user-error';
import { countOf } from '../core/wording';
import { JOB_LOCK_FILE, readManifest } from '../recording/manifest';
import { launchBinding } from './binding';
import { codeOf, isFile, isFolder } from './files';
import { removeEmptyFolder, removeOwnFiles } from './own-files';

/** How many recordings pruning leaves. */
export const DEFAULT_KEEP = 20;
export const SAVED_MARK = 'saved';

export interface StoredRecording {
  readonly directory: string;
  readonly description: JobDescription;
  readonly running: boolean;
  /** Exempt from pruning. */
  readonly saved: boolean;
}

/** Where the command line keeps recordings that were given no folder. */
export function defaultRecordingRoot(): string {
  const state = process.env.XDG_STATE_HOME ?? '';
  return path.join(path.isAbsolute(state) ? state : path.join(homedir(), '.local', 'state'), 'rankscope');
}

/** `ROOT/solver-20250131-174502-9f3a`, in UTC. */
export function newRecordingPath(root: string, name: string): string {
  const stem = name
    .replace(/[^\p{L}\p{N}_]+/gu, '-')
    .slice(0, 40)
    .replace(/^-|-$/g, '');
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return path.join(root, `${stem || 'job'}-${time}-${randomBytes(2).toString('hex')}`);
}

/** Newest first. Whatever else lies in `root`, a recording of a newer format included, is left out. */
export async function listRecordings(root: string): Promise<StoredRecording[]> {
  const entries = await readdir(root, { withFileTypes: true }).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  });
  const recordings: StoredRecording[] = [];
  for (const entry of entries.filter((candidate) => candidate.isDirectory())) {
    const recording = await inspect(path.join(root, entry.name)).catch(() => undefined);
    if (recording) recordings.push(recording);
  }
  return recordings.sort((a, b) => Date.parse(b.description.startedAt) - Date.parse(a.description.startedAt));
}

export async function setSaved(directory: string, saved: boolean): Promise<void> {
  await readManifest(directory);
  const mark = path.join(directory, SAVED_MARK);
  await rm(mark, { force: true });
  if (saved) await writeFile(mark, '', { mode: 0o600 });
}

/**
 * Removes only what RankScope wrote, and returns whether that was all. Refuses a folder that is not a recording,
 * or whose job still runs.
 */
export async function deleteRecording(directory: string): Promise<boolean> {
  if ((await inspect(directory)).running) {
    throw new UserError(`The job of ${directory} is still running.`, 'Stop it first.');
  }
  return remove(await realpath(directory));
}

/** Deletes all but the newest `keep` of the recordings that are neither saved nor running, and names them. */
export async function pruneRecordings(root: string, keep: number): Promise<string[]> {
  const old = (await listRecordings(root))
    .filter(({ running, saved }) => !running && !saved)
    .slice(Math.max(0, keep));
  for (const { directory } of old) await remove(directory);
  return old.map(({ directory }) => directory);
}

/** What to tell the user of the recordings that `pruneRecordings` has just removed, if any. */
export async function describePruning(directories: readonly string[]): Promise<string | undefined> {
  const [first] = directories;
  if (first === undefined) return undefined;
  const names = await Promise.all(
    directories.map(async (directory) => {
      const rest = (await isFolder(directory)) ? ' (its folder stays, with the files that are yours)' : '';
      return path.basename(directory) + rest;
    }),
  );
  return `Removed ${countOf(names.length, 'old recording')} from ${path.dirname(first)}: ${names.join(', ')}.`;
}

async function remove(directory: string): Promise<boolean> {
  const emptied = await removeOwnFiles(directory);
  if (emptied) await removeEmptyFolder(directory);
  return emptied;
}

async function inspect(directory: string): Promise<StoredRecording> {
  const description = await readManifest(directory);
  const saved = await isFile(path.join(directory, SAVED_MARK));
  return { directory, description, saved, running: await isLocked(path.join(directory, JOB_LOCK_FILE)) };
}

export async function isLocked(file: string): Promise<boolean> {
  if (!(await isFile(file))) return false;
  const handle = await open(file, constants.O_RDONLY);
  try {
    return launchBinding().isJobLocked(handle.fd);
  } finally {
    await handle.close();
  }
}

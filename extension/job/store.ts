import { randomBytes } from 'node:crypto';
import { constants, open, readdir, realpath, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import type { JobDescription } from '../model/job';
import { UserError } from '../model/user-error';
import { JOB_LOCK_FILE, readManifest } from '../recording/manifest';
import { launchBinding } from './binding';
import { codeOf, isFile } from './files';

const SAVED_MARK = 'saved';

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
  return recordings.sort((a, b) => b.description.startedAt.localeCompare(a.description.startedAt));
}

export async function setSaved(directory: string, saved: boolean): Promise<void> {
  await readManifest(directory);
  const mark = path.join(directory, SAVED_MARK);
  await rm(mark, { force: true });
  if (saved) await writeFile(mark, '', { mode: 0o600 });
}

/** Refuses a folder that is not a recording, or whose job still runs. */
export async function deleteRecording(directory: string): Promise<void> {
  if ((await inspect(directory)).running) {
    throw new UserError(`The job of ${directory} is still running.`, 'Stop it first.');
  }
  await rm(await realpath(directory), { recursive: true, force: true });
}

/** Deletes all but the newest `keep` of the recordings that are neither saved nor running, and names them. */
export async function pruneRecordings(root: string, keep: number): Promise<string[]> {
  const old = (await listRecordings(root))
    .filter(({ running, saved }) => !running && !saved)
    .slice(Math.max(0, keep));
  for (const { directory } of old) await rm(directory, { recursive: true, force: true });
  return old.map(({ directory }) => directory);
}

async function inspect(directory: string): Promise<StoredRecording> {
  const description = await readManifest(directory);
  const saved = await isFile(path.join(directory, SAVED_MARK));
  return { directory, description, saved, running: await isLocked(path.join(directory, JOB_LOCK_FILE)) };
}

async function isLocked(file: string): Promise<boolean> {
  if (!(await isFile(file))) return false;
  const handle = await open(file, constants.O_RDONLY);
  try {
    return launchBinding().isJobLocked(handle.fd);
  } finally {
    await handle.close();
  }
}

import { chmod, type FileHandle, mkdir, open, readdir, statfs } from 'node:fs/promises';
import path from 'node:path';
import { messageOf, UserError } from '../core/user-error';
import { formatBytes } from '../core/wording';
import { STATE_FILE, PROCESSES_FOLDER } from '../generated/format';
import { JOB_LOCK_FILE } from '../recording/manifest';
import { launchBinding } from './binding';
import { codeOf, isFolder } from './files';
import { removeEmptyFolder, removeOwnFiles } from './own-files';
import { isLocked } from './store';

/** Below this not even one rank's counts would fit. */
const MIN_FREE_BYTES = 1 << 20;
const ERROR_CAUSES = new Map<string | undefined, string>([
  ['EROFS', 'the file system is read-only'],
  ['EACCES', 'you have no permission to write there'],
  ['ENOTDIR', 'a file stands where the path needs a folder'],
  ['ENOENT', 'no folder can be made there'],
]);

export interface RecordingFolder {
  /** Held for as long as the job counts as running. */
  readonly lock: FileHandle;
  /** Removes the recording that this one replaces, once the job has started. */
  commit?(): Promise<void>;
  /** Undoes the creation, for a job that did not start. */
  discard(): Promise<void>;
}

/** Makes a new recording in `directory`, which may be an empty folder already. */
export async function createRecordingFolder(directory: string): Promise<RecordingFolder> {
  const binding = launchBinding();
  const created = await makeFolder(directory, 0o700);
  if ((await readdir(directory)).length > 0) throw occupied(directory);
  // Of two jobs that race for one folder, only one creates this file.
  const lock = await open(path.join(directory, JOB_LOCK_FILE), 'wx', 0o600).catch((error: unknown) => {
    throw codeOf(error) === 'EEXIST' ? occupied(directory) : error;
  });
  const discard = async (): Promise<void> => {
    await lock.close();
    if ((await removeOwnFiles(directory)) && created) await removeEmptyFolder(directory);
  };
  try {
    binding.lockJob(lock.fd);
    const free = await freeBytes(directory);
    if (free < MIN_FREE_BYTES) throw diskFull(directory, ` (${formatBytes(free)} free)`);
    // A shared folder that is not ours keeps its mode; what is put in it is private all the same.
    if (!created) await chmod(directory, 0o700).catch(() => undefined);
    await mkdir(path.join(directory, PROCESSES_FOLDER), { mode: 0o700 });
  } catch (error) {
    await discard();
    throw error;
  }
  return { lock, discard };
}

/**
 * Creates a folder with its parents, and returns false if it exists. Node's recursive `mkdir` would report
 * most failures as ENOENT.
 */
async function makeFolder(folder: string, mode?: number): Promise<boolean> {
  if (await isFolder(folder)) return false;
  await makeFolder(path.dirname(folder));
  return mkdir(folder, mode).then(
    () => true,
    (error: unknown) => {
      if (codeOf(error) === 'EEXIST') return false;
      throw error;
    },
  );
}

/** How many processes of the job have begun to record. */
export async function countProcesses(directory: string): Promise<number> {
  return (await readdir(path.join(directory, PROCESSES_FOLDER))).length;
}

/** The pids of the recorded processes that are alive on this machine. */
export async function livingProcesses(directory: string): Promise<number[]> {
  const folder = path.join(directory, PROCESSES_FOLDER);
  const pids: number[] = [];
  for (const name of await readdir(folder)) {
    if (await isLocked(path.join(folder, name, STATE_FILE))) pids.push(parseInt(name));
  }
  return pids;
}

export async function isDiskFull(directory: string): Promise<boolean> {
  return (await freeBytes(directory)) < MIN_FREE_BYTES;
}

/** Infinite on a file system that does not tell its size. */
export async function freeBytes(directory: string): Promise<number> {
  const { blocks, bavail, bsize } = await statfs(directory);
  return blocks === 0 ? Infinity : bavail * bsize;
}

export function explainFolderFailure(directory: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT') return diskFull(directory, '');
  if (codeOf(error) === 'EFBIG') {
    return new UserError(
      `The recording cannot be written to ${directory}: "ulimit -f" allows no file of its size.`,
      'Raise the limit.',
    );
  }
  const cause = ERROR_CAUSES.get(codeOf(error)) ?? messageOf(error);
  return new UserError(
    `The recording cannot be written to ${directory} (${cause}).`,
    'Choose a folder that you can write to, on a file system with file locks.',
  );
}

function occupied(directory: string): UserError {
  return new UserError(
    `${directory} already exists and is not empty.`,
    'Choose another folder. If this one holds only an earlier recording, "--overwrite" replaces that.',
  );
}

function diskFull(directory: string, detail: string): UserError {
  return new UserError(
    `The disk that holds ${directory} is full${detail}.`,
    'Free some space, or record to another disk.',
  );
}

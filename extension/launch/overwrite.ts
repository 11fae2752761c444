import { constants, mkdir, mkdtemp, open, readdir, rename } from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/user-error';
import { PROCESSES_FOLDER } from '../generated/format';
import { JOB_LOCK_FILE, readManifest } from '../recording/manifest';
import { isWrittenElsewhere, readNodesFile } from '../recording/nodes/nodes-file';
import { launchBinding } from './binding';
import { isFile } from './files';
import { findOtherFile, removeEmptyFolder, removeOwnFiles, REPLACED_PREFIX } from './own-files';
import { createRecordingFolder, livingProcesses, type RecordingFolder } from './recording-folder';
import { isLocked, SAVED_MARK } from './store';

/** Like `createRecordingFolder`, but the folder may hold a recording. That is only set aside until the job has started. */
export async function replaceRecordingFolder(directory: string): Promise<RecordingFolder> {
  if ((await readdir(directory).catch(() => [])).length === 0) return createRecordingFolder(directory);
  await refuseUnlessReplaceable(directory);
  const lock = await open(path.join(directory, JOB_LOCK_FILE), constants.O_RDWR | constants.O_CREAT, 0o600);
  let aside: string;
  try {
    // Of two jobs that race for one folder, only one gets the lock.
    launchBinding().lockJob(lock.fd);
    aside = await mkdtemp(path.join(directory, REPLACED_PREFIX));
  } catch (error) {
    await lock.close();
    throw (await isLocked(path.join(directory, JOB_LOCK_FILE))) ? stillRunning(directory) : error;
  }
  const staying = [JOB_LOCK_FILE, path.basename(aside)];
  const restore = async (): Promise<void> => {
    await moveEntries(aside, directory, []);
    await removeEmptyFolder(aside);
    await lock.close();
  };
  try {
    await moveEntries(directory, aside, staying);
    await mkdir(path.join(directory, PROCESSES_FOLDER), { mode: 0o700 });
  } catch (error) {
    await restore();
    throw error;
  }
  return {
    lock,
    commit: async () => {
      if (await removeOwnFiles(aside)) await removeEmptyFolder(aside);
    },
    discard: async () => {
      await removeOwnFiles(directory, staying);
      await restore();
    },
  };
}

async function refuseUnlessReplaceable(directory: string): Promise<void> {
  if (await isLocked(path.join(directory, JOB_LOCK_FILE))) throw stillRunning(directory);
  const other = await findOtherFile(directory);
  if (other) {
    throw new UserError(
      `${other} is not part of a recording, and "--overwrite" replaces nothing else.`,
      'Move it away, or choose another folder.',
    );
  }
  const { end } = await readManifest(directory);
  const nodes = await readNodesFile(directory);
  const runsElsewhere = !end && nodes && isWrittenElsewhere(nodes);
  // Ranks may outlive the command that started them.
  const living = await livingProcesses(directory).catch(() => []);
  if (runsElsewhere || living.length > 0) throw stillRunning(directory);
  const mark = path.join(directory, SAVED_MARK);
  if (await isFile(mark)) {
    throw new UserError(`The recording ${directory} is saved.`, `Choose another folder, or delete ${mark}.`);
  }
}

async function moveEntries(from: string, to: string, except: readonly string[]): Promise<void> {
  for (const name of await readdir(from)) {
    if (!except.includes(name)) await rename(path.join(from, name), path.join(to, name));
  }
}

function stillRunning(directory: string): UserError {
  return new UserError(
    `The job of ${directory} is still running.`,
    'Stop it first, or choose another folder.',
  );
}

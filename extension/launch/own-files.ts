import type { Dirent } from 'node:fs';
import { readdir, rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import * as format from '../generated/format';
import { MANIFEST_FILE } from '../recording/manifest';
import { OUTPUT_PREFIX } from '../recording/output-files';
import { codeOf } from './files';

/** The names that RankScope writes in one folder, as docs/internals/recording-format.md lists them. */
interface Contents {
  readonly files?: RegExp;
  readonly folders?: readonly (readonly [RegExp | string, Contents])[];
}

/** Also matches the temporary versions of these files, which a killed writer leaves behind. */
function named(...patterns: string[]): RegExp {
  return new RegExp(`^(${patterns.join('|')})(\\.new|\\.[\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12})?$`);
}

/** The start of the name of the folder in which a recording waits until the job that replaces it has started. */
export const REPLACED_PREFIX = 'replaced-';

const PROCESS: Contents = {
  files: named(
    format.STATE_FILE,
    format.REQUESTS_FILE,
    format.KERNEL_THREADS_FILE,
    `(${format.THREAD_PREFIX}|${format.CHANNELS_PREFIX}|${format.MESSAGES_PREFIX}|${format.METADATA_PREFIX}|${format.HISTORY_PREFIX})\\d+`,
    '(snapshot|datatype)-\\d+',
  ),
};
const RECORDING: Contents = {
  files: named(
    '(recording|symbols|sources|types|deadlocks|nodes|host)\\.json',
    '(ends|stacks)\\.jsonl',
    'stalls\\.json',
    'job\\.lock',
    `${OUTPUT_PREFIX}\\d+`,
    format.WATCH_REQUESTS_FILE,
    'opencl-requests',
    format.SPANS_NODES_FILE,
    `${format.UNREACHED_PREFIX}.+`,
    format.BUDGET_FILE,
    'debugger',
    'saved',
  ),
  folders: [
    [format.PROCESSES_FOLDER, { folders: [[/^\d+-[\w-]+$/, PROCESS]] }],
    [format.DATATYPES_FOLDER, { files: /^[\da-f]{1,16}$/ }],
    ['replay', { files: /^[\da-f]+-\d+-\d+$/ }],
  ],
};

/** Removes what RankScope wrote in a recording's folder, but for the names in `except`. Returns whether that left it empty. */
export async function removeOwnFiles(directory: string, except: readonly string[] = []): Promise<boolean> {
  return removeContents(directory, RECORDING, except);
}

/** Does nothing if the folder is gone, in use or no longer empty. */
export async function removeEmptyFolder(folder: string): Promise<void> {
  await rmdir(folder).catch((error: unknown) => {
    if (!['ENOENT', 'ENOTEMPTY', 'EBUSY'].includes(codeOf(error) ?? '')) throw error;
  });
}

/** The first file or folder in a recording that RankScope did not write. */
export async function findOtherFile(folder: string, own = RECORDING): Promise<string | undefined> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isFile() && own.files?.test(entry.name)) continue;
    const file = path.join(folder, entry.name);
    const contents = contentsOf(entry, own);
    const other = contents ? await findOtherFile(file, contents) : file;
    if (other) return other;
  }
  return undefined;
}

function contentsOf(entry: Dirent, parent: Contents): Contents | undefined {
  if (!entry.isDirectory()) return undefined;
  if (parent === RECORDING && new RegExp(`^${REPLACED_PREFIX}\\w{6}$`).test(entry.name)) return RECORDING;
  return parent.folders?.find(([name]) =>
    typeof name === 'string' ? name === entry.name : name.test(entry.name),
  )?.[1];
}

async function removeContents(
  folder: string,
  own: Contents,
  except: readonly string[] = [],
): Promise<boolean> {
  // Another run may be pruning the same recording.
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown): Dirent[] => {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  });
  let emptied = true;
  // The manifest goes last, so that what an error leaves is still a recording, and can be deleted again.
  for (const entry of entries.sort((a, b) => +(a.name === MANIFEST_FILE) - +(b.name === MANIFEST_FILE))) {
    const file = path.join(folder, entry.name);
    const contents = contentsOf(entry, own);
    if (except.includes(entry.name)) emptied = false;
    else if (entry.isFile() && own.files?.test(entry.name)) await rm(file, { force: true });
    else if (contents && (await removeContents(file, contents))) await removeEmptyFolder(file);
    else emptied = false;
  }
  return emptied;
}

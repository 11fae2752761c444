import type { Dirent } from 'node:fs';
import { readdir, rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { MANIFEST_FILE } from '../recording/manifest';
import { codeOf } from './files';

/** The names that RankScope writes in one folder, as docs/internals/recording-format.md lists them. */
interface Contents {
  readonly files?: RegExp;
  readonly folders?: readonly (readonly [RegExp, Contents])[];
}

/** Also matches the temporary versions of these files, which a killed writer leaves behind. */
function named(...patterns: string[]): RegExp {
  return new RegExp(`^(${patterns.join('|')})(\\.new|\\.[\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12})?$`);
}

const PROCESS: Contents = {
  files: named(
    'state',
    'requests',
    'kernel-threads',
    '(thread|channels|facts|history|snapshot|datatype)-\\d+',
  ),
};
const RECORDING: Contents = {
  files: named(
    '(recording|symbols|types|deadlocks|nodes)\\.json',
    'ends\\.jsonl',
    'job\\.lock',
    '(watch|opencl)-requests',
    'spans-nodes',
    'unreached-.+',
    'budget',
    'debugger',
    'saved',
  ),
  folders: [
    [/^processes$/, { folders: [[/^\d+-[\w-]+$/, PROCESS]] }],
    [/^datatypes$/, { files: /^[\da-f]{1,16}$/ }],
    [/^replay$/, { files: /^[\da-f]+-\d+-\d+$/ }],
  ],
};

/** Removes what RankScope wrote in a recording's folder. Returns whether that left it empty. */
export async function removeOwnFiles(directory: string): Promise<boolean> {
  return removeContents(directory, RECORDING);
}

/** Does nothing if the folder is gone, in use or no longer empty. */
export async function removeEmptyFolder(folder: string): Promise<void> {
  await rmdir(folder).catch((error: unknown) => {
    if (!['ENOENT', 'ENOTEMPTY', 'EBUSY'].includes(codeOf(error) ?? '')) throw error;
  });
}

async function removeContents(folder: string, { files, folders = [] }: Contents): Promise<boolean> {
  // Another run may be pruning the same recording.
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown): Dirent[] => {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  });
  let emptied = true;
  // The manifest goes last, so that what an error leaves is still a recording, and can be deleted again.
  for (const entry of entries.sort((a, b) => +(a.name === MANIFEST_FILE) - +(b.name === MANIFEST_FILE))) {
    const file = path.join(folder, entry.name);
    const contents = entry.isDirectory() && folders.find(([name]) => name.test(entry.name))?.[1];
    if (entry.isFile() && files?.test(entry.name)) await rm(file, { force: true });
    else if (contents && (await removeContents(file, contents))) await removeEmptyFolder(file);
    else emptied = false;
  }
  return emptied;
}

import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';

/** The path of a socket has at most 107 bytes. */
const MAX_TEMPORARY_FOLDER_BYTES = 70;

/** A new folder for Unix sockets, private to the user. */
export function makeSocketFolder(purpose: string): Promise<string> {
  const root = Buffer.byteLength(tmpdir()) > MAX_TEMPORARY_FOLDER_BYTES ? '/tmp' : tmpdir();
  return mkdtemp(path.join(root, `rankscope-${purpose}-`));
}

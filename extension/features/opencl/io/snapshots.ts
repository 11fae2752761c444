import { createReadStream } from 'node:fs';
import { readdir, rename, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import type { Process } from '../../../core/job';
import { messageOf, UserError } from '../../../core/user-error';
import { PROCESSES_FOLDER } from '../../../generated/format';
import type { OpenClObject } from '../object';

const REQUESTS_FILE = 'opencl-requests';
const MAX_REQUESTS = 16;
const MAX_WATCHES = 24;

/** Asks a running job for copies of device memory, and reads the copies. */
export class SnapshotStore {
  private readonly watched = new Set<string>();
  private requests: string[] = [];
  private serial = Date.now();
  private readonly folders = new Map<number, string>();
  private readonly mutex = pLimit(1);

  constructor(private readonly directory: string) {}

  /** On every rank, the memory arguments of kernels with this name are copied before and after each launch. */
  async watch(kernel: string, watched: boolean): Promise<void> {
    if (watched && this.watched.size >= MAX_WATCHES) {
      throw new UserError(`${MAX_WATCHES} kernels are watched already.`, 'Stop watching one of them.');
    }
    if (watched) this.watched.add(kernel);
    else this.watched.delete(kernel);
    await this.write();
  }

  /** Requests one snapshot, which is taken when no command can be changing the memory. */
  request({ pid }: Process, { id }: OpenClObject): Promise<void> {
    this.requests = [...this.requests, `object ${++this.serial} ${pid} ${id}`].slice(-MAX_REQUESTS);
    return this.write();
  }

  /** Reads part of a snapshot; null if it has been evicted. */
  async read(process: Process, file: number, offset: number, length: number): Promise<Uint8Array | null> {
    const found = await this.find(process, `snapshot-${file}`);
    if (!found || length <= 0) return found ? new Uint8Array() : null;
    const bytes = await buffer(createReadStream(found, { start: offset, end: offset + length - 1 })).catch(
      () => null,
    );
    return bytes && new Uint8Array(bytes);
  }

  private async find(process: Process, name: string): Promise<string | null> {
    const root = path.join(this.directory, PROCESSES_FOLDER);
    const known = this.folders.get(process.id);
    for (const folder of known === undefined ? await readdir(root) : [known]) {
      const file = path.join(root, folder, name);
      if (!(await stat(file).catch(() => null))?.isFile()) continue;
      this.folders.set(process.id, folder);
      return file;
    }
    return null;
  }

  private write(): Promise<void> {
    const file = path.join(this.directory, REQUESTS_FILE);
    return this.mutex(async () => {
      const lines = [
        ...[...this.watched].map((kernel) => `kernel ${kernel.replace(/\s/g, '')}`),
        ...this.requests,
      ];
      try {
        await writeFile(`${file}.new`, lines.map((line) => `${line}\n`).join(''), { mode: 0o600 });
        await rename(`${file}.new`, file);
      } catch (error) {
        throw new UserError(
          `The job could not be asked: ${messageOf(error)}.`,
          "Check that the recording's folder is writable.",
        );
      }
    });
  }
}

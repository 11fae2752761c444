import { randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import { readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import pLimit from 'p-limit';
import * as v from 'valibot';
import { messageOf } from '../../core/user-error';
import { readBudget } from '../budget';

const MAX_FILE_BYTES = 64 * 1024 * 1024;
/** Symbols and types may each use 1/36 of the disk budget: the probes leave 1/16 for all tables and small files. */
const PARTS_OF_BUDGET = 36;

function versionOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}

/** A cache of debug information, saved in the recording so that it opens without the binaries. */
export class StoredTable<T> {
  private readonly entries = new Map<string, T>();
  private changed = false;
  private full = false;
  /** The version of the file that was last read or written. All its entries are in memory. */
  private seen = '';
  private readonly mutex = pLimit(1);

  constructor(
    private readonly file: string,
    private readonly schema: v.GenericSchema<unknown, T>,
    private readonly report: (problem: string) => void,
    private readonly partsOfBudget = PARTS_OF_BUDGET,
  ) {}

  get(key: string): T | undefined {
    return this.entries.get(key);
  }

  set(key: string, value: T): void {
    this.entries.set(key, value);
    this.changed = true;
  }

  /** Adds the file's entries to those in memory. */
  async load(): Promise<void> {
    const status = await stat(this.file).catch(() => null);
    if (!status || versionOf(status) === this.seen) return;
    this.seen = versionOf(status);
    try {
      if (!status.isFile() || status.size > MAX_FILE_BYTES) throw new Error('not a file of at most 64 MiB');
      const table = v.array(v.tuple([v.string(), this.schema]));
      for (const [key, value] of v.parse(table, JSON.parse(await readFile(this.file, 'utf8')))) {
        if (!this.entries.has(key)) this.entries.set(key, value);
      }
    } catch (error) {
      this.report(
        `The recording's ${path.basename(this.file)} is damaged (${messageOf(error)}). ` +
          'What it held is read again from the binaries, where they are on this machine.',
      );
    }
  }

  save(): Promise<void> {
    return this.mutex(() => this.write());
  }

  private async write(): Promise<void> {
    if (!this.changed || this.full) return;
    this.changed = false;
    // Another reader of the same recording may have added entries.
    await this.load();
    const text = JSON.stringify([...this.entries]);
    const budget = await readBudget(path.dirname(this.file));
    if (
      Buffer.byteLength(text) > Math.min(MAX_FILE_BYTES, (budget?.limit ?? Infinity) / this.partsOfBudget)
    ) {
      this.full = true;
      this.report(
        `Not all debug information fits in the recording's ${path.basename(this.file)}. The rest is read from the ` +
          'binaries, and is missing without them. Raise the disk budget, or keep them.',
      );
      return;
    }
    const draft = `${this.file}.${randomUUID()}`;
    try {
      await writeFile(draft, text, { mode: 0o600, flag: 'wx' });
      this.seen = versionOf(await stat(draft));
      await rename(draft, this.file);
    } catch {
      // A read-only recording or a full disk loses only the copy: the binaries still have it all.
      await rm(draft, { force: true }).catch(() => undefined);
    }
  }
}

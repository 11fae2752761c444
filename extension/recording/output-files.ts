import { closeSync, constants, open, openSync, rmSync, writeFileSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import type { JobOutput } from '../core/job-output';

/** The name goes on with the offset of the file's first byte in the whole output. */
export const OUTPUT_PREFIX = 'output-';
const OUTPUT_FILE = new RegExp(`^${OUTPUT_PREFIX}\\d+$`);
const PARTS_OF_BUDGET = 64;
const MAX_OUTPUT_BYTES = 32 << 20;
/** The first, and the newest three. */
const SEGMENTS = 4;

/** The part of a disk budget that is set aside for the output. A budget of 0 has no limit. */
export function outputShareOf(budgetBytes: number): number {
  return Math.min(Math.ceil(budgetBytes / PARTS_OF_BUDGET) || Infinity, MAX_OUTPUT_BYTES);
}

/** Keeps the start and the newest part of a job's output. If a write fails, the rest is only counted. */
export class OutputWriter {
  /** All that the job has written. */
  bytes = 0;

  private constructor(
    private readonly directory: string,
    private readonly segmentBytes: number,
    private file: number | undefined,
  ) {}

  static async create(directory: string, share: number): Promise<OutputWriter> {
    const file = await promisify(open)(segmentAt(directory, 0), 'wx', 0o600);
    return new OutputWriter(directory, Math.ceil(share / SEGMENTS), file);
  }

  write(bytes: Buffer): void {
    const start = this.bytes;
    this.bytes += bytes.length;
    try {
      for (let at = start; at < this.bytes && this.file !== undefined;) {
        const segmentEnd = at - (at % this.segmentBytes) + this.segmentBytes;
        writeFileSync(this.file, bytes.subarray(at - start, segmentEnd - start));
        at = segmentEnd;
        if (at > this.bytes) return;
        this.close();
        const oldest = at - (SEGMENTS - 1) * this.segmentBytes;
        if (oldest > 0) rmSync(segmentAt(this.directory, oldest), { force: true });
        this.file = openSync(segmentAt(this.directory, at), 'wx', 0o600);
      }
    } catch {
      this.close();
    }
  }

  close(): void {
    const { file } = this;
    this.file = undefined;
    try {
      if (file !== undefined) closeSync(file);
    } catch {
      // A network file system reports a full disk only now. The reader sees what is missing.
    }
  }
}

/** The unbroken parts of the output, of which the job wrote `total` bytes. Empty if none was recorded. */
export async function readOutput(directory: string, total = 0): Promise<JobOutput[]> {
  const parts: { bytes: string; leftOut: number }[] = [];
  let end = 0;
  for (const offset of await segmentsOf(directory)) {
    const flag = constants.O_RDONLY | constants.O_NOFOLLOW;
    // A running job may just have removed it.
    const bytes = await readFile(segmentAt(directory, offset), { encoding: 'latin1', flag }).catch(() => '');
    if (!bytes && offset > 0) continue;
    const last = parts.at(-1);
    if (last && offset <= end) {
      last.bytes += bytes;
    } else {
      // After a gap, the first line has lost its start and its label.
      const cut = last ? bytes.indexOf('\n') + 1 : 0;
      if (last) last.leftOut = offset + cut - end;
      parts.push({ bytes: bytes.slice(cut), leftOut: 0 });
    }
    end = offset + bytes.length;
  }
  const last = parts.at(-1);
  if (last) last.leftOut = Math.max(0, total - end);
  return parts;
}

export async function hasOutput(directory: string): Promise<boolean> {
  return (await segmentsOf(directory)).length > 0;
}

export async function removeOutput(directory: string): Promise<void> {
  for (const offset of await segmentsOf(directory)) await rm(segmentAt(directory, offset));
}

async function segmentsOf(directory: string): Promise<number[]> {
  return (await readdir(directory, { withFileTypes: true }))
    .filter((entry) => entry.isFile() && OUTPUT_FILE.test(entry.name))
    .map(({ name }) => Number(name.slice(OUTPUT_PREFIX.length)))
    .sort((a, b) => a - b);
}

function segmentAt(directory: string, offset: number): string {
  return path.join(directory, `${OUTPUT_PREFIX}${offset}`);
}

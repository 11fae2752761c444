import { stat } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import { BYTES_PER_LINE, hashLines } from '../core/line-map';
import {
  describeSources,
  type RecordedSource,
  type RecordedSources,
  type SourceState,
  stateOfSource,
} from '../core/recorded-sources';
import { readLines } from './debug-info/call-text';
import { StoredTable } from './debug-info/stored-table';

const SOURCES_FILE = 'sources.json';
/** With the default budget, that holds about 300,000 lines. */
const PARTS_OF_BUDGET = 400;
const STORED = v.object({ lines: v.string(), newerThanProgram: v.boolean() });

export async function hashFile(file: string): Promise<number[] | undefined> {
  const lines = await readLines(file);
  return lines && hashLines(lines.join('\n'));
}

/** Keeps a hash of each line of the user's sources, by which the lines are found again after an edit. */
export class SourceStore implements RecordedSources {
  readonly files = new Set<string>();
  private readonly table: StoredTable<v.InferOutput<typeof STORED>>;

  constructor(
    directory: string,
    private readonly startedAt: string,
  ) {
    // Without the table, a file that has changed is still told by its time.
    this.table = new StoredTable(
      path.join(directory, SOURCES_FILE),
      STORED,
      () => undefined,
      PARTS_OF_BUDGET,
    );
  }

  /** `module` was built from the file. A script has none. */
  async note(file: string, module?: string): Promise<void> {
    if (this.files.has(file)) return;
    this.files.add(file);
    await this.keep(file, module);
  }

  save(): Promise<void> {
    return this.table.save();
  }

  async get(file: string): Promise<RecordedSource | undefined> {
    await this.keep(file);
    await this.save();
    const stored = this.table.get(file);
    if (!stored) return undefined;
    const bytes = Buffer.from(stored.lines, 'base64');
    const length = Math.floor(bytes.length / BYTES_PER_LINE);
    const lines = Array.from({ length }, (_, index) =>
      bytes.readUIntLE(BYTES_PER_LINE * index, BYTES_PER_LINE),
    );
    return { ...stored, lines };
  }

  private async keep(file: string, module?: string): Promise<void> {
    if (!this.table.get(file)) await this.table.load();
    const started = Date.parse(this.startedAt);
    if (this.table.get(file) || (await savedAt(file)) > started) return;
    const lines = await hashFile(file);
    // Again, since it may have been saved meanwhile.
    const saved = await savedAt(file);
    if (!lines || saved > started) return;
    const bytes = Buffer.alloc(BYTES_PER_LINE * lines.length);
    lines.forEach((hash, index) => bytes.writeUIntLE(hash, BYTES_PER_LINE * index, BYTES_PER_LINE));
    this.table.set(file, {
      lines: bytes.toString('base64'),
      newerThanProgram: module !== undefined && saved > (await savedAt(module)),
    });
  }
}

function savedAt(file: string): Promise<number> {
  return stat(file).then(
    ({ mtimeMs }) => Math.floor(mtimeMs),
    () => Infinity,
  );
}

/** Names the files on this machine that are no longer as the job had them. */
export async function describeChangedSources(sources: RecordedSources): Promise<string[]> {
  const states: [string, SourceState][] = [];
  for (const file of sources.files) {
    const lines = await hashFile(file);
    if (lines) states.push([file, stateOfSource(await sources.get(file), lines)]);
  }
  return [...describeSources(states, 'changed'), ...describeSources(states, 'unknown')];
}

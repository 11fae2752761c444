import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import type { DatatypeBlock } from '../../core/datatype';
import { UserError } from '../../core/user-error';
import { DATATYPES_FOLDER } from '../../generated/format';

/** A block's offset and count. */
const PAIR = /^-?\d{1,15} \d{1,15}$/;

/**
 * The block lists of large datatypes, which all processes share. A job may make a new one at every step, so a
 * list is read only when it is asked for, and not held.
 */
export class SharedBlocks {
  constructor(private readonly directory: string) {}

  has(name: string): boolean {
    return statSync(this.fileOf(name), { throwIfNoEntry: false })?.isFile() ?? false;
  }

  /** `whole` stands for all the blocks: it has their datatype, and the sum of their counts. */
  reader(name: string, whole: DatatypeBlock): () => readonly DatatypeBlock[] {
    let recent: WeakRef<readonly DatatypeBlock[]> | undefined;
    return () => {
      const blocks = recent?.deref() ?? this.read(name, whole);
      recent = new WeakRef(blocks);
      return blocks;
    };
  }

  private read(name: string, { count: total, datatype }: DatatypeBlock): DatatypeBlock[] {
    const lines = this.has(name) ? readFileSync(this.fileOf(name), 'latin1').trimEnd().split('\n') : [];
    const blocks = lines
      .filter((line) => PAIR.test(line))
      .map((line) => ({ offset: parseInt(line), count: Number(line.slice(line.indexOf(' '))), datatype }));
    if (blocks.reduce((sum, { count }) => sum + count, 0) === total) return blocks;
    throw new UserError(
      `The recording's file ${DATATYPES_FOLDER}/${name} is damaged or gone.`,
      'Copy the recording again, or run the job again.',
    );
  }

  private fileOf(name: string): string {
    return path.join(this.directory, DATATYPES_FOLDER, name);
  }
}

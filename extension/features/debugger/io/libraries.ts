import { isLibraryModule } from '../../../recording/debug-info/library-code';
import { type MiTuple, text, tuples } from './mi/values';

const SYSTEM_FOLDER = /^(\/usr)?\/lib(64)?\//;
/** Prefixes of libraries whose loading does not stop the rank at all. */
const IGNORED_PREFIXES = ['mca_', 'pmix_mca_', 'libmca_', 'librankscope'];

interface Library {
  readonly file: string;
  readonly ranges: readonly (readonly [bigint, bigint])[];
  isRead: boolean;
}

/**
 * A rank's shared libraries. gdb looks up every breakpoint anew for each library that it reads, and Open MPI
 * loads dozens in `MPI_Init`, which would cost seconds for each rank. So gdb reads those that come after the
 * start only if they may hold a breakpoint, or when a stack leads through them.
 */
export class Libraries {
  private readonly loaded = new Map<string, Library>();

  /** `exchange` sends gdb a command about the rank. */
  constructor(private readonly exchange: (operation: string, ...parameters: string[]) => Promise<unknown>) {}

  /** Reads the symbols of the loaded libraries, and has gdb stop a thread that loads another. */
  async watch(): Promise<void> {
    const others = `\\(^\\|/\\)${notStartingWith(IGNORED_PREFIXES)}[^/]*$`;
    await Promise.all([this.readAll(), this.exchange('-catch-load', others)]);
  }

  add(fields: MiTuple): void {
    const file = text(fields, 'id');
    const ranges = tuples(fields, 'ranges').map(
      (range) => [BigInt(text(range, 'from')), BigInt(text(range, 'to'))] as const,
    );
    this.loaded.set(file, { file, ranges, isRead: false });
  }

  remove(fields: MiTuple): void {
    this.loaded.delete(text(fields, 'id'));
  }

  at(address: bigint): Readonly<Library> | undefined {
    return [...this.loaded.values()].find(({ ranges }) =>
      ranges.some(([from, to]) => from <= address && address < to),
    );
  }

  /**
   * Reads the new libraries that may be the user's. With `anyFunction` it reads system libraries too, since a
   * function breakpoint may be in one.
   */
  async readNew(anyFunction: boolean): Promise<void> {
    const wanted = this.unread.filter(
      ({ file }) => !isLibraryModule(file) && (anyFunction || !SYSTEM_FOLDER.test(file)),
    );
    // Any byte of a name that might be special in a pattern is replaced by a dot.
    const patterns = wanted.map(({ file }) =>
      Buffer.from(file)
        .toString('latin1')
        .replace(/[^\w/-]/g, '.'),
    );
    if (wanted.length > 0) await this.read(patterns.join('\\|'), wanted);
  }

  readAll(): Promise<void> {
    return this.read('');
  }

  private get unread(): Library[] {
    return [...this.loaded.values()].filter(({ isRead }) => !isRead);
  }

  private async read(pattern: string, libraries?: readonly Library[]): Promise<void> {
    await this.exchange('-interpreter-exec', 'console', `sharedlibrary ${pattern}`).catch(() => undefined);
    for (const library of libraries ?? this.unread) library.isRead = true;
  }
}

/** A pattern for the start of a file name that has none of the prefixes. Basic POSIX patterns have no negation. */
function notStartingWith(prefixes: readonly string[]): string {
  const firsts = [...new Set(prefixes.map((prefix) => prefix.charAt(0)))];
  const longer = firsts.flatMap((first) => {
    const rests = prefixes.filter((prefix) => prefix.startsWith(first)).map((prefix) => prefix.slice(1));
    return rests.includes('') ? [] : [first + notStartingWith(rests)];
  });
  return `\\(${[`[^/${firsts.join('')}]`, ...longer].join('\\|')}\\)`;
}

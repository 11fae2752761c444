import * as v from 'valibot';
import { messageOf } from '../../core/user-error';
import { loadAddon } from '../installation';
import type { Bases } from './schemas';

export interface ModuleIdentity {
  readonly module: string;
  readonly buildId: string;
}

/** Queries return JSON. They reject if the module is missing or has a different build id. */
export interface ModuleReader {
  places(returnAddress: number): Promise<string>;
  frame(returnAddress: number): Promise<string>;
  /** The frame's variables that are in a register, or at one of these offsets from its canonical address. */
  variables(returnAddress: number, offsets: readonly number[], bases: Bases): Promise<string>;
  variableNamed(returnAddress: number, name: string): Promise<string>;
  producer(returnAddress: number): Promise<string>;
  fortranCalls(returnAddress: number): Promise<string>;
  callee(returnAddress: number): Promise<string>;
  functionAt(address: number): Promise<string>;
  functionNamed(symbol: string): Promise<string>;
  statics(dataAddress: number): Promise<string>;
  type(id: string): Promise<string>;
  namedTypes(returnAddress: number | null): Promise<string>;
  close(): Promise<unknown>;
}

interface SymbolsAddon {
  readonly ModuleReader: new (module: string, buildId: string) => ModuleReader;
}

/** Debug information can take gigabytes, so files are closed after this long without a query. */
const IDLE_MILLISECONDS = 3000;

/** Identifies a module by its build id, which is independent of its path, or else by its path. */
export function moduleKey({ module, buildId }: ModuleIdentity): string {
  return buildId || module;
}

export function fileKey({ module, buildId }: ModuleIdentity): string {
  return `${buildId}\0${module}`;
}

/** The job's programs and libraries on this machine, read through libdw. */
export class Binaries {
  private readonly readers = new Map<string, ModuleReader>();
  /** Each with its cause and remedy. */
  private readonly unreadable = new Map<string, string>();
  private readonly idle = setTimeout(() => this.close(), IDLE_MILLISECONDS).unref();

  constructor(private readonly report: (problem: string) => void) {}

  /** Runs a query on a module. A failure is reported, and the result is null. */
  async query<T>(
    identity: ModuleIdentity,
    schema: v.GenericSchema<unknown, T>,
    run: (reader: ModuleReader) => Promise<string>,
  ): Promise<T | null> {
    const answer = await this.queryQuietly(identity, schema, run);
    const problem = this.unreadable.get(fileKey(identity));
    if (problem) this.report(problem);
    return answer;
  }

  /** For what is not missed: a module that cannot be read is not reported. */
  async queryQuietly<T>(
    identity: ModuleIdentity,
    schema: v.GenericSchema<unknown, T>,
    run: (reader: ModuleReader) => Promise<string>,
  ): Promise<T | null> {
    const file = fileKey(identity);
    // Code made at run time belongs to no module.
    if (!identity.module || this.unreadable.has(file)) return null;
    const reader = this.readers.get(file) ?? this.open(identity);
    const answer = await (reader && run(reader))?.catch((error: unknown) => {
      this.unreadable.set(
        file,
        `Source lines and field names from ${identity.module} are missing: ${messageOf(error)}. Run the job again to get them.`,
      );
    });
    if (!reader || answer === undefined) return null;
    this.readers.set(file, reader);
    this.idle.refresh();
    const parsed = v.safeParse(schema, JSON.parse(answer));
    if (parsed.success) return parsed.output;
    this.report(`Part of the debug information in ${identity.module} makes no sense. Build it again.`);
    return null;
  }

  private open(identity: ModuleIdentity): ModuleReader | null {
    try {
      const { ModuleReader } = loadAddon('symbols') as SymbolsAddon;
      const reader = new ModuleReader(identity.module, identity.buildId);
      this.readers.set(fileKey(identity), reader);
      return reader;
    } catch (error) {
      this.unreadable.set(
        fileKey(identity),
        `Source lines and field names need libdw, which did not load (${messageOf(error).split('\n', 1).join('')}). ` +
          'Install the package libdw1 (Debian, Ubuntu) or elfutils-libs (Fedora, RHEL).',
      );
      return null;
    }
  }

  private close(): void {
    for (const reader of this.readers.values()) void reader.close();
    this.readers.clear();
  }
}

import type { CallSite } from '../../core/call-site';
import type { MetadataLog } from '../../core/job';
import type { RecordNamed, OpenClRecord } from './metadata';
import { siteOf, type OpenClObject } from './object';

/** A metadata record with its call site, and its object if that was recorded. */
export type Resolved<Name extends string> = Omit<RecordNamed<Name>, 'site'> & {
  readonly site: CallSite | null;
  readonly object: OpenClObject | undefined;
};

/** A kernel launch, or a read or write of a buffer. The commands of a busy call site are sampled. */
export type Command = Resolved<'command'> & { seconds: number | null };

/** When a command ran on its device, in seconds since its process's record began. */
export interface Execution {
  readonly command: Command;
  readonly begin: number;
  readonly end: number;
}

/** `recoveredAt` is when a retry succeeded, in seconds since the process's record began. */
export type Failure = Resolved<'error'> & { recoveredAt: number | null };

export type Snapshot = RecordNamed<'snapshot'>;

/** A memory object as an argument of a launch. */
export interface Binding {
  readonly command: Command;
  readonly kernel: OpenClObject;
  readonly index: number;
}

const METADATA = [
  'command',
  'timed',
  'snapshot',
  'error',
  'recovered',
  'stale',
  'host',
  'reports',
  'unchecked',
] as const;
const NAMES = new Set(METADATA.map((name) => `opencl.${name}`));
type ActivityRecord = RecordNamed<(typeof METADATA)[number]>;

/** What a process did with its OpenCL objects. */
export class Activity {
  readonly commands: Command[] = [];
  /** In the order in which they ended. */
  readonly executions: Execution[] = [];
  readonly staleUses: Resolved<'stale'>[] = [];
  /** The host memory behind the first transfers of each site. */
  readonly hostMemory: Resolved<'host'>[] = [];
  /** Under `--check-kernels`: the launches at which Oclgrind reported something new, and those on another device. */
  readonly reportedLaunches: Resolved<'reports'>[] = [];
  readonly uncheckedLaunches: Resolved<'unchecked'>[] = [];
  /** By memory object, in the order of their commands. */
  readonly snapshots = new Map<OpenClObject, Snapshot[]>();
  private readonly failures = new Map<string, Failure>();
  private readonly byNumber = new Map<number, Command>();
  private readonly lastLaunches = new Map<OpenClObject, Command>();
  private readonly firstTransfers = new Map<OpenClObject, Command>();
  private readonly bindings = new Map<OpenClObject, Map<string, Binding>>();

  constructor(private readonly objects: { get(id: number): OpenClObject | undefined }) {}

  static takes(record: OpenClRecord): record is ActivityRecord {
    return NAMES.has(record.fact);
  }

  /** Failed calls: for each site and error code, the first since the last successful retry. */
  get errors(): Failure[] {
    return [...this.failures.values()];
  }

  command(number: number): Command | undefined {
    return this.byNumber.get(number);
  }

  lastLaunchOf(kernel: OpenClObject): Command | undefined {
    return this.lastLaunches.get(kernel);
  }

  get launchedKernels(): Set<string> {
    return new Set([...this.lastLaunches.keys()].map(({ properties }) => properties.name ?? ''));
  }

  firstTransferOf(buffer: OpenClObject): Command | undefined {
    return this.firstTransfers.get(buffer);
  }

  /** The latest binding for each kernel name and argument index, in order of first use. */
  bindingsOf(memory: OpenClObject): Binding[] {
    return [...(this.bindings.get(memory)?.values() ?? [])];
  }

  add(record: ActivityRecord, log: MetadataLog): void {
    if (record.fact === 'opencl.timed') {
      const command = this.byNumber.get(record.command);
      if (!command) return;
      command.seconds = record.nanoseconds / 1e9;
      if (record.delay === undefined) return;
      const begin = command.time / 1e6 + record.delay / 1e9;
      this.executions.push({ command, begin, end: begin + command.seconds });
      return;
    }
    if (record.fact === 'opencl.recovered') {
      const failure = this.failures.get(`${record.site} ${record.code}`);
      if (failure) failure.recoveredAt = record.time / 1e6;
      return;
    }
    const object = record.id === undefined ? undefined : this.objects.get(record.id);
    if (record.fact === 'opencl.snapshot') {
      if (object) this.addSnapshot(object, record);
      return;
    }
    const resolved = { site: siteOf(record, log), object };
    if (record.fact === 'opencl.error')
      this.failures.set(`${record.site ?? ''} ${record.code}`, { ...record, ...resolved, recoveredAt: null });
    else if (record.fact === 'opencl.stale') this.staleUses.push({ ...record, ...resolved });
    else if (record.fact === 'opencl.host') this.hostMemory.push({ ...record, ...resolved });
    else if (record.fact === 'opencl.reports') this.reportedLaunches.push({ ...record, ...resolved });
    else if (record.fact === 'opencl.unchecked') this.uncheckedLaunches.push({ ...record, ...resolved });
    else this.addCommand({ ...record, ...resolved, seconds: null });
  }

  private addCommand(command: Command): void {
    this.commands.push(command);
    this.byNumber.set(command.number, command);
    const { object } = command;
    if (object?.kind === 'kernel') this.addLaunch(object, command);
    else if (object && !this.firstTransfers.has(object)) this.firstTransfers.set(object, command);
  }

  private addLaunch(kernel: OpenClObject, command: Command): void {
    this.lastLaunches.set(kernel, command);
    command.arguments?.forEach(({ id }, index) => {
      const memory = id === undefined ? undefined : this.objects.get(id);
      if (!memory) return;
      const known = this.bindings.get(memory) ?? new Map<string, Binding>();
      known.set(`${kernel.properties.name ?? ''} ${index}`, { command, kernel, index });
      this.bindings.set(memory, known);
    });
  }

  /**
   * Inserts in command order. Snapshots are recorded as their copies finish, which on an out-of-order queue
   * may be in any order.
   */
  private addSnapshot(memory: OpenClObject, snapshot: Snapshot): void {
    const known = this.snapshots.get(memory) ?? [];
    const rank = ({ command, before }: Snapshot): number => 2 * command + (before ? 0 : 1);
    known.splice(known.findLastIndex((other) => rank(other) <= rank(snapshot)) + 1, 0, snapshot);
    this.snapshots.set(memory, known);
  }
}

import { loadAddon } from './installation';

/** The addon's view of a recording; native/addon/reader/to_javascript.cpp builds these shapes. */
export interface NativeReader {
  /** The job's lock tells whether it runs, unless `running` does. */
  refresh(running?: boolean): Promise<RawRefresh>;
  /** The next batch of a refresh that has `more`. */
  continue(running: boolean): Promise<RawRefresh>;
  /**
   * The calls of each process that was alive at the last refresh, but for those at its `ignored` sites. Empty if only a
   * refresh can tell what has happened.
   */
  countCalls(ignored: readonly (readonly number[])[]): Promise<Float64Array>;
  find(query: RawQuery): Promise<RawPage>;
  /** Returns how many bytes it wrote, or null for an evicted capture. */
  payload(process: number, id: number, offset: number, into: Uint8Array): Promise<number | null>;
  /** Records of the kind `also` come among the events. */
  events(process: number, position: number, pageBytes: number, also: number): Promise<RawEventPage>;
  /** From now on, the calls of each group of sites are numbered together. */
  setCopies(process: number, copies: readonly (readonly number[])[]): Promise<void>;
  watch(process: number, sites: readonly number[], watched: boolean): Promise<void>;
}

export interface RawRefresh {
  readonly running: boolean;
  /** The number of this refresh, from 1. */
  readonly number: number;
  /** The processes that may have changed. */
  readonly processes: readonly RawProcess[];
  readonly more: boolean;
}

export interface RawProcess {
  readonly process: number;
  readonly pid: number;
  readonly startTime: number;
  /** The halves of the clock's reading at `startTime`. */
  readonly startTicksHigh: number;
  readonly startTicksLow: number;
  readonly secondsPerTick: number;
  readonly alive: boolean;
  readonly folder: string;
  /** Set if a relay copies the process from its node. `clockOffset` is in seconds, and already in its times. */
  readonly copy?: { readonly final: boolean; readonly clockOffset: number };
  /** No alarm or timer of the process goes off after this. */
  readonly timersEnd?: number;
  readonly exited: boolean;
  readonly exitCode: number;
  readonly stopErrno: number;
  readonly evictedCalls: number;
  readonly cutCaptures: number;
  readonly threads: readonly RawThread[];
  /** Rows for `readWaitConditions`. */
  readonly requests: Float64Array;
  /** JSON, or empty. */
  readonly crash: Uint8Array;
  /** Whole lines of JSON. */
  readonly newMetadata: Uint8Array;
  readonly damage: readonly string[];
}

export interface RawThread {
  readonly threadId: number;
  readonly calls: number;
  readonly thinned: number;
  /** Rows for `readCounters`. */
  readonly counters: Float64Array;
  /** These two are indexes into `counters`, from 1; 0 is none. */
  readonly currentCounter: number;
  readonly pollCounter: number;
  readonly lastPollTime: number;
  /** How many attribute callbacks the thread is inside. */
  readonly attributeCallbacks: number;
  /** One row for `readWaitConditions`, or none. */
  readonly current: Float64Array;
  /** One row for `readPastCalls`, or none: the last poll that found nothing, or the call after it. */
  readonly poll: Float64Array;
  /** Rows for `readPastCalls`, oldest first. */
  readonly lastCalls: Float64Array;
  /** Rows for `readChannels`. */
  readonly channels: Float64Array;
}

export interface RawQuery {
  readonly processes: readonly { process: number; sites?: readonly number[]; communicator?: number }[];
  readonly receive?: boolean;
  readonly id?: number;
  readonly firstSequence?: number;
  readonly lastSequence?: number;
  readonly firstArrival?: number;
  readonly lastArrival?: number;
  readonly since: number;
  readonly newestFirst: boolean;
  readonly skip: number;
  readonly limit: number;
}

export interface RawPage {
  readonly total: number;
  /** Rows for `readCaptures`. Each takes its `blockCount` rows and `leadingSize` bytes from the other two. */
  readonly captures: Float64Array;
  readonly blocks: Float64Array;
  readonly leadingBytes: Uint8Array;
}

export interface RawEventPage {
  /** Whole records of native/format/event.h, and call records if they were asked for. */
  readonly records: Uint8Array;
  readonly next: number;
  readonly more: boolean;
  /** The history just before these records is gone. */
  readonly lost: boolean;
}

/** All the processes of a refresh. The next batch is read while the caller handles the current one. */
export async function* processesOf(reader: NativeReader, first: RawRefresh): AsyncGenerator<RawProcess> {
  for (let batch: RawRefresh | undefined = first; batch;) {
    const next: Promise<RawRefresh> | undefined = batch.more ? reader.continue(first.running) : undefined;
    // It is awaited only later, or not at all if the caller fails.
    next?.catch(() => undefined);
    yield* batch.processes;
    batch = await next;
  }
}

export function openNativeReader(directory: string, lockFile: string, startedAt: Date): NativeReader {
  const addon = loadAddon('rankscope') as {
    RecordingReader: new (directory: string, lockFile: string, startNanoseconds: number) => NativeReader;
  };
  return new addon.RecordingReader(directory, lockFile, startedAt.getTime() * 1e6);
}

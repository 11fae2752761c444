import { loadAddon } from './installation';

/** The addon's view of a recording; native/addon/reader/to_javascript.cpp builds these shapes. */
export interface NativeReader {
  refresh(): Promise<RawRefresh>;
  find(query: RawQuery): Promise<RawPage>;
  payload(process: number, id: number, offset: number, length: number): Promise<Uint8Array | null>;
  steps(process: number, position: number, pageBytes: number, withCalls: boolean): Promise<RawStepPage>;
  watch(process: number, sites: readonly number[], watched: boolean): Promise<void>;
}

export interface RawRefresh {
  readonly running: boolean;
  /** Of this refresh, from 1. */
  readonly number: number;
  /** Those that may have changed. */
  readonly processes: readonly RawProcess[];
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
  readonly exited: boolean;
  readonly exitCode: number;
  readonly stopErrno: number;
  readonly evictedCalls: number;
  readonly cutCaptures: number;
  readonly threads: readonly RawThread[];
  /** Rows for `readDemands`. */
  readonly requests: Float64Array;
  /** JSON, or empty. */
  readonly crash: Uint8Array;
  /** Whole lines of JSON. */
  readonly newFacts: Uint8Array;
  readonly damage: readonly string[];
}

export interface RawThread {
  readonly threadId: number;
  readonly calls: number;
  readonly thinned: number;
  /** Rows for `readCounters`. */
  readonly counters: Float64Array;
  /** These two number a counter from 1; 0 is none. */
  readonly currentCounter: number;
  readonly pollCounter: number;
  readonly lastPollTime: number;
  /** One row for `readDemands`, or none. */
  readonly current: Float64Array;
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

export interface RawStepPage {
  /** Whole records of native/format/step.h, and call records if they were asked for. */
  readonly records: Uint8Array;
  readonly next: number;
  readonly more: boolean;
  /** The history just before these records is gone. */
  readonly lost: boolean;
}

export const NO_PEER = -1;
export const ANY_PEER = -2;
export const NO_TAG = -(2 ** 31);
export const DEMAND_FLAGS = { sends: 1, receives: 2, unlisted: 4 };

const CALL = ['site', 'communicator', 'peer', 'tag', 'sequence', 'time'] as const;
const DEMAND = [...CALL, 'callNumber', 'callId', 'bytes', 'source', 'sourceTag', 'flags'] as const;
const PAST_CALL = [...CALL, 'ended', 'endTime', 'result'] as const;
const CHANNEL = ['communicator', 'peer', 'tag', 'site', 'mixedTags', 'sent', 'received'] as const;
const COUNTER = ['site', 'peer', 'calls', 'bytesSent', 'bytesReceived', 'seconds'] as const;
const BLOCK = ['peer', 'datatype', 'count', 'displacement'] as const;
const CAPTURE = [
  ...CALL,
  ...(['process', 'id', 'callId', 'callNumber', 'operator', 'receive', 'inPlace'] as const),
  ...([
    'addressHigh',
    'addressLow',
    'datatype',
    'size',
    'capturedSize',
    'blockCount',
    'leadingSize',
  ] as const),
] as const;

type Row<Columns extends readonly string[]> = Readonly<Record<Columns[number], number>>;
export type RawDemand = Row<typeof DEMAND>;
export type RawCounter = Row<typeof COUNTER>;
export type RawBlock = Row<typeof BLOCK>;
export type RawCapture = Row<typeof CAPTURE>;

function rowsOf<Columns extends readonly string[]>(
  columns: Columns,
): (numbers: Float64Array) => Row<Columns>[] {
  return (numbers) =>
    Array.from({ length: numbers.length / columns.length }, (_, index) => {
      const row: Record<string, number> = {};
      columns.forEach((name, column) => (row[name] = numbers[index * columns.length + column] ?? 0));
      return row as Row<Columns>;
    });
}

export const readDemands = rowsOf(DEMAND);
export const readPastCalls = rowsOf(PAST_CALL);
export const readChannels = rowsOf(CHANNEL);
export const readCounters = rowsOf(COUNTER);
export const readBlocks = rowsOf(BLOCK);
export const readCaptures = rowsOf(CAPTURE);

export function openNativeReader(directory: string, lockFile: string, startedAt: Date): NativeReader {
  const addon = loadAddon('rankscope') as {
    RecordingReader: new (directory: string, lockFile: string, startNanoseconds: number) => NativeReader;
  };
  return new addon.RecordingReader(directory, lockFile, startedAt.getTime() * 1e6);
}

// What each MPI and OpenCL call means. No other code draws conclusions from a call's name.
import { CALLS } from '../generated/calls';
import type { Channel } from './waiting';

export type Family =
  | 'init'
  | 'finalize'
  | 'session-init'
  | 'session-finalize'
  | 'abort'
  | 'send'
  | 'receive'
  | 'sendrecv'
  | 'probe'
  // Calls on requests. `MPI_Pready` starts a partition, and `MPI_Win_test` is a test too.
  | 'start'
  | 'start-all'
  | 'wait'
  | 'test'
  | 'cancel'
  // Barriers and collectives on the program's data; not the making of a communicator or window.
  | 'collective'
  // Making, freeing and synchronising a window.
  | 'window'
  // One-sided accesses. Any that fetches is a get.
  | 'put'
  | 'get'
  | 'file'
  // OpenCL
  | 'create'
  | 'build'
  | 'enqueue'
  | 'other';

/** Who gets which part of the result. */
export type ReductionShape =
  'reduce' | 'allreduce' | 'reduce_scatter' | 'reduce_scatter_block' | 'scan' | 'exscan';

export type Collective = {
  /** Where data flows. The "one" is the root. */
  readonly pattern: 'barrier' | 'one-to-all' | 'all-to-one' | 'all-to-all' | 'scan';
  readonly amongNeighbours: boolean;
  /** It takes a count for each rank, so some ranks may exchange nothing. */
  readonly countsVary: boolean;
  /** The buffer has a part for each peer. */
  readonly sendsParts: boolean;
  readonly receivesParts: boolean;
} & (
  | { readonly reduces: true; readonly operation: ReductionShape }
  // The operation is the same for all forms: `gather` for `MPI_Igather_c` too.
  | { readonly reduces: false; readonly operation: string }
);

export interface Call {
  /** Null for a name that no table has. */
  readonly library: 'mpi' | 'opencl' | null;
  /** The same for a call's large-count and `MPIX_` forms, which match each other across ranks. */
  readonly standardName: string;
  readonly family: Family;
  /** Of an MPI call. Only a blocking one waits for its operation to end. */
  readonly form: 'blocking' | 'nonblocking' | 'persistent';
  /** A ready send counts as a standard one. */
  readonly sendMode: 'standard' | 'buffered' | 'synchronous';
  /** The argument positions of the buffers that the probe keeps. */
  readonly buffers: { readonly send?: number; readonly receive?: number };
  readonly collective: Collective | null;
  /** A wait or test for which one of its requests is enough. */
  readonly completesAny: boolean;
  /** Its result depends on every rank's arguments, so it cannot return before all have entered. */
  readonly needsAllRanks: boolean;
  /** It also waits for processes that are not in its communicator. */
  readonly waitsOutsideCommunicator: boolean;
  readonly synchronisation:
    'fence' | 'post' | 'start' | 'complete' | 'wait' | 'lock' | 'unlock' | 'flush' | null;
  /** Its buffers are the rank's own window: as sent before the call, and as received after it. */
  readonly keepsWindow: boolean;
  /** The library provides the window's memory. */
  readonly allocatesWindow: boolean;
  /** A one-sided access that applies an operator. */
  readonly accumulates: boolean;
  /** It gives the address of another rank's memory, through which the ranks may then synchronise unseen. */
  readonly sharesMemory: boolean;
  readonly isPartitioned: boolean;
  readonly fileAccess: 'read' | 'write' | null;
  /** For the program, or inside the library for a window or a file. */
  readonly makesCommunicator: boolean;
  /** Only the members of the group that it is given call it. */
  readonly amongGroup: boolean;
  /** It only asks, as for a rank. Of an OpenCL platform, programs ask what it can do and expect a refusal. */
  readonly isQuery: boolean;
  /** The OpenCL layer lists its commands, with their times on the device. */
  readonly isProfiled: boolean;
}

const UNKNOWN: Call = {
  library: null,
  standardName: '',
  family: 'other',
  form: 'blocking',
  sendMode: 'standard',
  buffers: {},
  collective: null,
  completesAny: false,
  needsAllRanks: false,
  waitsOutsideCommunicator: false,
  synchronisation: null,
  keepsWindow: false,
  allocatesWindow: false,
  accumulates: false,
  sharesMemory: false,
  isPartitioned: false,
  fileAccess: null,
  makesCommunicator: false,
  amongGroup: false,
  isQuery: false,
  isProfiled: false,
};

const table: Readonly<Record<string, Partial<Call>>> = CALLS;
/** Filled on demand, since a job uses few of them. */
const calls = new Map<string, Call>();

/** Anything that names a call, such as a call site. */
interface Named {
  readonly call: string;
}

export function callOf({ call }: Named): Call {
  let known = calls.get(call);
  if (!known) calls.set(call, (known = { ...UNKNOWN, standardName: call, ...table[call] }));
  return known;
}

/** Null for a call that is not a reduction. */
export function reductionOf(site: Named): ReductionShape | null {
  const { collective } = callOf(site);
  return collective?.reduces ? collective.operation : null;
}

/** A reduction or an accumulate. */
export function reduces(site: Named): boolean {
  return reductionOf(site) !== null || callOf(site).accumulates;
}

export function isOneSidedAccess(site: Named): boolean {
  const { family } = callOf(site);
  return family === 'put' || family === 'get';
}

/** File calls, and OpenCL's rectangular and image transfers, have their bytes counted only. */
export function keepsBuffers(site: Named): boolean {
  const { send, receive } = callOf(site).buffers;
  return send !== undefined || receive !== undefined;
}

/** A broadcast has one buffer, which a rank sends in one call and may receive in the next. */
export function isBroadcast(site: Named): boolean {
  const { collective, buffers } = callOf(site);
  return collective?.pattern === 'one-to-all' && buffers.send === buffers.receive;
}

/** The first site at which a process has made a call of this family. */
export function siteOfFamily<Site extends Named>(
  { sites }: { readonly sites: readonly { readonly site: Site }[] },
  family: Family,
): Site | undefined {
  return sites.find(({ site }) => callOf(site).family === family)?.site;
}

export function hasCalled(process: Parameters<typeof siteOfFamily>[0], family: Family): boolean {
  return siteOfFamily(process, family) !== undefined;
}

/** Whether a thread of the process is in a call on a file, or waits for the request of one. */
export function usesFile({
  currentCalls,
}: {
  readonly currentCalls: readonly { site: Named; awaited: readonly ({ site: Named } | null)[] }[];
}): boolean {
  return currentCalls.some((call) =>
    [call, ...call.awaited].some((operation) => operation && callOf(operation.site).family === 'file'),
  );
}

/** The call that a user means, who may type it in any case and without `MPI_`. */
export function callNamed(typed: string): string {
  const bare = (name: string): string => name.toLowerCase().replace(/^mpi_/, '');
  return Object.keys(table).find((name) => bare(name) === bare(typed)) ?? typed;
}

/** Whether a symbol is spelled as a C function of MPI, which need not be one that the probe intercepts. */
export function isMpiSymbol(symbol: string): boolean {
  return /^P?MPIX?_[A-Z][a-z_]/.test(symbol);
}

export function isMpiOrOpenClSymbol(symbol: string): boolean {
  return isMpiSymbol(symbol) || /^cl[A-Z]/.test(symbol);
}

/** Whether the channel counts a window's epochs, and not messages. */
export function isWindowChannel({ site }: Channel): boolean {
  return site !== null && callOf(site).family === 'window';
}

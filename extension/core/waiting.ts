import type { CallSite, Communicator } from './job';
import type { SourceLocation } from './source';

/** What a call or a request needs in order to end. */
export interface Demand {
  /** The `Capture.callId` of its buffers. */
  readonly callId: number;
  /** Of its largest buffer; Infinity if that is unknown, or if the program's own operator has to run. */
  readonly bytes: number;
  /** Whether it sends a message to its peer, with its tag. */
  readonly sends: boolean;
  readonly receive: { readonly source: number | 'any'; readonly tag: number } | null;
}

/** One thread's counts for one peer, communicator and class of tags. */
export interface Channel {
  /** Null for all those with the peer that have no count of their own. */
  readonly communicator: Communicator | null;
  /** Null for the communicator's collectives: `sent` is then the last one's number, and `tag` its root. */
  readonly peer: number | null;
  /** The latest. */
  readonly tag: number;
  readonly mixedTags: boolean;
  /** Of the latest send or collective. */
  readonly site: CallSite | null;
  readonly sent: number;
  readonly received: number;
}

/** What is known of a process that is inside a call. */
export type Standstill =
  /** It has stayed in its calls although it could run, and has no other thread that could call MPI. */
  | 'settled'
  /** Not watched for long enough, starved of processor time, or out of sight. */
  | 'unproven'
  /** Stopped by a signal or a debugger. */
  | 'paused'
  /** Another of its threads may yet call MPI. */
  | 'threaded'
  /** An alarm or a timer may end its call, or may have done so. */
  | 'timer'
  /** It runs an attribute callback, which may communicate even in `MPI_Finalize`. */
  | 'callback'
  /** It has made a call that may have sent or received unseen. */
  | 'unknown-call';

export interface Deadlock {
  readonly world: number;
  /** Names one of its processes, since the world's number changes if an earlier launch shows up late. */
  readonly member?: string;
  /** Each rank that can never go on, with its `progress` at the time. */
  readonly stuck: readonly { readonly rank: number; readonly progress: number }[];
  /** Those at fault. */
  readonly ranks: readonly number[];
  readonly message: string;
  readonly locations: readonly SourceLocation[];
}

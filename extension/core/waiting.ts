import type { CallSite } from './call-site';
import type { Datatype } from './datatype';
import type { Communicator } from './handles';
import type { SourceLocation } from './source';
import type { RankStack } from './stack';

/** What a call or a request needs in order to end. */
export interface WaitCondition {
  /** The `Capture.callId` of its buffers. */
  readonly callId: number;
  /** The size of its largest buffer; Infinity if that is unknown, or if the program's own operator has to run. */
  readonly bytes: number;
  /** Whether it sends a message to its peer, with its tag. */
  readonly sends: boolean;
  readonly receive: { readonly source: number | 'any'; readonly tag: number } | null;
  /** What its receive may take, if that is known. The type signature is that of `datatype`, repeated. */
  readonly room?: { readonly bytes: number; readonly datatype: Datatype | null };
  /** It is a partitioned send with partitions that are not yet marked ready. */
  readonly unready?: true;
}

/** One thread's counts for one peer, communicator and class of tags. */
export interface Channel {
  /** Null for the channel that sums the peer's communicators that have none of their own. */
  readonly communicator: Communicator | null;
  /** Null for the communicator's collectives: `sent` is then the last one's number, and `tag` its root. */
  readonly peer: number | null;
  /** The latest tag. */
  readonly tag: number;
  readonly mixedTags: boolean;
  /** The site of the latest send or collective. */
  readonly site: CallSite | null;
  readonly sent: number;
  readonly received: number;
}

/**
 * Partitioned messages match only each other. A channel of the kind `persistent` has no peer, and its `sent` is the
 * highest sequence number started by the persistent collectives that share it.
 */
export type ChannelKind = 'plain' | 'partitioned' | 'persistent';

/** Whether a process that is inside a call is known to be blocked, or else why not. */
export type BlockedState =
  /** It has stayed in its calls although it could run, and has no other thread that could call MPI. */
  | 'blocked'
  /** Not watched for long enough, starved of processor time, or its threads cannot be sampled. */
  | 'unproven'
  /** Stopped by a signal or a debugger. */
  | 'paused'
  /** Another of its threads may yet call MPI. */
  | 'threaded'
  /** It is in a call on a file, and may be reading or writing. */
  | 'file-io'
  /** An alarm or a timer may end its call, or may have done so. */
  | 'timer'
  /** It runs an attribute callback, which may communicate even in `MPI_Finalize`. */
  | 'callback'
  /** It has made a call that may have sent or received unseen. */
  | 'unknown-call';

/** Very likely a hang. Its `progress` is that of `movesOf`. */
export type Stall = Deadlock;

export interface Deadlock {
  readonly world: number;
  /** Names one of its processes, since the world's number changes if an earlier launch shows up late. */
  readonly member?: string;
  /** Each rank that can never go on, with its `progress` at the time. */
  readonly stuck: readonly { readonly rank: number; readonly progress: number }[];
  /** The ranks at fault. */
  readonly ranks: readonly number[];
  readonly message: string;
  readonly locations: readonly SourceLocation[];
  readonly stacks?: readonly RankStack[];
}

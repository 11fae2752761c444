import type { SourceLocation } from '../../core/source';

// The data for the views of a hung job: plain objects that can be sent to a panel.

export interface ShownCall {
  readonly call: string;
  readonly location: SourceLocation | null;
  /** What to show without a location. */
  readonly place: string;
}

export type WaitState =
  | 'deadlocked'
  | 'stalled'
  | 'waiting'
  | 'polling'
  /** In a call that waits for no rank, as far as is known. */
  | 'in-call'
  | 'paused'
  /** Stopped in the debugger. */
  | 'stopped'
  | 'running'
  | 'exited'
  | 'killed'
  | 'unknown';

/** Ranks that wait at one line for the same ranks, or that are in the same state. */
export interface WaitNode {
  /** `Ranks 0, 2–63`. */
  readonly title: string;
  readonly state: WaitState;
  readonly call: ShownCall | null;
  /** The line at which the debugger holds ranks that are in no call. */
  readonly stoppedAt?: SourceLocation | null;
  /** `rank 1`, `any of ranks 1–3`; empty if the call waits for no rank. */
  readonly waitsFor: string;
  /** Tag and communicator, and why it is not called a deadlock. */
  readonly details: readonly string[];
  /** The longest that one of them has been in the call. */
  readonly seconds: number | null;
}

export interface WaitEdge {
  /** `from` and `to` are indices into the nodes. */
  readonly from: number;
  readonly to: number;
  /** Any one of the node's edges is enough to end the wait. */
  readonly any: boolean;
}

export interface WaitGraph {
  readonly nodes: readonly WaitNode[];
  readonly edges: readonly WaitEdge[];
  readonly nodesLeftOut: number;
  /** Each certain deadlock, in words. */
  readonly deadlocks: readonly string[];
  readonly stalls: readonly string[];
}

export interface QueueRow extends ShownCall {
  readonly direction: 'send' | 'receive';
  readonly rank: number;
  /** `process` and `siteKey` identify this call in the Buffers panel. */
  readonly process: number;
  readonly siteKey: string;
  readonly peer: string;
  readonly tag: string;
  readonly communicator: string;
  /** For a pending operation its size, and for unreceived messages their number. */
  readonly amount: string;
  /** The start of what was sent; null for a receive, and where it was not kept. */
  readonly payload: string | null;
}

export interface Queue {
  readonly rows: readonly QueueRow[];
  /** What may be said if there is no row. */
  readonly empty: string;
  readonly total: number;
}

export interface MessageQueues {
  readonly pending: Queue;
  readonly unreceived: Queue;
}

/** One frame of the merged stacks. A node's children are the functions that it has called. */
export interface StackNode {
  readonly name: string;
  readonly location: SourceLocation | null;
  readonly module: string;
  readonly library: boolean;
  /** `0, 2–63`. */
  readonly ranks: string;
  readonly rankCount: number;
  readonly children: readonly StackNode[];
}

export interface MergedStacks {
  /** Of the main threads. */
  readonly roots: readonly StackNode[];
  readonly otherThreads: readonly StackNode[];
  /** When the stacks were read, unless that is now. */
  readonly caption: string | null;
  /** What they show, in sentences. */
  readonly summary: readonly string[];
  /** Whose stacks are missing and why, in sentences. */
  readonly problems: readonly string[];
}

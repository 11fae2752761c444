import type { CallSite } from './call-site';
import type { Datatype } from './datatype';
import type { Communicator, Operator } from './handles';
import type { Process } from './job';
import type { Layout } from './layout';
import type { NumpyArray } from './numpy-array';

export type Direction = 'send' | 'receive';

/**
 * One buffer of one call. A send is copied when the call begins; a receive when its data has arrived, and
 * it describes what arrived, not what was posted. The bytes are packed as `MPI_Pack` would pack them.
 */
export interface Capture {
  readonly process: Process;
  /** Unique within the process; the way to ask for this capture again. */
  readonly id: number;
  /** The same for the send and the receive of one call, or of one start of a persistent request. */
  readonly callId: number;
  /** Rises by 1 with each call of its thread, kept or not. Threads do not share values. */
  readonly ordinal?: number;
  /** The call that named the buffer: `MPI_Irecv` or `MPI_Recv_init`, never `MPI_Wait` or `MPI_Start`. */
  readonly site: CallSite;
  /**
   * This was the n-th call from its source line on its thread, or the n-th start of its request, from 1. NaN if
   * the recording does not tell, so that it equals no other.
   */
  readonly callNumber: number;
  readonly direction: Direction;
  /** When the call began, in seconds since the job started. */
  readonly time: number;
  readonly communicator: Communicator | null;
  /** A collective's number on its communicator, from 1 and equal on all members; 0 for other calls. */
  readonly sequence: number;
  /** The world rank of the destination, the source or the root; null if the call has none. */
  readonly peer: number | null;
  readonly tag: number | null;
  readonly operator: Operator | null;
  /** Set for a buffer of a one-sided access. */
  readonly access?: {
    /** The sequence number of the fence that ends its epoch; 0 if no fence does. */
    readonly epoch: number;
    /** In the target's units. Null unless `datatype` and `count` also describe the target's bytes. */
    readonly displacement: number | null;
  };
  /** For a part of another capture, which the host has cut out: its packed bytes. */
  readonly bytes?: Uint8Array;
  readonly inPlace: boolean;
  /** It lay in a GPU's device or managed memory. */
  readonly onDevice?: boolean;
  readonly address: bigint;
  /** For the w collectives, the first block's; `blocks` has each one's. */
  readonly datatype: Datatype;
  /** Whole elements in the buffer, over all blocks. */
  readonly count: number;
  /** Bytes of data in the buffer. A message may end inside an element. */
  readonly size: number;
  /** The library did not say how much arrived. This is the buffer as it was posted, and its end may hold older data. */
  readonly unmeasured?: boolean;
  /** Bytes that were kept, from the start. Less than `size` if the buffer was cut. */
  readonly capturedSize: number;
  /** The buffer's parts by peer, in the order of the bytes; empty if it is not divided. */
  readonly blocks: readonly CaptureBlock[];
  /** For bytes that a debugger read: the program's type of one element. */
  readonly declared?: Layout;
  /** Only where the probe read it in this very call. */
  readonly array?: NumpyArray;
  /** That of `array`, or else that of all the arrays that the process passed with this derived datatype. */
  readonly dtype?: Layout;
}

/** The label of a buffer for which `isLeftOnDevice` holds. */
export const LEFT_ON_DEVICE = 'device memory, not captured';

export function isLeftOnDevice(capture: Capture | null): boolean {
  return capture?.onDevice === true && capture.capturedSize === 0;
}

export interface CaptureBlock {
  /** A world rank, or null for a neighbour that does not exist. */
  readonly peer: number | null;
  readonly datatype: Datatype;
  readonly count: number;
  /** Bytes from the buffer's address. */
  readonly displacement: number;
}

/** Every given condition must hold. Matches are ordered by time. */
export interface CaptureQuery {
  /** `Process.id`s. */
  readonly processes?: readonly number[];
  /** `CallSite.key`s. */
  readonly sites?: readonly string[];
  readonly direction?: Direction;
  readonly communicator?: Communicator;
  /** Inclusive. */
  readonly sequences?: { readonly from: number; readonly to: number };
  /** Only captures whose `time` is this or later. */
  readonly since?: number;
  /** Only captures first read in this inclusive range of `Recording.refreshes`. A capture may arrive long after its call. */
  readonly arrivals?: { readonly from: number; readonly to: number };
  /** Only the capture with this `Capture.id`; give its process too. */
  readonly id?: number;
  readonly newestFirst?: boolean;
  readonly skip?: number;
  readonly limit: number;
}

export interface CapturePage {
  /** All matches, before `skip` and `limit`. */
  readonly total: number;
  readonly captures: readonly Capture[];
}

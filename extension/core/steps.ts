import { type END_REASON } from '../generated/format';
import type { Datatype } from './datatype';
import type { CallSite, Communicator, Operator, Peer } from './job';

/** What one call asked for, or how it ended. A process's steps are in the order of its calls. */
export type Step = Posting | Outcome | { readonly kind: 'finalize'; readonly site: CallSite } | StepsEnd;

export interface Posting {
  readonly kind: 'message' | 'collective';
  /** Unique within the process; 0 after the steps have ended. */
  readonly operation: number;
  readonly site: CallSite;
  readonly communicator: Communicator;
  readonly sequence: number;
  readonly operator: Operator | null;
  /** A collective's, as a world rank. */
  readonly root: number | null;
  /** The call returns only when the operation is complete. */
  readonly blocks: boolean;
  readonly send: Side | null;
  readonly receive: Side | null;
}

export interface Amount {
  readonly count: number;
  /** Null if it is not known. */
  readonly datatype: Datatype | null;
}

export interface Envelope {
  readonly peer: Peer;
  readonly tag: number | 'any';
}

/** In a collective, the amount is for each peer, unless `byPeer` has it. */
export interface Side extends Amount, Envelope {
  readonly byPeer: ReadonlyMap<number, Amount> | null;
}

/** The envelope is that of the message received, if there was one. */
export interface Outcome extends Envelope {
  /** `abandoned`: its request was freed while it was active. */
  readonly kind: 'completed' | 'cancelled' | 'abandoned';
  readonly operation: number;
  /** The call that saw it end. */
  readonly site: CallSite | null;
  /** `MPI_Cancel` was called on its request, with or without success. */
  readonly cancelAsked?: boolean;
  /** The library did not say how much arrived, nor, for a wildcard, from where. */
  readonly unmeasured?: boolean;
}

/** The probe's reason, or `lost` where part of the history is gone. */
export type EndReason = keyof typeof END_REASON | 'lost';

/** No step before the first of these is missing. After it, only some collectives are to be trusted. */
export interface StepsEnd {
  readonly kind: 'end';
  readonly reason: EndReason;
}

export interface StepPage {
  readonly steps: readonly Step[];
  /** Where to read on. */
  readonly next: number;
  readonly more: boolean;
}

export function bytesOf({ count, datatype }: Amount): number {
  return count * (datatype?.size ?? 0);
}

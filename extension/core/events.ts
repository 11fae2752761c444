import type { END_REASON } from '../generated/format';
import type { CallSite, Peer } from './call-site';
import type { Datatype } from './datatype';
import type { Communicator, Operator } from './handles';
import type { NumpyArray } from './numpy-array';

/** What one call asked of MPI, or how that ended. A process's events are in the order of its calls. */
export type CommunicationEvent =
  Posting | Outcome | { readonly kind: 'finalize'; readonly site: CallSite } | EventsEnd;

export interface Posting {
  readonly kind: 'message' | 'collective';
  /** Unique within the process; 0 once the probe has stopped writing all events. */
  readonly operation: number;
  readonly site: CallSite;
  readonly communicator: Communicator;
  readonly sequence: number;
  readonly operator: Operator | null;
  /** A collective's root, as a world rank. */
  readonly root: number | null;
  /** The call returns only when the operation is complete. */
  readonly blocks: boolean;
  readonly send: Side | null;
  readonly receive: Side | null;
  /** The probe from any source that found the receive's message, with the tag that it asked for. */
  readonly probe?: { readonly site: CallSite; readonly anyTag: boolean };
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
  readonly array?: NumpyArray;
}

/** The envelope is that of the message received, if there was one. */
export interface Outcome extends Envelope {
  /** `abandoned`: its request was freed while it was active. */
  readonly kind: 'completed' | 'cancelled' | 'abandoned';
  readonly operation: number;
  /** The call that completed it. */
  readonly site: CallSite | null;
  /** `MPI_Cancel` was called on its request, with or without success. */
  readonly cancelAsked?: boolean;
  /** The library did not say how much arrived, nor, for a wildcard, from where. */
  readonly unmeasured?: boolean;
}

/** The probe's reason, or `lost` where part of the history is gone. */
export type EndReason = keyof typeof END_REASON | 'lost';

/** No event is missing before the first of these. After it, only kept collectives have events. */
export interface EventsEnd {
  readonly kind: 'end';
  readonly reason: EndReason;
}

export interface EventPage {
  readonly events: readonly CommunicationEvent[];
  /** The position of the next page. */
  readonly next: number;
  readonly more: boolean;
}

export function bytesOf({ count, datatype }: Amount): number {
  return count * (datatype?.size ?? 0);
}

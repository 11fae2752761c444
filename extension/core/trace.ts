import type { CallSite, Peer } from './call-site';
import type { Outcome, Posting, EventsEnd } from './events';
import type { Communicator } from './handles';

// A process's history with its times, which are in seconds since the job started.

export type TraceRecord = TracedCall | TracedPosting | TracedOutcome | EventsEnd;

/** Which call a record is about. */
export interface CallIdentity {
  /** From 0, within the process. */
  readonly thread: number;
  /** Its number among the thread's calls, from 1. Polls that found nothing have none. */
  readonly ordinal: number;
  readonly begin: number;
  /** The `Capture.callId` of its buffers. */
  readonly callId: number;
}

/** A call that was kept. It is written when it returns: after its postings and before its outcomes. */
export interface TracedCall extends CallIdentity {
  readonly kind: 'call';
  readonly end: number;
  readonly site: CallSite;
  readonly communicator: Communicator | null;
  /** A collective's number on its communicator, else 0. */
  readonly sequence: number;
  readonly peer: Peer;
  readonly tag: number | null;
}

export interface TracedPosting extends CallIdentity {
  readonly kind: 'posting';
  readonly event: Posting;
}

export interface TracedOutcome extends CallIdentity {
  readonly kind: 'outcome';
  readonly end: number;
  readonly event: Outcome;
  readonly bytesSent: number;
  readonly bytesReceived: number;
}

export interface TracePage {
  readonly records: readonly TraceRecord[];
  readonly next: number;
  readonly more: boolean;
}

/** What a timeline needs beyond the history: when its record began, and what came after the kept calls. */
export interface ThreadEnds {
  readonly startTime: number;
  readonly threads: readonly ThreadEnd[];
}

export interface ThreadEnd {
  /** Its time in the MPI calls that have returned. */
  readonly mpiSeconds: () => number;
  /** How many calls have returned. */
  readonly returned: number;
  /** When the last of them did. */
  readonly returnedAt: number;
  /** False while the history may only be lagging behind `returned`. */
  readonly mayLackCalls: boolean;
  /** The call that it is in, or died in. */
  readonly unfinished: Pick<TracedCall, 'site' | 'begin' | 'communicator' | 'peer' | 'tag'> | null;
}

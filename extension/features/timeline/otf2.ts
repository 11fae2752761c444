// The OTF2 records that RankScope writes. A record's arguments are those of the library's function for it, in
// order.

export type EventKind =
  | 'Enter'
  | 'Leave'
  | 'ParameterUnsignedInt'
  | 'MpiSend'
  | 'MpiIsend'
  | 'MpiIsendComplete'
  | 'MpiRecv'
  | 'MpiIrecvRequest'
  | 'MpiIrecv'
  | 'MpiRequestCancelled'
  | 'MpiCollectiveBegin'
  | 'MpiCollectiveEnd'
  | 'NonBlockingCollectiveRequest'
  | 'NonBlockingCollectiveComplete';

export type Otf2Event = readonly [kind: EventKind, time: number, ...values: number[]];

export interface Definition {
  readonly kind:
    | 'ClockProperties'
    | 'String'
    | 'Paradigm'
    | 'SystemTreeNode'
    | 'LocationGroup'
    | 'Location'
    | 'Region'
    | 'Parameter'
    | 'Group'
    | 'Comm'
    | 'InterComm';
  /** A group's members follow its flags, without their count. */
  readonly numbers: Float64Array;
  readonly text: string;
}

/** Wait for each call before making the next. Times are in ticks. */
export interface Otf2Archive {
  writeEvents(location: number, events: readonly Otf2Event[]): Promise<void>;
  /** Each location needs this once, even one without events. */
  closeLocation(location: number): Promise<void>;
  define(definitions: readonly Definition[]): Promise<void>;
  describe(description: string, complete: boolean): Promise<void>;
  close(): Promise<void>;
}

export const TICKS_PER_SECOND = 1e9;

// These numbers are part of the file format.
export const UNDEFINED = 2 ** 32 - 1;
export const ROOT = { none: UNDEFINED, self: UNDEFINED - 1, thisGroup: UNDEFINED - 2 };
export const PARADIGM = { mpi: 4, measurement: 6, openCl: 19 };
export const PARADIGM_CLASS = { process: 0, accelerator: 3 };
export const LOCATION = { thread: 1, acceleratorStream: 2 };
export const LOCATION_GROUP = { process: 1, accelerator: 2 };
export const GROUP = { locationsOfRanks: 4, ranks: 5 };
export const UNSIGNED_PARAMETER = 2;
export const ROLE = {
  function: 1,
  barrier: 15,
  oneToAll: 23,
  allToOne: 24,
  allToAll: 25,
  otherCollective: 26,
  pointToPoint: 28,
  dataTransfer: 30,
  artificial: 31,
};
/** The collectives in the order of OTF2's numbers, named as in `Collective.operation`. */
export const COLLECTIVES = (
  'barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall alltoallv alltoallw ' +
  'allreduce reduce reduce_scatter scan exscan reduce_scatter_block'
).split(' ');

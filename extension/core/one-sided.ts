// What the probe records of one-sided accesses, and of what orders them: native/format/one_sided.h.
import type { ACCESS, ACCESS_EPOCH } from '../generated/format';
import type { CallSite } from './call-site';
import type { Datatype } from './datatype';
import type { CommunicationEvent } from './events';
import type { Communicator } from './handles';

export type OneSidedRecord = AccessRecord | FlushRecord | NextCall | OtherRecord;

interface Timed {
  /** The processor's clock, which only the processes of one host share. */
  readonly ticks: number;
}

/** Every `stride`-th fence epoch from `first` to `last`. */
export interface Epochs {
  readonly first: number;
  readonly last: number;
  readonly stride: number;
}

export interface CollectiveCall {
  readonly communicator: Communicator;
  readonly sequence: number;
}

export interface AccessRecord extends Timed {
  readonly kind: 'access';
  /** Since the job started. */
  readonly seconds: number;
  /** The `Capture.ordinal` of its buffers. */
  readonly call: number;
  readonly site: CallSite;
  readonly window: Communicator;
  readonly target: number;
  readonly displacement: number;
  readonly count: number;
  readonly datatype: Datatype;
  readonly access: keyof typeof ACCESS;
  /** `MPI_SUM`. */
  readonly operator: string | null;
  readonly mode: keyof typeof ACCESS_EPOCH;
  /** The sequence number of the window's next fence, or after a start how many starts have named the target. */
  readonly epoch: number;
  /** Set if it stands for equal accesses in all these. */
  readonly series?: Epochs;
  /** It is the call's own buffer, which lies in the rank's window. The displacement is then in bytes. */
  readonly isOwnBuffer: boolean;
  /** Set if it is no access, but bytes of the rank's own window that have changed by the time of `site`. */
  readonly change?: { readonly before: Uint8Array; readonly after: Uint8Array };
  /** The window does not keep one origin's accumulates in order. */
  readonly isUnordered: boolean;
  /** The rank has used a call that could see another's signal. */
  readonly mayWatch: boolean;
  /** Of the calls before it that communicate by other means, in ticks. */
  readonly lastCallEnd: number;
  readonly lastCollective: CollectiveCall | null;
  /** Set if that collective is the last of them. */
  readonly lastSite: CallSite | null;
}

/** A flush or an unlock. */
export interface FlushRecord extends Timed {
  readonly kind: 'flush';
  readonly site: CallSite | null;
  readonly window: Communicator;
  readonly target: number | 'all';
  readonly isLocal: boolean;
}

/** The first call that communicates by other means since an access was completed. */
export interface NextCall extends Timed {
  readonly kind: 'nextCall';
  readonly site: CallSite | null;
  readonly collective: CollectiveCall | null;
}

export type OtherRecord = Timed &
  (
    | { readonly kind: 'requestEnd'; readonly call: number }
    /** Another rank could see this one get here, through a window. */
    | { readonly kind: 'signal'; readonly sharedUnlockOf: Communicator | null }
    /** The window's post number `exposure` names this origin for the time `epoch`. */
    | {
        readonly kind: 'post';
        readonly window: Communicator;
        readonly origin: number;
        readonly epoch: number;
        readonly exposure: number;
      }
    | { readonly kind: 'lastExclusive'; readonly window: Communicator }
  );

/** The records come among the communication events. An end for the reason `lost` says that some of either are gone. */
export interface OneSidedPage {
  readonly records: readonly (OneSidedRecord | CommunicationEvent)[];
  readonly next: number;
  readonly more: boolean;
}

import type { CallSite, Peer } from '../../core/call-site';
import type { Communicator } from '../../core/handles';
import type { WaitCondition } from '../../core/waiting';

/** A current call or a pending request. */
export interface Operation {
  readonly site: CallSite;
  readonly communicator: Communicator | null;
  readonly peer: Peer;
  readonly tag: number | null;
  readonly sequence: number | null;
  readonly waitCondition: WaitCondition | null;
}

/** Operations that wait for the same ranks share one object, which keeps the graph linear in the number of ranks. */
export interface RankGroup {
  readonly mode: 'all' | 'any';
  readonly ranks: readonly number[];
}

/** What an operation needs from other ranks before it can complete. */
export type Dependency =
  /** By the standard, the operation cannot complete before the ranks in `waitsFor` act. */
  | { readonly kind: 'certain'; readonly waitsFor: RankGroup }
  /**
   * The operation waits for `waitsFor`, but the library may complete it without them, as when it buffers a send.
   * Even so, it can complete only if one of `involved` makes progress.
   */
  | { readonly kind: 'possible'; readonly waitsFor: RankGroup; readonly involved: RankGroup }
  /** The operation is matched and small, so it has completed unless the ranks in `involved` are outside MPI. */
  | { readonly kind: 'none'; readonly involved: RankGroup }
  /** The operation is in progress and may take any time, or too little is known about it. */
  | { readonly kind: 'unknown' };

export const UNKNOWN: Dependency = { kind: 'unknown' };
/**
 * Two ranks that are both inside MPI transfer this much in far less time than it takes to confirm that they are
 * blocked.
 */
export const SMALL_BYTES = 1 << 20;

export function only(rank: number): RankGroup {
  return { mode: 'all', ranks: [rank] };
}

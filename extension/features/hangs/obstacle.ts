import type { CallSite, Communicator, Peer } from '../../core/job';
import type { Demand } from '../../core/waiting';

/** A current call or a pending request. */
export interface Operation {
  readonly site: CallSite;
  readonly communicator: Communicator | null;
  readonly peer: Peer;
  readonly tag: number | null;
  readonly sequence: number | null;
  readonly demand: Demand | null;
}

/** Operations that wait alike share one object, which keeps the graph linear in the number of ranks. */
export interface RankGroup {
  readonly mode: 'all' | 'any';
  readonly ranks: readonly number[];
}

/** What stands between an operation and its end. */
export type Obstacle =
  /** By the standard, it cannot end before `waitsFor` act. */
  | { readonly kind: 'certain'; readonly waitsFor: RankGroup }
  /**
   * It lacks `waitsFor`, but the library may let it end without them, as when it buffers a send. Anything that
   * could still end it needs one of `involved` to move.
   */
  | { readonly kind: 'possible'; readonly waitsFor: RankGroup; readonly involved: RankGroup }
  /** It is matched and small, so it has ended unless `involved` are away from MPI. */
  | { readonly kind: 'none'; readonly involved: RankGroup }
  /** It is under way and may take any time, or too little is known of it. */
  | { readonly kind: 'unknown' };

export const UNKNOWN: Obstacle = { kind: 'unknown' };
/** Two ranks that are both inside MPI move this much in far less time than it takes them to settle. */
export const SMALL_BYTES = 1 << 20;

export function only(rank: number): RankGroup {
  return { mode: 'all', ranks: [rank] };
}

// A screen reads a launch's history in the addon, and tells whether a check would find nothing there. What it
// doubts, the check reads for itself. native/addon/screen has the other side.
import type { CallSite } from './call-site';
import type { Datatype } from './datatype';
import type { EventPage } from './events';
import type { Process } from './job';
import type { ScalarLayout } from './layout';

/** Yields the share that is done, every few milliseconds. */
export type Screen<Result> = AsyncGenerator<number, Result>;

export interface Screens {
  /**
   * For all the ranks of a launch that has ended. Null if any message or collective may be at fault. Datatypes with
   * equal `signatureOf` must match, whatever their counts.
   */
  events(
    processes: readonly Process[],
    signatureOf: (datatype: Datatype) => unknown,
  ): Screen<EventDigest[] | null>;
  reductions(processes: readonly Process[], request: ReductionRequest): Screen<ScreenedReductions>;
  /** For each cell of the range: 1 if an input is NaN, or a result is not plainly right. */
  doubtedCells(type: FoldType, range: CellRange): Uint8Array;
}

/** Of a process's events, only its `finalize`, its `end`, and examples of collectives that ranks enter from different sites. */
export interface EventDigest extends EventPage {
  readonly process: Process;
  /** Of all the operations that were followed. */
  readonly sites: readonly CallSite[];
}

/** A predefined operator on a type for which MPI defines it. */
export interface FoldType {
  readonly operator: string;
  readonly cellSize: number;
  /** Two for a complex number or a pair. */
  readonly parts: readonly { readonly scalar: ScalarLayout; readonly offset: number }[];
}

export interface ReductionRequest {
  /** The reductions whose last buffer came with one of these refreshes. */
  readonly arrivals: { readonly from: number; readonly to: number };
  /** The keys of sites that need no screening. */
  readonly doubtedSites: readonly string[];
  /** It is asked only about named datatypes. */
  readonly foldOf: (operator: string, datatype: Datatype) => FoldType | null;
}

export interface ScreenedReductions {
  /** With those of the request, and every site that shares a reduction with one of them. */
  readonly doubtedSites: readonly string[];
  /** At all other sites: the reductions that have all their buffers, their members' calls, and how many are cut. */
  readonly reductions: number;
  readonly calls: number;
  readonly cut: number;
}

interface NumberedCells {
  readonly first: number;
  readonly view: DataView;
}

export interface CellRange {
  readonly first: number;
  readonly end: number;
  /** In rank order. Each has the whole range. */
  readonly inputs: readonly NumberedCells[];
  /** Each is the fold of so many of the first inputs, and none of fewer than the one before. */
  readonly results: readonly { readonly cells: NumberedCells; readonly inputs: number }[];
}

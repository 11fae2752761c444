import type { Selection } from '../../core/panels/envelope';
import type { Comparison, Tolerance } from './comparison/difference';
import type { FoldStep, Grid } from './grid';
import type { Heading } from './heading';
import type { MemberCall } from './member-calls';
import type { Progress } from './progress';
import type { Remark } from './spread';
import type { Trend } from './trend';
import type { WatchSettings, WatchState } from './watch';

export const CELLS_PER_PAGE = 8;
export const ROWS_PER_PAGE = 64;

export type ReducerTab = 'reduction' | 'trend' | 'watches' | 'compare';

export interface ReducerSelection extends Selection {
  readonly tab?: ReducerTab;
}

export interface ReductionSite {
  readonly key: string;
  readonly label: string;
  /** The processes that call from this site. */
  readonly processes: readonly { readonly id: number; readonly label: string }[];
  /** The site may be called on more than one communicator, so the choice of rank changes what is shown. */
  readonly rankMatters: boolean;
}

/** One rank's calls from one site. */
export interface Calls {
  readonly siteKey: string;
  readonly process: number;
}

/** The kept call nearest to a number, on one side of it. */
export interface CallChoice {
  readonly number: number;
  readonly side: 'before' | 'after';
}

export interface ReductionRequest extends Calls {
  /** Null follows the newest call. */
  readonly call: CallChoice | null;
  /** The view shows the page that holds this cell, and this cell's fold. */
  readonly cell: number;
  readonly firstRow: number;
}

export interface ReductionView {
  readonly heading: Heading;
  readonly callNumber: number;
  /** How many calls were made, including those that sampling did not keep. */
  readonly calls: number;
  readonly cell: number;
  readonly cells: number;
  readonly firstRow: number;
  readonly members: number;
  /** The rows here, and the member states in `progress`, cover one page of ranks. */
  readonly grid: Grid;
  /** For each row, if the ranks came from different lines. */
  readonly memberCalls: readonly (MemberCall | null)[] | null;
  /** A summary of the chosen cell over all members, if they take several pages. */
  readonly spread: readonly Remark[];
  readonly progress: Progress;
  /** While some ranks have not arrived: for each column, the reduction of the inputs so far. */
  readonly partial: readonly (string | null)[] | null;
  readonly steps: readonly FoldStep[];
  readonly replayFailed: boolean;
}

export interface WatchView extends WatchState {
  readonly id: number;
  readonly label: string;
  readonly settings: WatchSettings;
  /** Buffers are being cut, and the running job can be told to keep them whole. */
  readonly canKeepWhole: boolean;
}

/** The places and calls are as the user typed them. */
export interface ComparisonRequest {
  readonly tolerance: Tolerance;
  readonly at: string;
  readonly ignore: string;
  readonly calls: string;
  readonly only: 'both' | 'reductions' | 'messages';
}

export interface ComparisonView extends Comparison {
  readonly nameA: string;
  readonly nameB: string;
}

export interface ReducerApi {
  sites(): ReductionSite[];
  /** Null if none of these calls was kept. */
  reduction(params: ReductionRequest): ReductionView | null;
  trend(params: Calls & { readonly cell: number; readonly field: number }): Trend;
  watches(): WatchView[];
  addWatch(): void;
  changeWatch(params: { readonly id: number; readonly settings: WatchSettings }): void;
  removeWatch(params: { readonly id: number }): void;
  keepWhole(params: { readonly id: number }): void;
  chooseComparison(): void;
  /** Null until a recording has been chosen to compare with. */
  comparison(params: ComparisonRequest): ComparisonView | null;
  /** Opens a message of run A in the Buffers panel. */
  showMessage(params: Calls & { readonly capture: number }): void;
}

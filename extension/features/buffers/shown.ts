import type { Direction } from '../../core/capture';
import type { Severity } from '../../core/finding';
import type { OneCall } from '../../core/one-call';
import type { SourceLocation } from '../../core/source';
import type { NumberFormat } from '../../layout/format';
import type { ByteMap } from './byte-map';
import type { Column } from './columns';
import type { Shape, Tile } from './grid';
import type { HexMap, Row } from './page';
import type { Envelope } from './summary';
import type { ViewAs } from './view-as';

// Requests and replies of the buffer panel. They are plain data, so they can be sent to a webview.

export interface CaptureRef {
  /** A `Process.id`. */
  readonly process: number;
  /** A `Capture.id`. */
  readonly id: number;
}

export interface TableRef extends CaptureRef {
  /** A `Part.id`. */
  readonly part: string;
  readonly viewAs: ViewAs | null;
  /** The capture of the same series that changes are marked against. */
  readonly earlierId: number | null;
}

/** Which buffer to show. A member that is absent or matches nothing falls back to a default. */
export interface BufferChoice {
  readonly siteKey?: string;
  readonly process?: number;
  readonly direction?: Direction;
  readonly part?: string;
  /** The newest capture if absent. A capture of another rank or direction selects the matching call. */
  readonly at?: CaptureRef | { readonly position: number } | { readonly call: OneCall };
}

export interface Labelled<Value> {
  readonly value: Value;
  readonly label: string;
}

export interface ShownSite {
  readonly sites: readonly Labelled<string>[];
  readonly siteKey: string;
  readonly location: SourceLocation | null;
  readonly watched: boolean;
  /** Set if the site is a buffer on an OpenCL device, whose "calls" are snapshots. */
  readonly device?: { readonly isAlive: boolean };
  /** The site is an MPI call, so the job's messages can be searched for NaN. */
  readonly isMpi?: boolean;
  /** Its buffers are the rank's window, before and after the call. */
  readonly isWindow?: boolean;
  readonly processes: readonly Labelled<number>[];
  readonly process: number;
  readonly directions: readonly Direction[];
  readonly direction: Direction;
  /** Null if none of the rank's calls from the site has a buffer in the recording. */
  readonly buffer: ShownBuffer | null;
  /**
   * Set if the site is an array in the debugger, whose "calls" are stops. `absence` says why it was not read.
   */
  readonly variable?: { readonly absence: string | null };
}

export interface ShownBuffer {
  readonly ref: TableRef;
  /** The index among the `kept` captures of its series, from 0. */
  readonly position: number;
  readonly kept: number;
  readonly callNumber: number;
  readonly calls: number;
  readonly earlierCallNumber: number | null;
  /** While the job runs: the seconds since the call, whole. */
  readonly age?: number | undefined;
  readonly sampled: boolean;
  readonly cut: boolean;
  /** It lay in GPU memory, and none of it was copied. */
  readonly leftOnDevice?: boolean;
  /** `3 × particle`. */
  readonly contents: string;
  readonly details: readonly string[];
  /** The start of a buffer of characters, quoted. */
  readonly text?: string | null;
  readonly notes: readonly { readonly severity: Severity; readonly text: string }[];
  readonly parts: readonly Labelled<string>[];
  readonly columns: readonly ShownColumn[];
  readonly rows: number;
  readonly suggestedShape: string;
  /** How the ranks' tiles fit together, where a Cartesian communicator says. */
  readonly tileGrid: Shape | null;
  /** The bytes are a pickle. */
  readonly hasObject?: boolean;
  /** The buffer is a NumPy array in Fortran order. */
  readonly columnMajor?: boolean;
  /** True for the current memory of a stopped rank. */
  readonly editable?: boolean;
}

/** A row of one buffer. */
export interface RowTarget extends Required<BufferChoice> {
  readonly at: CaptureRef;
  readonly row: number;
}

export interface ShownNaN {
  /** The first infinity and the first NaN, in their order, or that there is none. */
  readonly headlines: readonly { readonly text: string; readonly target: RowTarget | null }[];
  readonly notes: readonly string[];
}

/** A row of the tree of a pickled object. */
export interface ObjectRow {
  /** The same for the same place in another object. */
  readonly id: string;
  /** 1 for the root. */
  readonly level: number;
  readonly name: string;
  readonly text: string;
  readonly type: string;
  /** Absent if it has no members. */
  readonly expanded?: boolean;
}

export interface ShownColumn {
  readonly path: string;
  readonly type: string;
  readonly kind: Column['kind'];
}

export interface RowOrder {
  readonly filter: string;
  readonly sort: { readonly path: string; readonly descending: boolean } | null;
}

/** A table's rows, filtered and sorted. */
export interface RowsRef {
  readonly ref: TableRef;
  readonly order: RowOrder;
}

export interface RowRequest extends RowsRef {
  readonly format: NumberFormat;
  /** The first position to fetch, after filtering and sorting. */
  readonly first: number;
  readonly count: number;
}

export interface Page {
  /** The position of `rows[0]` among the `listed` rows. */
  readonly first: number;
  readonly listed: number;
  /** Rows that pass the filter; more than `listed` if the list was cut. */
  readonly matches: number;
  readonly columns: readonly ShownColumn[];
  readonly rows: readonly Row[];
  readonly hex: HexMap;
  /** The extent of one row in memory. */
  readonly extent: number;
}

/** A field's summary, formatted for display. */
export interface FieldStatistics {
  readonly path: string;
  readonly count: number;
  readonly nans: number;
  readonly infinities: number;
  readonly mean: string;
  readonly min: { readonly text: string; readonly row: number } | null;
  readonly max: { readonly text: string; readonly row: number } | null;
  readonly envelope: Envelope;
}

export interface RankStatistics {
  readonly process: number;
  readonly label: string;
  /** Null if the rank has no such buffer; `missing` says why. */
  readonly statistics: FieldStatistics | null;
  readonly missing: string;
  readonly callNumber: number | null;
  readonly cut: boolean;
  /** Why it stands out from the other ranks. */
  readonly outlier: string | null;
}

/** The combined statistics of a range of ranks. Its envelope has a bucket for each rank. */
export interface RangeStatistics {
  /** Its first outlier, or else its first rank. */
  readonly process: number;
  readonly label: string;
  readonly statistics: FieldStatistics;
  /** How many of its ranks stand out, and how many have no such buffer. */
  readonly outliers: number;
  readonly missing: number;
  readonly cut: boolean;
  readonly callNumbers: readonly number[];
}

export interface AcrossRanks {
  /** The ranks in the range that contains the selected rank. */
  readonly ranks: readonly RankStatistics[];
  /** Empty if all ranks fit in one range. */
  readonly ranges: readonly RangeStatistics[];
  readonly total: number;
  /** The first few outliers, of `outlierCount`. */
  readonly outliers: readonly {
    readonly process: number;
    readonly label: string;
    readonly outlier: string;
  }[];
  readonly outlierCount: number;
}

/** The same rows of one field on several ranks. */
export interface SideBySide {
  readonly first: number;
  readonly rows: number;
  readonly ranks: readonly { readonly label: string; readonly cells: readonly string[] }[];
}

export interface HeatMap extends Shape {
  /** Row by row; `height` by `width` of them. A tile is null where `missing` says why. */
  readonly tiles: readonly { readonly label: string; readonly tile: Tile | null; readonly missing: string }[];
  readonly notes: readonly string[];
}

export interface ShownLayout {
  readonly title: string;
  readonly map: ByteMap;
  /** The buffer's offset in the declared type, for a buffer that starts at a later field. */
  readonly shift: number;
  /** The C declaration; empty for an MPI datatype. */
  readonly declaration: string;
}

import type { Direction } from '../../core/capture';
import type { SourceLocation } from '../../core/source';
import type { Kind } from './kinds';

// The requests and replies of the timeline's views: plain data that can be sent to a panel. Times are in seconds
// since the job started.

export interface Interval {
  readonly from: number;
  readonly to: number;
}

/** Both ends are included. */
export interface Range {
  readonly first: number;
  readonly last: number;
}

/** Which processes have rows. */
export interface Scope {
  readonly ranks: Range | null;
  /** A range of indices into the processes that `ranks` selects. */
  readonly part: Range | null;
}

export interface PictureRequest {
  readonly scope: Scope;
  /** Null for the whole job; a number for that many of its last seconds. */
  readonly time: Interval | number | null;
  readonly width: number;
}

/**
 * The bits of a pixel's byte. The share is how much of its time was spent in calls, rounded up. The kind is the
 * one that took most of that time.
 */
export const PIXEL = { kind: 0b111, shareShift: 3, fullShare: 0b111, sampled: 1 << 6, beginsCall: 1 << 7 };

export interface PictureRow {
  readonly label: string;
  /** The row is the first of its rank, or of its range of ranks. */
  readonly leads: boolean;
  /** For a row of several processes, the `Scope.part` that shows only them. */
  readonly part: Range | null;
}

export interface Picture extends Interval {
  readonly extent: Interval;
  readonly width: number;
  readonly rows: readonly PictureRow[];
  /** Row by row. */
  readonly pixels: Uint8Array;
  /** The labels of the calls that are wide enough for one. */
  readonly labels: readonly (Interval & {
    readonly row: number;
    readonly text: string;
    readonly sampled: boolean;
  })[];
  /** For the legend. */
  readonly kinds: readonly (Kind | 'sampled')[];
  readonly arrows: readonly Arrow[];
  /** How many messages pass between these rows in this interval. `arrows` holds a uniform sample of them. */
  readonly messages: number;
  /** What the timeline lacks, in sentences. */
  readonly notes: readonly string[];
}

export interface Arrow extends Interval {
  readonly fromRow: number;
  readonly toRow: number;
}

export interface SpanRequest {
  readonly scope: Scope;
  readonly row: number;
  readonly time: number;
  /**
   * A number picks the nearest call within that many seconds. `next` and `previous` compare the calls' start
   * times.
   */
  readonly reach: number | 'next' | 'previous';
}

/** A call, a command, or a stretch of calls that were not kept. */
export interface ShownSpan extends Interval {
  readonly row: number;
  readonly name: string;
  readonly kind: Kind | 'sampled';
  readonly location: SourceLocation | null;
  readonly place: string;
  readonly details: readonly string[];
}

export interface ShownBufferLink {
  readonly siteKey: string;
  readonly process: number;
  readonly direction: Direction;
  /** A `Capture.id`. */
  readonly capture: number;
}

export interface ShownMessage {
  readonly text: string;
  /** Null if the other rank has no row. */
  readonly arrow: Arrow | null;
  /** What was sent, if it was kept. */
  readonly buffer: ShownBufferLink | null;
}

export interface SpanDetails extends ShownSpan {
  readonly buffers: readonly ShownBufferLink[];
  /** The first few of `messageCount`. */
  readonly messages: readonly ShownMessage[];
  readonly messageCount: number;
}

export interface MatrixRequest {
  readonly world: number;
  /** Null for all ranks. */
  readonly senders: Range | null;
  readonly receivers: Range | null;
}

/** `bins` bins of `step` ranks each. The last may hold fewer. */
export interface MatrixAxis extends Range {
  readonly step: number;
  readonly bins: number;
}

export interface Matrix {
  readonly worlds: readonly { readonly world: number; readonly size: number }[];
  readonly senders: MatrixAxis;
  readonly receivers: MatrixAxis;
  /** A row for each bin of senders. */
  readonly bytes: Float64Array;
  readonly messages: Float64Array;
  readonly notes: readonly string[];
}

export interface RankSeconds {
  readonly rank: number;
  readonly seconds: number;
}

export interface SiteWaiting {
  readonly world: number;
  readonly siteKey: string;
  readonly call: string;
  readonly location: SourceLocation | null;
  readonly place: string;
  /** `calls` and `seconds` are exact totals over all ranks. */
  readonly calls: number;
  readonly seconds: number;
  /** The calls for which every partner's arrival time is known. The fields below cover only these calls. */
  readonly judgedCalls: number;
  readonly judgedSeconds: number;
  readonly waitedSeconds: number;
  /** The longest first. */
  readonly waitedFor: readonly RankSeconds[];
}

export interface Waiting {
  /** The longest wait first. */
  readonly sites: readonly SiteWaiting[];
  readonly notes: readonly string[];
}

export function binOf({ first, last, step }: MatrixAxis, index: number): Range {
  return { first: first + index * step, last: Math.min(last, first + (index + 1) * step - 1) };
}

/** `3` or `0–63`. */
export function formatRange({ first, last }: Range): string {
  return first === last ? `${first}` : `${first}–${last}`;
}

/** Reads `3` or `0-63`. */
export function parseRange(text: string): Range | null {
  const [, first, last = first] = /^\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?$/.exec(text) ?? [];
  return Number(first) <= Number(last) ? { first: Number(first), last: Number(last) } : null;
}

/** Never rounded to all or to none. */
export function formatShare(part: number, whole: number): string {
  const percent = whole > 0 ? Math.min(100, (100 * part) / whole) : 0;
  if (percent > 0 && percent < 1) return '<1%';
  return `${percent > 99 ? Math.floor(percent) : Math.round(percent)}%`;
}

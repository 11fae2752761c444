import type { CallSite } from '../../../core/call-site';
import type { Finding, FindingKind, Severity } from '../../../core/finding';
import type { SourceLocation } from '../../../core/source';
import { PERSISTENT_SEQUENCES } from '../../../generated/format';

/** A reduction's position among those of the job. */
export interface Position {
  /** The same for all reductions on one communicator of one world. */
  readonly series: string;
  readonly sequence: number;
  /** Seconds since the job started. */
  readonly time: number;
}

/** One thing wrong with one reduction. */
export interface Occurrence extends Position {
  readonly kind: FindingKind;
  readonly severity: Severity;
  readonly site: CallSite;
  readonly call: Finding['call'];
  readonly ranks: readonly number[];
  readonly related: readonly SourceLocation[];
  /** Builds the message. It is called only for the first occurrence on each line. */
  readonly describe: () => string;
}

/**
 * Orders by sequence number where possible, since one rank may enter a later reduction before another enters an
 * earlier one. Otherwise orders by time.
 */
export function comparePositions(a: Position, b: Position): number {
  if (a.series !== b.series) return a.time - b.time;
  const ordinary = Math.max(a.sequence, b.sequence) < PERSISTENT_SEQUENCES;
  return ordinary || a.sequence === b.sequence ? a.sequence - b.sequence : a.time - b.time;
}

import type { SourceLocation } from './source';

export type FindingKind =
  | 'not-observed'
  | 'launcher-mismatch'
  | 'layout-mismatch'
  | 'reduction-nan'
  | 'reduction-overflow'
  | 'reduction-wrong-result'
  | 'reduction-ranks-disagree';

export type Severity = 'error' | 'warning' | 'info';

export interface Finding {
  readonly kind: FindingKind;
  readonly severity: Severity;
  /** Those at fault, not those that merely wait for them. */
  readonly ranks: readonly number[];
  readonly message: string;
  /** The first is where the finding is shown; the others are related. */
  readonly locations: readonly SourceLocation[];
}

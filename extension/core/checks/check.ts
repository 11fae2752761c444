import type { Finding, FindingKind } from '../finding';
import type { Recording } from '../recording';
import type { Omission } from './omission';

export interface CheckResult {
  /** All that holds now, not only what is new. */
  readonly findings: readonly Finding[];
  /** What could not be checked and why, in sentences. */
  readonly unchecked: readonly string[];
  /** The part of that which could hide a fault in the user's own code. `run` tells only of this. */
  readonly omissions?: readonly Omission[];
}

/** For the checks that may take long. */
export interface CheckOptions {
  /** Once it is aborted, the check returns what it has found so far, and is not run again. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (fraction: number) => void;
  /** Nobody reads this result, and the history so far will still be there later. A check that is cheaper then may skip this run. */
  readonly mayWait?: boolean;
}

/**
 * Called once for a recording. The function it returns runs after refreshes, never twice at once, and may
 * keep state so as to look only at what is new. The recording may be refreshed whenever it awaits.
 */
export type Check = (recording: Recording) => (options?: CheckOptions) => Promise<CheckResult>;

/** Checks by their subject, which completes "the check of …". */
export type Checks = Readonly<Record<string, Check>>;

/** What one feature adds to the analysis of a job. */
export interface FeatureChecks {
  /** The kinds of finding that the feature introduces. */
  readonly kinds: readonly FindingKind[];
  readonly checks: Checks;
}

import type { CallSite, Peer } from './call-site';
import type { StackFrame } from './source';

export interface Crash {
  /**
   * `mpi-error`: the library ended the job. `exit`: the program called `exit` with a code other than 0.
   * `exception`: no Python code caught one.
   */
  readonly cause: 'signal' | 'abort' | 'mpi-error' | 'exit' | 'exception';
  /** The signal's number, or the code given. */
  readonly code: number;
  /** `text` is empty if it has none. */
  readonly exception?: { readonly type: string; readonly text: string; readonly cut: boolean };
  readonly unixMicroseconds: number;
  readonly threadId: number;
  /** Innermost first. */
  readonly stack: readonly StackFrame[];
}

export interface PastCall {
  readonly site: CallSite;
  readonly peer: Peer;
  readonly tag: number | null;
  readonly sequence: number;
  /** Null if it never returned. */
  readonly result: number | null;
}

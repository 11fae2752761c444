import type { CallSite, Peer } from './call-site';
import type { CodeAddress, CodeSymbol } from './source';
import { baseName } from './wording';

export interface StackFrame extends CodeSymbol {
  readonly address: CodeAddress;
  /** In MPI, the C library or another run-time, as opposed to the user's own code. */
  readonly library: boolean;
}

export interface Crash {
  /** `mpi-error`: the library ended the job. `exit`: the program called `exit` with a code other than 0. */
  readonly cause: 'signal' | 'abort' | 'mpi-error' | 'exit';
  /** The signal's number, or the code given. */
  readonly code: number;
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

/** `solver.c:9 in step`. */
export function describeFrame({ location, caller, address }: StackFrame): string {
  const place = location
    ? `${baseName(location.file)}:${location.line}`
    : `${baseName(address.module)}+0x${address.offset.toString(16)}`;
  return caller ? `${place} in ${caller}` : place;
}

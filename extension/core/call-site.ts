import type { CodeAddress, CodeSymbol } from './source';

export interface CallSite extends CodeSymbol {
  /** The same in every process, and for all calls of one function on one source line. */
  readonly key: string;
  /** `MPI_Send`, `clEnqueueNDRangeKernel`. */
  readonly call: string;
  /** Innermost first. The first is the return address of the call, past any language binding. */
  readonly frames: readonly CodeAddress[];
}

/** A world rank; `any` for a wildcard; null for a call with no single peer. */
export type Peer = number | 'any' | null;

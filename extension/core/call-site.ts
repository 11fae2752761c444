import type { CodeAddress, CodeSymbol, StackFrame } from './source';

/**
 * Why a path lacks its outer frames. `depth`: the stack was too deep. `unwinding`: a frame has no unwind table.
 * `paths`: there were too many paths, and this site stands for all further ones through its call.
 */
export const PATH_CUTS = ['depth', 'unwinding', 'paths'] as const;
export type PathCut = (typeof PATH_CUTS)[number];

/** A function, called through one chain of callers. `location` is the innermost line of the user's own code. */
export interface CallSite extends CodeSymbol {
  /** The same in every process, and for all calls of one function that come through the same source lines. */
  readonly key: string;
  /** `MPI_Send`, `clEnqueueNDRangeKernel`. */
  readonly call: string;
  /** Return addresses, innermost first. The first is that of the call, past any language binding. */
  readonly frames: readonly CodeAddress[];
  /** The same chain in terms of the source, with inlined calls and Python's frames. */
  readonly stack: readonly StackFrame[];
  readonly cut?: PathCut;
  /** What a Python script called to get here, such as `allreduce`. */
  readonly method?: string;
  /** The machine code that makes the call came with the system or from a package manager. */
  readonly installed?: true;
}

/** A world rank; `any` for a wildcard; null for a call with no single peer. */
export type Peer = number | 'any' | null;

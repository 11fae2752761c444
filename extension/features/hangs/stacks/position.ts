import type { SourceLocation } from '../../../core/source';
import { libraryOf, type StackFrame } from '../../../core/stack';
import { formatLocation, shortName } from '../../../core/wording';

const MPI_FUNCTION = /^P?(MPIX?_[A-Z][a-z][a-z_\d]*)$/;
/** What is left on the stack of a function that ends in a tail call: in MPICH, and in Open MPI. */
const IMPLEMENTATION = /^(?:internal_(?=[A-Z])|ompi_mpi_(?=(?:init|finalize|abort)$))(\w)(\w+)$/;
const MPI4PY = /^MPI\.|^mpi4py$/;

/** Where a thread is, as told by its stack alone. */
export interface Position {
  /** Innermost first, from the MPI call outwards: what lies inside one differs from moment to moment. */
  readonly frames: readonly StackFrame[];
  /** The MPI function that it is in; just `MPI` if the library does not show which. */
  readonly call: string | null;
  /** The innermost line of the user's own code. */
  readonly location: SourceLocation | null;
  /** `MPI_Allreduce (ksp.c:31, through VecNorm)`, `newton (spin.c:3)`, `wait_for (io.c:8, in usleep)`. */
  readonly text: string;
}

export function positionOf(whole: readonly StackFrame[]): Position {
  // What starts a program is the same in all, and shows where there is no `main` to end the stack at.
  const start = whole.findIndex(({ caller }) => caller?.startsWith('__libc_start'));
  const stack = start > 0 ? whole.slice(0, start) : whole;
  const entry = findMpiEntry(stack);
  const entered = stack[entry];
  const call = entered ? (mpiFunctionOf(entered) ?? 'MPI') : null;
  const frames = entered
    ? [
        { ...entered, caller: mpiFunctionOf(entered) ?? entered.caller, library: true },
        ...stack.slice(entry + 1),
      ]
    : stack;
  const location = frames.find(isOwnLine)?.location ?? null;
  return { frames, call, location, text: describe(frames, call) };
}

/** The same for stacks that differ only in where their innermost function has got to, unless that has lines. */
export function keyOfFrames(frames: readonly StackFrame[]): string {
  const innermost = frames[0]?.address;
  return frames
    .map((frame) => {
      const { caller, location, address } = frame;
      if (location && (!frame.library || !address)) return `${caller} ${location.file}:${location.line}`;
      return `${caller} ${address?.module} ${address?.offset === innermost?.offset ? '' : address?.offset}`;
    })
    .join('\n');
}

export function isOwnLine({ library, location }: StackFrame): boolean {
  return !library && location !== null;
}

function mpiFunctionOf(frame: StackFrame): string | undefined {
  const { caller, library } = frame;
  const name = MPI_FUNCTION.exec(caller ?? '')?.[1];
  // A linked-in MPI passes for the user's code, but no function of the user's begins with PMPI.
  if (name) return library || caller?.startsWith('P') ? name : undefined;
  const [, initial, rest] = IMPLEMENTATION.exec(caller ?? '') ?? [];
  return initial && isInMpiLibrary(frame) ? `MPI_${initial.toUpperCase()}${rest}` : undefined;
}

function isInMpiLibrary(frame: StackFrame): boolean {
  return frame.mpi !== undefined || MPI4PY.test(libraryOf(frame));
}

/** The outermost, since MPI calls its own functions too; -1 if there is none, or MPI has called the program back. */
function findMpiEntry(stack: readonly StackFrame[]): number {
  const ownModules = new Set(stack.filter(({ library }) => !library).map(({ address }) => address?.module));
  const linkedIn = stack.some((frame) => mpiFunctionOf(frame) && ownModules.has(frame.address?.module));
  const firstOwn = linkedIn ? -1 : stack.findIndex(({ library }, at) => !library && !isPassing(stack, at));
  const inner = firstOwn < 0 ? stack : stack.slice(0, firstOwn);
  const named = inner.findLastIndex((frame) => mpiFunctionOf(frame));
  return named >= 0 ? named : inner.findLastIndex(({ mpi }) => mpi === 'library');
}

/** MPI may call into a preloaded library of the user's, such as an allocator, which is no callback. */
function isPassing(stack: readonly StackFrame[], at: number): boolean {
  const address = stack[at]?.address;
  const entry = stack.findLastIndex((frame) => mpiFunctionOf(frame));
  return (
    !!address && at < entry && !stack.slice(entry).some((frame) => frame.address?.module === address.module)
  );
}

function describe(frames: readonly StackFrame[], call: string | null): string {
  const nameOf = (frame: StackFrame | undefined): string | undefined =>
    frame?.caller ? shortName(frame.caller) : undefined;
  const own = frames.findIndex(isOwnLine);
  const location = frames[own]?.location;
  if (location) {
    const inner = frames
      .slice(call ? 1 : 0, own)
      .findLast((frame) => frame.caller && !(call && isInMpiLibrary(frame)));
    const more = inner ? `, ${call ? 'through' : 'in'} ${nameOf(inner)}` : '';
    return `${call ?? nameOf(frames[own]) ?? 'a function'} (${formatLocation(location)}${more})`;
  }
  const named = frames.slice(call ? 1 : 0).find((frame) => frame.caller && !isInMpiLibrary(frame));
  const [first] = frames;
  if (call) return named ? `${call} (called by ${nameOf(named)} in ${libraryOf(named)})` : call;
  return named ? `${nameOf(named)} (${libraryOf(named)})` : (first && libraryOf(first)) || 'unknown code';
}

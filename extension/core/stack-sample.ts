import type { StackFrame } from './source';
import type { NamedProcess } from './launches';

export interface ThreadStack {
  /** The kernel's id. The main thread's is the pid. */
  readonly id: number;
  readonly name: string;
  /** As `ps` shows it: R runs, S sleeps, T and t are stopped, D waits for a disk. Empty if it is not known. */
  readonly state: string;
  /** Innermost first. */
  readonly frames: readonly StackFrame[];
  /** Its outer frames are missing. */
  readonly cut: boolean;
}

export interface ProcessStacks {
  readonly process: NamedProcess;
  /** The main thread first. */
  readonly threads: readonly ThreadStack[];
  /** Why it has no threads, as a cause and its remedy. */
  readonly failure?: string;
  /** What its records said at that moment: `in MPI_Recv (solver.c:11); waited 4.00 s for rank 0`. */
  readonly activity?: string;
}

/** The stacks of some processes at one moment. */
export interface StackSample {
  readonly unixMilliseconds: number;
  readonly stacks: readonly ProcessStacks[];
}

export function mainThreadOf({ process, threads }: ProcessStacks): ThreadStack | undefined {
  return threads.find(({ id }) => id === process.pid);
}

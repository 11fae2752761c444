import type { Layout } from './layout';

/** The NumPy array that a script passed to mpi4py as a buffer. It starts at the buffer's address. */
export interface NumpyArray {
  readonly dtype: Layout;
  readonly shape: readonly number[];
  /** `C` also where both orders are the same. */
  readonly order: 'C' | 'F';
  /** The call's counts cover all of the array, and no more. Less of it may still arrive in a receive. */
  readonly whole: boolean;
}

import type { MpiIdentity } from '../core/job';

export type MpiFamily = MpiIdentity['family'];

/** The MPI that a program would load. */
export interface MpiLibrary {
  /** Undefined for an ABI that RankScope does not know. */
  readonly family: MpiFamily | undefined;
  readonly file: string | undefined;
}

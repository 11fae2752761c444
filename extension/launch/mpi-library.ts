/** What an MPI is made from, which decides the launchers that can start it. */
export type MpiFamily = 'openmpi' | 'mpich';

/** The MPI that a program would load. */
export interface MpiLibrary {
  /** Undefined for one that is made from neither. */
  readonly family: MpiFamily | undefined;
  readonly file: string | undefined;
}

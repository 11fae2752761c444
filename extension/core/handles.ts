// The MPI objects that calls refer to. Datatypes have a file of their own.
import type { CallSite } from './call-site';
import { memoized } from './collections';
import type { CodeAddress, CodeSymbol } from './source';

export interface Communicator {
  /** The same on all members, within one world. */
  readonly id: string;
  /** From `MPI_Comm_set_name`, or MPI's own name; otherwise empty. */
  readonly name: string;
  /** World ranks by local rank; -1 for a process of another world. */
  readonly members: readonly number[];
  /** The other group of an intercommunicator, else null. */
  readonly remoteMembers: readonly number[] | null;
  /** The grid of a Cartesian communicator, whose ranks are in row-major order; else null. */
  readonly cartesianDimensions: readonly number[] | null;
  readonly createdAt: CallSite | null;
  readonly freed: boolean;
}

export type Operator =
  | { readonly kind: 'predefined'; readonly name: string }
  | {
      readonly kind: 'user';
      readonly commutes: boolean;
      /** The function's entry, not a return address. */
      readonly entry: CodeAddress;
      readonly symbol: CodeSymbol;
      readonly createdAt: CallSite | null;
    };

const setOf = memoized((ranks: readonly number[]) => new Set(ranks));

/** Whether a world rank is in either of its groups. */
export function isMember({ members, remoteMembers }: Communicator, rank: number): boolean {
  return setOf(members).has(rank) || (remoteMembers !== null && setOf(remoteMembers).has(rank));
}

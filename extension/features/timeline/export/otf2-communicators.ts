import { memoized } from '../../../core/collections';
import type { Communicator } from '../../../core/handles';

export interface NumberedCommunicator {
  readonly number: number;
  readonly world: number;
  readonly communicator: Communicator;
}

const localRanksOf = memoized(
  (members: readonly number[]) => new Map(members.map((rank, local) => [rank, local])),
);

/** Converts a world rank to the rank that calls on this communicator use. */
export function peerOn({ members, remoteMembers }: Communicator, worldRank: number): number | undefined {
  return localRanksOf(remoteMembers ?? members).get(worldRank);
}

/** The communicators that an archive's events refer to. */
export class Communicators {
  private readonly known = new Map<string, NumberedCommunicator>();

  get all(): Iterable<NumberedCommunicator> {
    return this.known.values();
  }

  /** Undefined for a communicator with members in another world, since their ranks are not known. */
  numberOf(world: number, communicator: Communicator): number | undefined {
    const { id, members, remoteMembers } = communicator;
    if (localRanksOf(members).has(-1) || (remoteMembers && localRanksOf(remoteMembers).has(-1)))
      return undefined;
    const key = `${world} ${id}`;
    const entry = this.known.get(key) ?? { number: this.known.size, world, communicator };
    this.known.set(key, entry);
    return entry.number;
  }
}

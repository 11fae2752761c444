import { remember } from '../../core/collections';
import type { Communicator } from '../../core/handles';
import type { Process } from '../../core/job';
import { type Launch, launchesOf } from '../../core/launches';
import type { ChannelKind } from '../../core/waiting';
import type { RankGroup } from './dependency';
import { type Unreceived, unreceivedMessages } from './messages';

/** The processes of one `MPI_COMM_WORLD`, with look-ups that are built when first needed. */
export class World {
  readonly byRank: ReadonlyMap<number, Process>;
  private readonly inboxes = new Map<ChannelKind, Map<number, Map<number, Unreceived[]>>>();
  private readonly known = new Map<number, Set<string>>();
  private readonly groups = new Map<readonly number[], RankGroup>();
  private readonly bothSides = new Map<string, readonly number[]>();

  constructor(readonly processes: readonly Process[]) {
    this.byRank = new Map(processes.map((process) => [process.rank, process]));
  }

  /** The messages that `receiver` has not yet received from one sender, or from any. */
  unreceived(receiver: number, sender: number | 'any', kind: ChannelKind = 'plain'): readonly Unreceived[] {
    const inbox = remember(this.inboxes, kind, () => {
      const inboxes = new Map<number, Map<number, Unreceived[]>>();
      for (const messages of unreceivedMessages(this.processes, kind)) {
        const own = remember(inboxes, messages.receiver, () => new Map<number, Unreceived[]>());
        remember(own, messages.sender, (): Unreceived[] => []).push(messages);
      }
      return inboxes;
    }).get(receiver);
    return (sender === 'any' ? [...(inbox?.values() ?? [])].flat() : inbox?.get(sender)) ?? [];
  }

  /** Whether the rank has recorded the communicator. Only then do its counters say anything about it. */
  knows(rank: number, { id }: Communicator): boolean {
    const listed = (): Set<string> => new Set(this.byRank.get(rank)?.communicators.map((own) => own.id));
    return remember(this.known, rank, listed).has(id);
  }

  anyOf(ranks: readonly number[]): RankGroup {
    return remember(this.groups, ranks, (): RankGroup => ({ mode: 'any', ranks }));
  }

  allMembersOf({ id, members, remoteMembers }: Communicator): readonly number[] {
    return remoteMembers ? remember(this.bothSides, id, () => [...members, ...remoteMembers]) : members;
  }
}

export function worldsOf(processes: readonly Process[]): Launch[] {
  return [...launchesOf(processes).values()];
}

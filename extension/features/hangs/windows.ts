import { callOf, isWindowChannel } from '../../core/calls';
import { remember } from '../../core/collections';
import type { Communicator } from '../../core/handles';
import type { Process } from '../../core/job';
import { EPOCH_TAG } from '../../generated/format';
import { type Dependency, type Operation, type RankGroup, UNKNOWN } from './dependency';
import type { World } from './world';

/** By rank, then peer: epochs begun, less those ended. */
type Epochs = Map<number, Map<number, number>>;

/** One-sided synchronisation other than fences, which are collectives. */
export class Windows {
  private epochs: Map<string, Epochs> | undefined;

  constructor(private readonly world: World) {}

  dependencyOf({ rank }: Process, { site, communicator: window, peer }: Operation): Dependency {
    if (!window) return UNKNOWN;
    switch (callOf(site).synchronisation) {
      case 'wait': {
        const origins = this.behind(window, rank, EPOCH_TAG.posted, EPOCH_TAG.completed);
        return origins.ranks.length > 0 ? { kind: 'certain', waitsFor: origins } : UNKNOWN;
      }
      case 'start':
      case 'complete':
        return this.possibly(window, this.behind(window, rank, EPOCH_TAG.started, EPOCH_TAG.posted));
      case 'lock':
        return this.possibly(window, this.holders(window, rank, typeof peer === 'number' ? peer : null));
      default:
        return UNKNOWN;
    }
  }

  private possibly(window: Communicator, waitsFor: RankGroup): Dependency {
    if (waitsFor.ranks.length === 0) return UNKNOWN;
    return { kind: 'possible', waitsFor, involved: this.world.anyOf(window.members) };
  }

  /** The peers that have not yet answered every epoch that the rank has begun with them. */
  private behind(window: Communicator, rank: number, begun: number, answer: number): RankGroup {
    const answers = this.epochsOf(window, answer);
    const ranks = [...(this.epochsOf(window, begun).get(rank) ?? [])]
      .filter(
        ([peer, count]) => this.world.knows(peer, window) && count > (answers.get(peer)?.get(rank) ?? 0),
      )
      .map(([peer]) => peer);
    return { mode: 'all', ranks };
  }

  /** The other ranks whose locks conflict with the requested one. A null target means all targets. */
  private holders(window: Communicator, rank: number, target: number | null): RankGroup {
    const locks = (targets: ReadonlyMap<number, number> | undefined): boolean =>
      target === null ? [...(targets?.values() ?? [])].some(Boolean) : Boolean(targets?.get(target));
    const exclusive = this.epochsOf(window, EPOCH_TAG.lockedExclusive);
    const shared =
      target !== null && locks(exclusive.get(rank)) ? this.epochsOf(window, EPOCH_TAG.lockedShared) : [];
    const ranks = [...exclusive, ...shared].filter(([holder, targets]) => holder !== rank && locks(targets));
    return { mode: 'all', ranks: ranks.map(([holder]) => holder) };
  }

  private epochsOf(window: Communicator, tag: number): Epochs {
    if (!this.epochs) {
      this.epochs = new Map();
      for (const { rank, channels } of this.world.processes) {
        for (const { communicator, peer, tag: kind, sent, received } of channels().filter(isWindowChannel)) {
          if (!communicator || peer === null) continue;
          const epochs = remember(this.epochs, `${communicator.id} ${kind}`, (): Epochs => new Map());
          const own = remember(epochs, rank, () => new Map<number, number>());
          own.set(peer, (own.get(peer) ?? 0) + sent - received);
        }
      }
    }
    return remember(this.epochs, `${window.id} ${tag}`, (): Epochs => new Map());
  }
}

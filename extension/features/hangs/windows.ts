import { type Call, callOf, isWindowChannel } from '../../core/calls';
import { remember } from '../../core/collections';
import type { Communicator } from '../../core/handles';
import type { Process } from '../../core/job';
import { EPOCH_TAG } from '../../generated/format';
import { type Dependency, type Operation, type RankGroup, UNKNOWN } from './dependency';
import type { World } from './world';

/** Less than for messages, since a library may move one-sided data element by element. */
const SMALL_ACCESS_BYTES = 1 << 16;

/** By rank, then peer: epochs begun, less those ended. */
type Epochs = Map<number, Map<number, number>>;

/** One-sided synchronisation other than fences, which are collectives. */
export class Windows {
  private epochs: Map<string, Epochs> | undefined;

  constructor(private readonly world: World) {}

  dependencyOf(
    { rank }: Process,
    { site, communicator: window, peer, waitCondition }: Operation,
  ): Dependency {
    if (!window) return UNKNOWN;
    const target = typeof peer === 'number' ? peer : null;
    switch (callOf(site).synchronisation) {
      case 'wait': {
        const origins = this.behind(window, rank, EPOCH_TAG.posted, EPOCH_TAG.completed);
        return origins.ranks.length > 0 ? { kind: 'certain', waitsFor: origins } : UNKNOWN;
      }
      case 'start':
      case 'complete':
        return this.possibly(window, this.behind(window, rank, EPOCH_TAG.started, EPOCH_TAG.posted));
      case 'lock':
        return this.possibly(window, this.holders(window, rank, target, ['unlock']));
      case 'unlock':
      case 'flush':
        // A library may put off taking the lock until now. If it has the lock, the call only moves data.
        return waitCondition && waitCondition.bytes <= SMALL_ACCESS_BYTES
          ? this.possibly(window, this.holders(window, rank, target, ['lock', 'unlock']))
          : UNKNOWN;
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

  /**
   * The other ranks whose locks conflict with those that the rank has asked for. A null target means all targets.
   * A rank that is itself in one of the calls `passing` for a target is not taken to hold it.
   */
  private holders(
    window: Communicator,
    rank: number,
    target: number | null,
    passing: readonly Call['synchronisation'][],
  ): RankGroup {
    const exclusive = this.epochsOf(window, EPOCH_TAG.lockedExclusive);
    const shared = this.epochsOf(window, EPOCH_TAG.lockedShared);
    const isPassing = (holder: number, locked: number): boolean =>
      (this.world.byRank.get(holder)?.currentCalls ?? []).some(
        ({ site, communicator, peer }) =>
          communicator?.id === window.id &&
          (peer ?? locked) === locked &&
          passing.includes(callOf(site).synchronisation),
      );
    const conflicts = (own: Epochs, others: Epochs): number[] =>
      [...(own.has(rank) ? others : [])].flatMap(([holder, locks]) => {
        const targets = target === null ? [...locks.keys()] : [target];
        const holds = (one: number): boolean =>
          Boolean(locks.get(one) && own.get(rank)?.get(one)) && !isPassing(holder, one);
        return holder !== rank && targets.some(holds) ? holder : [];
      });
    return {
      mode: 'all',
      ranks: [
        ...conflicts(exclusive, exclusive),
        ...conflicts(shared, exclusive),
        ...conflicts(exclusive, shared),
      ],
    };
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

import type { CallSite } from '../../core/call-site';
import { isWindowChannel } from '../../core/calls';
import type { Communicator } from '../../core/handles';
import type { Process } from '../../core/job';
import type { Channel, ChannelKind } from '../../core/waiting';
import { TAG_CLASSES } from '../../generated/format';

/** Messages whose send has begun and whose receive has not ended. */
export interface Unreceived {
  readonly sender: number;
  readonly receiver: number;
  /** Null where the two ranks used too many communicators to count each apart. */
  readonly communicator: Communicator | null;
  /** The tag of the latest such send. With `mixedTags`, the messages' tags may differ from it by multiples of 251. */
  readonly tag: number;
  readonly mixedTags: boolean;
  readonly site: CallSite | null;
  readonly count: number;
}

/**
 * Uses the counters, so it is exact for blocked ranks even with sampling. `world` has the processes of one
 * `MPI_COMM_WORLD`.
 */
export function unreceivedMessages(world: readonly Process[], kind?: ChannelKind): Unreceived[] {
  const recorded = new Set(world.map(({ rank }) => rank));
  const pooledPairs = new Set<string>();
  const forEachChannel = (visit: (channel: Channel, rank: number, peer: number) => void): void => {
    for (const { rank, channels } of world) {
      for (const channel of channels(kind)) {
        const { peer } = channel;
        if (peer !== null && recorded.has(peer) && !isWindowChannel(channel)) visit(channel, rank, peer);
      }
    }
  };
  forEachChannel(({ communicator }, rank, peer) => {
    if (!communicator) pooledPairs.add(`${rank} ${peer}`).add(`${peer} ${rank}`);
  });

  const balances = new Map<string, { -readonly [Field in keyof Unreceived]: Unreceived[Field] }>();
  const keyOf = ({ communicator, tag }: Channel, sender: number, receiver: number): string => {
    const pair = `${sender} ${receiver}`;
    return pooledPairs.has(pair) ? pair : `${pair} ${communicator?.id ?? ''} ${tag % TAG_CLASSES}`;
  };
  forEachChannel((channel, sender, receiver) => {
    if (channel.sent === 0) return;
    const key = keyOf(channel, sender, receiver);
    const before = balances.get(key);
    const { tag, site, sent } = channel;
    balances.set(key, {
      sender,
      receiver,
      communicator: pooledPairs.has(key) ? null : channel.communicator,
      tag,
      mixedTags: channel.mixedTags || (before !== undefined && (before.mixedTags || before.tag !== tag)),
      site,
      count: (before?.count ?? 0) + sent,
    });
  });
  forEachChannel((channel, receiver, sender) => {
    const balance = channel.received > 0 ? balances.get(keyOf(channel, sender, receiver)) : undefined;
    if (balance) balance.count -= channel.received;
  });
  return [...balances.values()].filter(({ count }) => count > 0);
}

/** Whether a receive with this communicator and tag (negative for any) could take one of the messages. */
export function mayMatch(messages: Unreceived, communicator: Communicator, tag: number): boolean {
  if (!messages.communicator) return true;
  if (messages.communicator.id !== communicator.id) return false;
  if (tag < 0 || tag === messages.tag) return true;
  return messages.mixedTags && tag % TAG_CLASSES === messages.tag % TAG_CLASSES;
}

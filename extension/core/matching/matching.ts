import type { Peer } from '../call-site';
import { remember } from '../collections';
import type { Envelope, Outcome, Posting, Side } from '../events';
import { Queue } from './queue';

/** The send or the receive of one operation. */
export interface MessageEnd {
  readonly rank: number;
  readonly posting: Posting;
  readonly side: Side;
  /** As posted, until a receive learns what it got. */
  envelope: Envelope;
  /** Nothing can change any more which message a receive gets. */
  settled: boolean;
  outcome?: Outcome['kind'];
  partner?: MessageEnd;
  /** For the replay without buffering: it has come this far. */
  reached: boolean;
}

interface Channel {
  readonly sends: Queue<MessageEnd>;
  readonly receives: Queue<MessageEnd>;
}

/** The messages to one rank on one communicator. */
interface Inbox {
  readonly rank: number;
  /** By source and tag. */
  readonly channels: Map<string, Channel>;
  /** Receives that are unsettled, or behind an unsettled one that could take their message. */
  held: MessageEnd[];
}

export function isWildcard({ peer, tag }: Envelope): boolean {
  return peer === 'any' || tag === 'any';
}

/**
 * Pairs the sends and receives of one world. Messages do not overtake each other, so the n-th send with an
 * envelope meets the n-th receive that got it.
 */
export class Matcher {
  /** How many ends wait for a partner. */
  backlog = 0;
  private readonly inboxes: Inbox[] = [];
  /** By communicator and rank. */
  private readonly inboxIndex = new Map<string, Map<number, Inbox>>();
  private readonly changedInboxes = new Set<Inbox>();
  private readonly changedChannels = new Map<Channel, () => void>();

  constructor(private readonly onMatch: (send: MessageEnd, receive: MessageEnd) => void) {}

  addSend(rank: number, posting: Posting, side: Side): MessageEnd | undefined {
    if (typeof side.peer !== 'number') return undefined;
    const end: MessageEnd = { rank, posting, side, envelope: side, settled: true, reached: false };
    this.channel(this.inbox(posting, side.peer), keyOf(rank, side.tag)).sends.push(end);
    this.backlog++;
    return end;
  }

  addReceive(rank: number, posting: Posting, side: Side, mayBeCancelled: boolean): MessageEnd | undefined {
    if (side.peer === null) return undefined;
    const settled = !isWildcard(side) && (posting.blocks || !mayBeCancelled);
    const end: MessageEnd = { rank, posting, side, envelope: side, settled, reached: false };
    const inbox = this.inbox(posting, rank);
    inbox.held.push(end);
    this.changedInboxes.add(inbox);
    this.backlog++;
    return end;
  }

  settle(receive: MessageEnd, envelope: Envelope): void {
    if (receive.settled || isWildcard(envelope)) return;
    receive.envelope = envelope;
    receive.settled = true;
    this.changedInboxes.add(this.inbox(receive.posting, receive.rank));
  }

  /** For a wildcard receive that never returned, as when the library aborted in it. */
  settleIfOnlyOneFits(receive: MessageEnd): void {
    const { channels } = this.inbox(receive.posting, receive.rank);
    const [only, ...others] = [...channels.values()]
      .flatMap(({ sends }) => sends.first ?? [])
      .filter(({ rank, side }) =>
        patternsFor(rank, side.tag).includes(keyOf(receive.side.peer, receive.side.tag)),
      );
    if (only && others.length === 0) this.settle(receive, { peer: only.rank, tag: only.side.tag });
  }

  /** Pairs all that can be paired by now. */
  match(): void {
    for (const inbox of this.changedInboxes) this.release(inbox);
    this.changedInboxes.clear();
    for (const [channel, remove] of this.changedChannels) {
      this.pair(channel);
      if (channel.sends.length + channel.receives.length === 0) remove();
    }
    this.changedChannels.clear();
  }

  /** The sends that no receive posted so far can have taken, for receivers that pass the test. */
  unreceived(isClosed: (receiver: number) => boolean): MessageEnd[] {
    return this.inboxes
      .filter(({ rank }) => isClosed(rank))
      .flatMap(({ channels, held }) => {
        const open = new Set(held.filter(isLive).map(({ envelope }) => keyOf(envelope.peer, envelope.tag)));
        return [...channels.values()]
          .flatMap(({ sends }) => sends.toArray())
          .filter(
            (send) => isLive(send) && !patternsFor(send.rank, send.side.tag).some((key) => open.has(key)),
          );
      });
  }

  private release(inbox: Inbox): void {
    const ahead = new Set<string>();
    inbox.held = inbox.held.filter((receive) => {
      const { peer, tag } = receive.envelope;
      // Without a peer, its message came from another world.
      if (!isLive(receive) || peer === null) {
        this.backlog--;
        return false;
      }
      const waits =
        !receive.settled || (ahead.size > 0 && patternsFor(peer, tag).some((key) => ahead.has(key)));
      if (waits) ahead.add(keyOf(peer, tag));
      else this.channel(inbox, keyOf(peer, tag)).receives.push(receive);
      return waits;
    });
  }

  private pair({ sends, receives }: Channel): void {
    for (;;) {
      const [send, receive] = [this.firstLive(sends), this.firstLive(receives)];
      if (!send || !receive) return;
      sends.shift();
      receives.shift();
      this.backlog -= 2;
      send.partner = receive;
      receive.partner = send;
      this.onMatch(send, receive);
    }
  }

  private firstLive(queue: Queue<MessageEnd>): MessageEnd | undefined {
    for (; queue.first && !isLive(queue.first); this.backlog--) queue.shift();
    return queue.first;
  }

  private inbox({ communicator }: Posting, rank: number): Inbox {
    const byRank = remember(this.inboxIndex, communicator.id, () => new Map<number, Inbox>());
    return remember(byRank, rank, () => {
      const inbox: Inbox = { rank, channels: new Map(), held: [] };
      this.inboxes.push(inbox);
      return inbox;
    });
  }

  private channel({ channels }: Inbox, key: string): Channel {
    const channel = remember(channels, key, (): Channel => ({ sends: new Queue(), receives: new Queue() }));
    if (!this.changedChannels.has(channel)) this.changedChannels.set(channel, () => channels.delete(key));
    return channel;
  }
}

function isLive({ outcome }: MessageEnd): boolean {
  return outcome !== 'cancelled';
}

function keyOf(source: Peer, tag: Envelope['tag']): string {
  return `${source ?? ''} ${tag}`;
}

/** The keys of the receives that a message fits. */
function patternsFor(source: Peer, tag: Envelope['tag']): string[] {
  return [keyOf(source, tag), keyOf('any', tag), keyOf(source, 'any'), keyOf('any', 'any')];
}

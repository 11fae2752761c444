import { hasCalled } from '../../../core/calls';
import { groupBy, remember } from '../../../core/collections';
import type { Communicator } from '../../../core/handles';
import type { Process } from '../../../core/job';
import {
  type MessageRow,
  type MessageTotals,
  type RecentMessage,
  without,
} from '../../../core/message-totals';
import { callAt, formatCount } from '../../../core/wording';
import { TAG_CLASSES } from '../../../generated/format';
import { relationOf, type Rows } from './unbalanced-rows';

const MAX_CALLS_NAMED = 3;

/** A rank that has ended, with its totals. */
export class CountedRank {
  readonly rank: number;
  private readonly byPeer: ReadonlyMap<string, readonly MessageRow[]>;
  private counts?: Map<string, number>;

  constructor(
    readonly process: Process,
    readonly totals: MessageTotals,
  ) {
    this.rank = process.rank;
    this.byPeer = groupBy(totals.rows, ({ kind, peer }) => `${kind} ${peer ?? ''}`);
  }

  rowsOf(kind: 'sent' | 'received', peer: number): readonly MessageRow[] {
    return this.byPeer.get(`${kind} ${peer}`) ?? [];
  }

  /** Whether some message of this kind may be in no row. */
  lacks(kind: 'sent' | 'received'): boolean {
    const { metadata } = this.process;
    const isUnmeasured = kind === 'received' && metadata.about('site.unmeasured').length > 0;
    return isUnmeasured || metadata.about(`message.uncounted.${kind}`).length > 0;
  }

  /** How many messages it has received on the channel of one from `sender`. */
  receivedBeside({ communicator, tag }: RecentMessage, sender: number): number {
    return this.countOf(communicator, sender, tag);
  }

  /** The number of its last collective there. */
  lastCollectiveOn(communicator: Communicator | null): number {
    return this.countOf(communicator, null, 0);
  }

  private countOf(communicator: Communicator | null, peer: number | null, tag: number): number {
    const keyOf = (on: Communicator | null, from: number | null, withTag: number): string =>
      `${on?.id ?? ''} ${from === null ? '' : `${from} ${withTag % TAG_CLASSES}`}`;
    if (!this.counts) {
      this.counts = new Map();
      for (const channel of this.process.channels()) {
        const key = keyOf(channel.communicator, channel.peer, channel.tag);
        const before = remember(this.counts, key, () => 0);
        this.counts.set(
          key,
          channel.peer === null ? Math.max(before, channel.sent) : before + channel.received,
        );
      }
    }
    return this.counts.get(keyOf(communicator, peer, tag)) ?? 0;
  }
}

/** The messages from one rank to another. */
export class Route implements Rows {
  readonly left: readonly MessageRow[];
  readonly right: readonly MessageRow[];

  constructor(
    readonly sender: CountedRank,
    readonly receiver: CountedRank,
  ) {
    this.left = sender.rowsOf('sent', receiver.rank);
    this.right = receiver.rowsOf('received', sender.rank);
  }

  /** The recent sends, oldest first. */
  async recent(): Promise<RecentMessage[]> {
    const recent = await this.sender.totals.recent();
    return recent.filter(({ row }) => row.kind === 'sent' && row.peer === this.receiver.rank);
  }

  /** The recent sends that the receiver has not counted. `areAll`: the sums show that there are no others. */
  async unreceived(): Promise<{ messages: RecentMessage[]; areAll: boolean }> {
    const { sender, receiver, left, right } = this;
    const messages = (await this.recent()).filter(
      (sent) => sent.number > receiver.receivedBeside(sent, sender.rank),
    );
    const areLast =
      isOfTwoThreads(this) && !receiver.lacks('received') && !hasCalled(sender.process, 'cancel');
    return { messages, areAll: areLast && relationOf({ left: without(left, messages), right }) !== 'subset' };
  }
}

/** One on each side. Each thread numbers its own messages. */
export function isOfTwoThreads({ left, right }: Rows): boolean {
  return [left, right].every((rows) => rows.every(({ thread }) => thread === rows[0]?.thread));
}

/** `MPI_Send (a.c:9) or MPI_Isend (a.c:12)`, where the sums do not tell which. */
export function eitherCall(rows: readonly Pick<MessageRow, 'site'>[]): string {
  const calls = [...new Set(rows.map(({ site }) => callAt(site)))];
  const rest = calls.length - MAX_CALLS_NAMED;
  return (
    calls.slice(0, MAX_CALLS_NAMED).join(' or ') + (rest > 0 ? ` or one of ${formatCount(rest)} more` : '')
  );
}

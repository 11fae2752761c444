import type { Pacer } from '../../core/pacer';
import { ROWS_AT_A_STRETCH } from './lane';
import { Table } from './table';

/** `fromTrack` and `toTrack` are `Track.serial` numbers. */
export interface HeldMessage {
  readonly sentAt: number;
  readonly receivedAt: number;
  readonly bytes: number;
  readonly sendCallId: number;
  readonly receiveCallId: number;
  readonly fromTrack: number;
  readonly toTrack: number;
  readonly tag: number;
}

export type MessageVisitor = (index: number, fromTrack: number, toTrack: number) => void;

const [SENT_AT, RECEIVED_AT, BYTES, SEND_CALL, RECEIVE_CALL] = [0, 1, 2, 3, 4];
const [FROM, TO, TAG] = [0, 1, 2];

/** Messages in the order in which they were matched, at 52 bytes each. */
export class MessageTable {
  private readonly wide = new Table(Float64Array, 5);
  private readonly narrow = new Table(Int32Array, 3);
  /** For each batch of rows, the interval in which its messages were in flight. */
  private readonly stretches: { from: number; to: number }[] = [];

  get length(): number {
    return this.wide.length;
  }

  push(message: HeldMessage): void {
    const { sentAt, receivedAt } = message;
    const stretch = (this.stretches[Math.floor(this.length / ROWS_AT_A_STRETCH)] ??= {
      from: sentAt,
      to: receivedAt,
    });
    stretch.from = Math.min(stretch.from, sentAt);
    stretch.to = Math.max(stretch.to, receivedAt);
    this.wide.push([sentAt, receivedAt, message.bytes, message.sendCallId, message.receiveCallId]);
    this.narrow.push([message.fromTrack, message.toTrack, message.tag]);
  }

  get(index: number): HeldMessage {
    const { wide, narrow } = this;
    return {
      sentAt: wide.get(index, SENT_AT),
      receivedAt: wide.get(index, RECEIVED_AT),
      bytes: wide.get(index, BYTES),
      sendCallId: wide.get(index, SEND_CALL),
      receiveCallId: wide.get(index, RECEIVE_CALL),
      fromTrack: narrow.get(index, FROM),
      toTrack: narrow.get(index, TO),
      tag: narrow.get(index, TAG),
    };
  }

  /** Visits the messages that were in flight at some time from `from` to `to`. */
  async forEachDuring(from: number, to: number, pacer: Pacer, visit: MessageVisitor): Promise<void> {
    for (const [number, stretch] of this.stretches.entries()) {
      if (stretch.from > to || stretch.to < from) continue;
      this.visitStretch(number * ROWS_AT_A_STRETCH, from, to, visit);
      if (pacer.due) await pacer.rest();
    }
  }

  /** A table with every other message. */
  async thinned(pacer: Pacer): Promise<MessageTable> {
    const table = new MessageTable();
    await this.forEachDuring(-Infinity, Infinity, pacer, (index) => {
      if (index % 2 === 0) table.push(this.get(index));
    });
    return table;
  }

  private visitStretch(first: number, from: number, to: number, visit: MessageVisitor): void {
    const { wide, narrow } = this;
    for (let index = first; index < Math.min(this.length, first + ROWS_AT_A_STRETCH); index++) {
      if (wide.get(index, SENT_AT) > to || wide.get(index, RECEIVED_AT) < from) continue;
      visit(index, narrow.get(index, FROM), narrow.get(index, TO));
    }
  }
}

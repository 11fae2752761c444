import type { Pacer } from '../../core/pacer';
import { ROWS_PER_BATCH } from './lane';
import { Table } from './table';

/** `fromTrack` and `toTrack` are `Track.serial` numbers. */
export interface StoredMessage {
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
  private readonly batches: { from: number; to: number }[] = [];

  get length(): number {
    return this.wide.length;
  }

  push(message: StoredMessage): void {
    const { sentAt, receivedAt } = message;
    const batch = (this.batches[Math.floor(this.length / ROWS_PER_BATCH)] ??= {
      from: sentAt,
      to: receivedAt,
    });
    batch.from = Math.min(batch.from, sentAt);
    batch.to = Math.max(batch.to, receivedAt);
    this.wide.push([sentAt, receivedAt, message.bytes, message.sendCallId, message.receiveCallId]);
    this.narrow.push([message.fromTrack, message.toTrack, message.tag]);
  }

  get(index: number): StoredMessage {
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
    for (const [number, batch] of this.batches.entries()) {
      if (batch.from > to || batch.to < from) continue;
      this.visitBatch(number * ROWS_PER_BATCH, from, to, visit);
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

  private visitBatch(first: number, from: number, to: number, visit: MessageVisitor): void {
    const { wide, narrow } = this;
    for (let index = first; index < Math.min(this.length, first + ROWS_PER_BATCH); index++) {
      if (wide.get(index, SENT_AT) > to || wide.get(index, RECEIVED_AT) < from) continue;
      visit(index, narrow.get(index, FROM), narrow.get(index, TO));
    }
  }
}

import type { CallSite } from './call-site';
import type { Datatype } from './datatype';
import type { Communicator, Operator } from './handles';

/**
 * Sums over some messages or collectives. Both sides give a message the same hash, so two sets with equal sums hold
 * the same envelopes and sizes. See native/format/message_totals.h.
 */
export interface Sums {
  readonly count: number;
  /** This and `weighted` are signed 32-bit numbers, which wrap. */
  readonly hashes: number;
  /** It also depends on each message's place on its channel, or on each collective's amount. */
  readonly weighted: number;
  /** The amounts of collectives. */
  readonly amounts: number;
}

/**
 * One thread's messages at one site with one peer and type signature. Or its collectives with one root, operator and
 * type signature, on communicators that have the same members.
 */
export interface MessageRow extends Sums {
  readonly id: string;
  readonly kind: 'sent' | 'received' | 'collective';
  readonly thread: number;
  readonly site: CallSite;
  /** The signature is this datatype's, repeated. Null if it is empty or unknown. */
  readonly datatype: Datatype | null;
  /** The first. */
  readonly communicator: Communicator | null;
  readonly hasManyCommunicators: boolean;
  /** Or the root. */
  readonly peer: number | null;
  readonly operator: Operator | null;
  readonly leastTag: number;
  readonly mostTag: number;
  readonly leastBytes: number;
  readonly mostBytes: number;
  /** A receive ended after one that was posted later. */
  readonly isOutOfOrder: boolean;
  readonly hasUnknownAmount: boolean;
}

/** A send or a collective, with what it added to its row. */
export interface RecentMessage extends Sums {
  readonly row: MessageRow;
  readonly communicator: Communicator | null;
  /** Among the messages of its `Channel`, or the collective's sequence number. */
  readonly number: number;
  readonly tag: number;
  readonly bytes: number;
}

/** Exact, whatever was sampled. */
export interface MessageTotals {
  readonly rows: readonly MessageRow[];
  /** The newest of each thread, oldest first. */
  readonly recent: () => Promise<readonly RecentMessage[]>;
}

const NO_SUMS: Sums = { count: 0, hashes: 0, weighted: 0, amounts: 0 };

export function sumOf(parts: readonly Sums[]): Sums {
  return parts.reduce((sum, part) => combine(sum, part, 1), NO_SUMS);
}

export function differenceOf(a: Sums, b: Sums): Sums {
  return combine(a, b, -1);
}

/** The rows as if those messages had never been. Rows that are then empty are left out. */
export function without(rows: readonly MessageRow[], messages: readonly RecentMessage[]): MessageRow[] {
  const left = new Map(rows.map((row) => [row.id, row]));
  for (const message of messages) {
    const row = left.get(message.row.id);
    if (row) left.set(row.id, { ...row, ...differenceOf(row, message) });
  }
  return [...left.values()].filter(({ count }) => count > 0);
}

function combine(a: Sums, b: Sums, sign: 1 | -1): Sums {
  return {
    count: a.count + sign * b.count,
    hashes: (a.hashes + sign * b.hashes) | 0,
    weighted: (a.weighted + sign * b.weighted) | 0,
    amounts: a.amounts + sign * b.amounts,
  };
}

import { bytesOf } from '../../core/events';
import type { MessageEnd } from '../../core/matching/matching';
import { formatCount, callAt } from '../../core/wording';
import { compareOrders } from './array-order';
import { alsoOn, type FindingCollector } from './finding-collector';
import { compareSignatures, describeAmount, explainDifference } from './signatures';

export const SAME_TYPES_REQUIRED =
  'MPI requires the same basic types on both sides, even where the bits would fit.';

/**
 * A receive buffer may be larger than the message, but the message's type signature must be a prefix of the
 * receive's.
 */
export function checkMessage(send: MessageEnd, receive: MessageEnd, collector: FindingCollector): void {
  const difference = compareSignatures(send.side, receive.side);
  const truncated = receive.side.datatype !== null && bytesOf(send.side) > bytesOf(receive.side);
  const order = compareOrders(send, receive);
  if (!difference && !truncated && !order) return;
  const ranks = [receive.rank, send.rank];
  const calls = [receive, send].map(({ rank, posting: { site } }) => ({ rank, site }));
  const call = { rank: receive.rank, direction: 'receive' } as const;
  const shared = { ranks, calls, call, sites: calls.map(({ site }) => site) };
  if (order) collector.add({ ...shared, ...order, kind: 'layout-mismatch', variant: order.severity });
  const sent = `${callAt(send.posting.site)} on rank ${send.rank} sends ${describeAmount(send.side)}`;
  const received = `${callAt(receive.posting.site)} on rank ${receive.rank}`;
  if (difference) {
    collector.add({
      ...shared,
      kind: 'type-mismatch',
      severity: difference.benign ? 'warning' : 'error',
      variant: `${difference.benign}`,
      describe: (all) =>
        `${sent}, but ${received} receives it as ${describeAmount(receive.side)}` +
        `${explainDifference(difference, send.side, receive.side)}.` +
        (difference.benign ? ` ${SAME_TYPES_REQUIRED}` : '') +
        alsoOn(ranks, all),
    });
  }
  if (truncated) {
    collector.add({
      ...shared,
      kind: 'truncation',
      severity: 'error',
      describe: (all) =>
        `${sent} (${formatCount(bytesOf(send.side))} B), but ${received} has room for only ` +
        `${describeAmount(receive.side)} (${formatCount(bytesOf(receive.side))} B).${alsoOn(ranks, all)}`,
    });
  }
}

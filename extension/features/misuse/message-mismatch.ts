import type { CallSite } from '../../core/call-site';
import { type Amount, bytesOf } from '../../core/events';
import type { MessageEnd } from '../../core/matching/matching';
import { formatCount, callAt } from '../../core/wording';
import { compareOrders } from './array-order';
import { alsoOn, type FindingCollector, type Occurrence } from './finding-collector';
import { compareSignatures, describeAmount, explainDifference } from './signatures';

export const SAME_TYPES_REQUIRED =
  'MPI requires the same basic types on both sides, even where the bits would fit.';

/** One side of a message. */
interface Party {
  readonly rank: number;
  readonly site: CallSite;
  readonly amount: Amount;
}

export function checkMessage(send: MessageEnd, receive: MessageEnd, collector: FindingCollector): void {
  const partyOf = ({ rank, posting: { site }, side }: MessageEnd): Party => ({ rank, site, amount: side });
  const [sender, receiver] = [partyOf(send), partyOf(receive)];
  const order = compareOrders(send, receive);
  if (order)
    collector.add({
      ...placesOf(sender, receiver),
      ...order,
      kind: 'layout-mismatch',
      variant: order.severity,
    });
  for (const fault of checkAmounts(sender, receiver)) collector.add(fault);
}

/**
 * A receive buffer may be larger than the message, but the message's type signature must be a prefix of the
 * receive's.
 */
export function checkAmounts(send: Party, receive: Party): Occurrence[] {
  const difference = compareSignatures(send.amount, receive.amount);
  const truncated = receive.amount.datatype !== null && bytesOf(send.amount) > bytesOf(receive.amount);
  if (!difference && !truncated) return [];
  const places = placesOf(send, receive);
  const sent = `${callAt(send.site)} on rank ${send.rank} sends ${describeAmount(send.amount)}`;
  const received = `${callAt(receive.site)} on rank ${receive.rank}`;
  const faults: Occurrence[] = [];
  if (difference) {
    faults.push({
      ...places,
      kind: 'type-mismatch',
      severity: difference.benign ? 'warning' : 'error',
      variant: `${difference.benign}`,
      describe: (all) =>
        `${sent}, but ${received} receives it as ${describeAmount(receive.amount)}` +
        `${explainDifference(difference, send.amount, receive.amount)}.` +
        (difference.benign ? ` ${SAME_TYPES_REQUIRED}` : '') +
        alsoOn(places.ranks, all),
    });
  }
  if (truncated) {
    faults.push({
      ...places,
      kind: 'truncation',
      severity: 'error',
      describe: (all) =>
        `${sent} (${formatCount(bytesOf(send.amount))} B), but ${received} has room for only ` +
        `${describeAmount(receive.amount)} (${formatCount(bytesOf(receive.amount))} B).${alsoOn(places.ranks, all)}`,
    });
  }
  return faults;
}

function placesOf(send: Party, receive: Party): Pick<Occurrence, 'ranks' | 'calls' | 'call' | 'sites'> {
  const calls = [receive, send].map(({ rank, site }) => ({ rank, site }));
  const call = { rank: receive.rank, direction: 'receive' } as const;
  return { ranks: [receive.rank, send.rank], calls, call, sites: [receive.site, send.site] };
}

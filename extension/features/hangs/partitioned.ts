import { callOf } from '../../core/calls';
import type { Process } from '../../core/job';
import { type Dependency, only, type Operation, SMALL_BYTES, UNKNOWN } from './dependency';
import { mayMatch } from './messages';
import type { World } from './world';

/** A partitioned message counts as sent once all its partitions are marked ready. */
export function partitionedDependency(world: World, { rank }: Process, operation: Operation): Dependency {
  const { site, communicator, peer, tag, waitCondition } = operation;
  const bytes = waitCondition?.bytes ?? 0;
  if (!communicator || typeof peer !== 'number' || tag === null || tag < 0) return UNKNOWN;
  // The probe does not count those that are empty, or whose size it does not know.
  if (bytes === 0 || bytes === Infinity || !world.knows(peer, communicator)) return UNKNOWN;
  const isSent = (receiver: number, sender: number): boolean =>
    world.unreceived(receiver, sender, 'partitioned').some((sent) => mayMatch(sent, communicator, tag));
  const other = only(peer);
  const matched: Dependency = bytes <= SMALL_BYTES ? { kind: 'none', involved: other } : UNKNOWN;
  if (callOf(site).family === 'receive')
    return isSent(rank, peer) ? matched : { kind: 'certain', waitsFor: other };
  if (waitCondition?.unready) return { kind: 'certain', waitsFor: only(rank) };
  const isStarted = world.byRank.get(peer)?.pendingRequests.some((receive) => {
    const { isPartitioned, family } = callOf(receive.site);
    const fits = [rank, 'any'].includes(receive.peer ?? '') && [tag, -1].includes(receive.tag ?? -1);
    return isPartitioned && family === 'receive' && fits && receive.communicator?.id === communicator.id;
  });
  return isStarted || !isSent(peer, rank) ? matched : { kind: 'possible', waitsFor: other, involved: other };
}

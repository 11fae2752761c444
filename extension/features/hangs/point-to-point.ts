import { callOf, hasCalled } from '../../core/calls';
import { remember } from '../../core/collections';
import type { Communicator } from '../../core/handles';
import type { Process } from '../../core/job';
import { ANY_TAG } from '../../generated/format';
import { type Dependency, only, type Operation, SMALL_BYTES, UNKNOWN } from './dependency';
import { mayMatch } from './messages';
import type { World } from './world';

interface Posted {
  /** How many receives there are with each pattern. */
  readonly counts: Map<string, number>;
  /** For each receive, how many with the same pattern were posted before it, and so are matched first. */
  readonly ahead: Map<Operation, number>;
  /** The process has called MPI_Cancel. A cancelled request looks like any other until it is waited for. */
  readonly cancels: boolean;
}

function patternOf({ id }: Communicator, source: number | 'any', tag: number): string {
  return `${id} ${source} ${tag}`;
}

export class PointToPoint {
  private readonly posted = new Map<Process, Posted>();
  private readonly available = new Map<string, number>();

  constructor(private readonly world: World) {}

  dependenciesOf(process: Process, operation: Operation, blocking: boolean): Dependency[] {
    const { waitCondition, communicator } = operation;
    if (!waitCondition || !communicator || (!waitCondition.receive && !waitCondition.sends)) return [UNKNOWN];
    return [
      ...(waitCondition.receive ? [this.ofReceive(process, operation, communicator, blocking)] : []),
      ...(waitCondition.sends ? [this.ofSend(process, operation, communicator, blocking)] : []),
    ];
  }

  private ofReceive(process: Process, operation: Operation, on: Communicator, blocking: boolean): Dependency {
    const { source = 'any', tag = ANY_TAG } = operation.waitCondition?.receive ?? {};
    if (source !== 'any' && !this.world.knows(source, on)) return UNKNOWN;
    const senders = source === 'any' ? this.world.anyOf(on.remoteMembers ?? on.members) : only(source);
    const messages = remember(this.available, `${process.rank} ${patternOf(on, source, tag)}`, () =>
      this.world
        .unreceived(process.rank, source)
        .reduce((sum, sent) => sum + (mayMatch(sent, on, tag) ? sent.count : 0), 0),
    );
    const { ahead, cancels } = this.postedBy(process);
    if (messages > (cancels ? 0 : (ahead.get(operation) ?? 0))) {
      return isSmall(operation) ? { kind: 'none', involved: senders } : UNKNOWN;
    }
    return cancels && !blocking
      ? { kind: 'possible', waitsFor: senders, involved: senders }
      : { kind: 'certain', waitsFor: senders };
  }

  private ofSend(process: Process, operation: Operation, on: Communicator, blocking: boolean): Dependency {
    const { peer, site } = operation;
    const { sendMode } = callOf(site);
    const tag = operation.tag ?? ANY_TAG;
    const receiver = typeof peer === 'number' ? this.world.byRank.get(peer) : undefined;
    if (!receiver || !this.world.knows(receiver.rank, on)) return UNKNOWN;
    const involved = only(receiver.rank);
    const sent = this.world.unreceived(receiver.rank, process.rank).find((all) => mayMatch(all, on, tag));
    // A blocking send is the newest with its envelope, so each unreceived message before it uses up a receive
    // first.
    const place = blocking && sent?.communicator && !sent.mixedTags ? sent.count : 1;
    const { counts } = this.postedBy(receiver);
    const receives = ([process.rank, 'any'] as const)
      .flatMap((source) => [patternOf(on, source, tag), patternOf(on, source, ANY_TAG)])
      .reduce((sum, pattern) => sum + (counts.get(pattern) ?? 0), 0);
    if (!sent || receives >= place || sendMode === 'buffered') {
      return isSmall(operation) ? { kind: 'none', involved } : UNKNOWN;
    }
    // A nonblocking send may have completed long ago, and the unreceived message may be a later one.
    return blocking && sendMode === 'synchronous'
      ? { kind: 'certain', waitsFor: involved }
      : { kind: 'possible', waitsFor: involved, involved };
  }

  private postedBy(process: Process): Posted {
    return remember(this.posted, process, () => {
      const posted: Posted = {
        counts: new Map(),
        ahead: new Map(),
        cancels: hasCalled(process, 'cancel'),
      };
      for (const operation of [...process.pendingRequests, ...process.currentCalls]) {
        const { communicator, waitCondition } = operation;
        if (!communicator || !waitCondition?.receive) continue;
        const pattern = patternOf(communicator, waitCondition.receive.source, waitCondition.receive.tag);
        const ahead = posted.counts.get(pattern) ?? 0;
        posted.ahead.set(operation, ahead);
        posted.counts.set(pattern, ahead + 1);
      }
      return posted;
    });
  }
}

function isSmall({ waitCondition }: Operation): boolean {
  return waitCondition !== null && waitCondition.bytes <= SMALL_BYTES;
}

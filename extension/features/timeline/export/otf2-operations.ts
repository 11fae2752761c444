import { callOf, type Collective } from '../../../core/calls';
import { bytesOf, type Posting, type Side } from '../../../core/events';
import type { Process } from '../../../core/job';
import type { TracedCall, TracedOutcome, TracedPosting } from '../../../core/trace';
import { COLLECTIVES, type Otf2Event, ROOT } from '../otf2';
import { type Communicators, peerOn } from './otf2-communicators';

/** Undefined for collectives that OTF2 has no number for, such as the neighbourhood collectives. */
function collectiveOf({ site }: Posting): Collective | undefined {
  const { collective } = callOf(site);
  return collective && !collective.amongNeighbours ? collective : undefined;
}

/** Turns one process's communication events into OTF2's MPI events, with times in seconds. */
export class Operations {
  /** Some operations were left out, since their communicator has members in another world. */
  leftOut = false;
  private blocking: TracedPosting | undefined;
  private readonly requests = new Map<number, TracedPosting>();

  constructor(
    private readonly process: Process,
    private readonly communicators: Communicators,
  ) {}

  post(posted: TracedPosting): Otf2Event[] {
    const { event, begin } = posted;
    const { send, receive, blocks, operation } = event;
    const communicator = this.numberOf(event);
    this.leftOut ||= communicator === undefined;
    const isCollective = event.kind === 'collective';
    // A request that is posted after the communication events have ended has no recorded completion.
    if (communicator === undefined || (isCollective && (!collectiveOf(event) || !(blocks || operation))))
      return [];
    if (blocks) this.blocking = posted;
    else this.requests.set(operation, posted);
    if (isCollective) {
      return [
        blocks
          ? ['MpiCollectiveBegin', begin]
          : ['NonBlockingCollectiveRequest', begin, requestOf(event, 'send')],
      ];
    }
    const events: Otf2Event[] = [];
    const receiver = receiverOf(event);
    if (send && receiver !== undefined) {
      const message = [receiver, communicator, Number(send.tag), bytesOf(send)];
      events.push(
        blocks ? ['MpiSend', begin, ...message] : ['MpiIsend', begin, ...message, requestOf(event, 'send')],
      );
    }
    if (receive && receive.peer !== null && !blocks)
      events.push(['MpiIrecvRequest', begin, requestOf(event, 'receive')]);
    return events;
  }

  complete({ event: outcome, end, bytesReceived }: TracedOutcome): Otf2Event[] {
    const blocked = this.blocking?.event.operation === outcome.operation;
    const { event } = (blocked ? this.blocking : this.requests.get(outcome.operation)) ?? {};
    if (!event) return [];
    if (blocked) this.blocking = undefined;
    else this.requests.delete(outcome.operation);
    if (event.kind === 'collective') return [this.endOfCollective(event, end)];
    const events: Otf2Event[] = [];
    const cancelled = outcome.kind === 'cancelled';
    if (!blocked && receiverOf(event) !== undefined) {
      events.push([cancelled ? 'MpiRequestCancelled' : 'MpiIsendComplete', end, requestOf(event, 'send')]);
    }
    if (!event.receive || event.receive.peer === null) return events;
    const request = requestOf(event, 'receive');
    const sender = typeof outcome.peer === 'number' ? peerOn(event.communicator, outcome.peer) : undefined;
    if (cancelled) events.push(['MpiRequestCancelled', end, request]);
    if (outcome.kind === 'completed' && sender !== undefined) {
      // Infinity is written as OTF2_UNDEFINED_UINT64.
      const length = outcome.unmeasured ? Infinity : bytesReceived;
      const message = [sender, this.numberOf(event) ?? 0, Number(outcome.tag), length];
      events.push(blocked ? ['MpiRecv', end, ...message] : ['MpiIrecv', end, ...message, request]);
    }
    return events;
  }

  /** A blocking collective has no completion event, so it ends when its call returns. */
  leave({ callId, end }: TracedCall): Otf2Event[] {
    const { blocking } = this;
    if (blocking?.callId !== callId || blocking.event.kind !== 'collective') return [];
    this.blocking = undefined;
    return [this.endOfCollective(blocking.event, end)];
  }

  private endOfCollective(event: Posting, time: number): Otf2Event {
    const { communicator, send, receive, blocks } = event;
    const { operation = '', pattern, sendsParts, receivesParts } = collectiveOf(event) ?? {};
    const peers = (communicator.remoteMembers ?? communicator.members).length;
    const values = [
      ...[COLLECTIVES.indexOf(operation), this.numberOf(event) ?? 0, this.rootOf(event, pattern)],
      sizeOf(send, sendsParts ? peers : 1),
      sizeOf(receive, receivesParts ? peers : 1),
    ];
    return blocks
      ? ['MpiCollectiveEnd', time, ...values]
      : ['NonBlockingCollectiveComplete', time, ...values, requestOf(event, 'send')];
  }

  private rootOf({ communicator, root }: Posting, pattern: Collective['pattern'] | undefined): number {
    if (pattern !== 'one-to-all' && pattern !== 'all-to-one') return ROOT.none;
    const local = root === null ? undefined : peerOn(communicator, root);
    return local ?? (root === this.process.rank ? ROOT.self : ROOT.thisGroup);
  }

  private numberOf({ communicator }: Posting): number | undefined {
    return this.communicators.numberOf(this.process.world, communicator);
  }
}

function receiverOf({ send, communicator }: Posting): number | undefined {
  return typeof send?.peer === 'number' ? peerOn(communicator, send.peer) : undefined;
}

/** `MPI_Isendrecv` is one operation and two of OTF2's requests. */
function requestOf({ operation }: Posting, side: 'send' | 'receive'): number {
  return 2 * operation + (side === 'send' ? 0 : 1);
}

function sizeOf(side: Side | null, parts: number): number {
  if (!side?.byPeer) return side ? parts * bytesOf(side) : 0;
  return [...side.byPeer.values()].reduce((sum, amount) => sum + bytesOf(amount), 0);
}

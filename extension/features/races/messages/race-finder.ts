import { callOf } from '../../../core/calls';
import { remember } from '../../../core/collections';
import type { CommunicationEvent, Outcome, Posting } from '../../../core/events';
import { HappensBefore, type Moment } from '../../../core/matching/happens-before';
import type { MessageEnd } from '../../../core/matching/matching';
import { Queue } from '../../../core/matching/queue';
import { type Message, type Race, Wildcards } from './wildcards';

/** A receive that stays open, as for a signal to stop, holds back no more than this many later ones. */
const MAX_HELD_RECEIVES = 4096;

interface Operation {
  readonly rank: number;
  readonly posting: Posting;
  posted?: Moment;
  ended?: Moment;
  outcome?: Outcome['kind'];
  /** The send whose message it receives. */
  source?: Operation;
}

interface RankState {
  readonly active: Map<number, Operation>;
  readonly receives: Queue<Operation>;
  readonly wildcards: Wildcards;
  /** The receives that were passed over while they were open. */
  readonly skipped: Operation[];
}

/** Finds the message races in the communication events of one world. */
export class RaceFinder {
  private readonly order: HappensBefore;
  private readonly ranks = new Map<number, RankState>();
  private readonly operations = new WeakMap<Posting, Operation>();
  private readonly unmatchedSends = new Set<Operation>();

  constructor(
    size: number,
    private readonly report: (race: Race) => void,
  ) {
    this.order = new HappensBefore(size, (send, receive) => this.pair(send, receive));
  }

  get backlog(): number {
    return this.order.backlog;
  }

  /** Takes a rank's next event. */
  add(rank: number, event: CommunicationEvent, mayCancel: boolean): void {
    const state = this.stateOf(rank);
    if (event.kind === 'message') {
      this.post(state, { rank, posting: event }, mayCancel);
      return;
    }
    const operation = 'tag' in event ? state.active.get(event.operation) : undefined;
    if (!operation || !('tag' in event)) {
      this.order.add(rank, event, mayCancel);
      return;
    }
    state.active.delete(event.operation);
    this.order.add(rank, event, mayCancel, (moment) => {
      operation.ended = moment;
      operation.outcome = event.kind;
      this.handOver(state, MAX_HELD_RECEIVES);
    });
  }

  /** Reports the races that the events so far show. */
  advance(): void {
    this.order.advance();
  }

  /** Call it after the last `advance`. A message that nobody has received may be a rival too. */
  conclude(): void {
    for (const state of this.ranks.values()) this.handOver(state, 0);
    for (const send of this.unmatchedSends) {
      const message = send.outcome === 'cancelled' ? undefined : messageOf(send);
      const state = typeof message?.side.peer === 'number' ? this.ranks.get(message.side.peer) : undefined;
      if (message && state && !state.skipped.some((open) => mayHold(open, message)))
        state.wildcards.addRival(message);
    }
  }

  private post(state: RankState, operation: Operation, mayCancel: boolean): void {
    const { rank, posting } = operation;
    state.active.set(posting.operation, operation);
    this.operations.set(posting, operation);
    if (posting.send) this.unmatchedSends.add(operation);
    this.order.add(rank, posting, mayCancel, (moment) => {
      operation.posted = moment;
      if (posting.receive) state.receives.push(operation);
    });
  }

  private pair(send: MessageEnd, receive: MessageEnd): void {
    const [source, operation] = [send, receive].map(({ posting }) => this.operations.get(posting));
    if (!source || !operation) return;
    this.unmatchedSends.delete(source);
    operation.source = source;
  }

  /** Passes on the receives that have ended, until at most `held` wait behind an open one. */
  private handOver({ receives, wildcards, skipped }: RankState, held: number): void {
    for (let next = receives.first; next && (next.ended ?? receives.length > held); next = receives.first) {
      receives.shift();
      const { posting, posted, ended, outcome, source } = next;
      const message = source && messageOf(source);
      // In a ring of MPI_Sendrecv, it would keep all earlier ones in memory.
      next.source = undefined;
      if (message && posted && ended && outcome === 'completed')
        wildcards.addReceive(posting, message, posted, ended);
      else if (!source && outcome !== 'cancelled' && skipped.length < MAX_HELD_RECEIVES) skipped.push(next);
    }
  }

  private stateOf(rank: number): RankState {
    return remember(this.ranks, rank, () => ({
      active: new Map(),
      receives: new Queue(),
      wildcards: new Wildcards(rank, this.report),
      skipped: [],
    }));
  }
}

function messageOf(send: Operation): Message | undefined {
  const { rank, posting, posted } = send;
  if (!posting.send || !posted) return undefined;
  const isSynchronous = callOf(posting.site).sendMode === 'synchronous';
  const matched = (): Moment | undefined =>
    isSynchronous && send.outcome === 'completed' ? send.ended : undefined;
  return { sender: rank, posting, side: posting.send, posted, matched };
}

function mayHold(
  { posting: { communicator, receive } }: Operation,
  { sender, posting, side }: Message,
): boolean {
  return (
    communicator.id === posting.communicator.id &&
    [sender, 'any'].includes(receive?.peer ?? -1) &&
    [side.tag, 'any'].includes(receive?.tag ?? -1)
  );
}

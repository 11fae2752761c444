import { callOf } from '../calls';
import type { CommunicationEvent, Outcome, Posting } from '../events';
import { Matcher, type MessageEnd } from './matching';
import { Queue } from './queue';

/** A point in one rank's events, with its vector clock. */
export interface Moment {
  readonly rank: number;
  /** How many events and marks the rank has up to here. */
  readonly step: number;
  /** By rank, the last step that happens before this one. Moments share it, so its own rank's entry may lag. */
  readonly clock: Readonly<Uint32Array>;
}

/** Whether `a` comes before `b` in every run that matches the same messages. */
export function happensBefore(a: Pick<Moment, 'rank' | 'step'>, b: Moment): boolean {
  return a.rank === b.rank ? a.step < b.step : a.step <= (b.clock[a.rank] ?? 0);
}

interface Operation {
  readonly posting: Posting;
  readonly send?: MessageEnd;
  readonly receive?: MessageEnd;
  instance?: CollectiveInstance;
}

interface CollectiveInstance {
  readonly entries: Map<number, Moment>;
  readonly waiting: Set<RankState>;
  clockOfAll?: Uint32Array;
}

interface Step {
  readonly posts?: Operation;
  readonly completes?: Operation;
  readonly visit?: (moment: Moment) => void;
}

interface RankState {
  readonly rank: number;
  readonly steps: Queue<Step>;
  readonly active: Map<number, Operation>;
  added: number;
  now: Moment;
  hasEnded: boolean;
}

/**
 * Orders one world's communication events. A send comes before the end of its receive, a receive before the end of its
 * synchronous send, and a rank's entry into a collective before the return of those that get its data. Probes, files,
 * partitioned messages and one-sided accesses have no events, and order nothing here.
 *
 * A step is visited once all that happens before it is known. One that depends on missing events never is.
 */
export class HappensBefore {
  private waitingSteps = 0;
  private readonly states = new Map<number, RankState>();
  private readonly runnable = new Set<RankState>();
  private readonly instances = new Map<string, CollectiveInstance>();
  private readonly posted = new WeakMap<MessageEnd, Moment>();
  private readonly matcher: Matcher;
  private readonly start: Uint32Array;

  /** `onMatch` hears of each pair before the end of its receive is visited. */
  constructor(size: number, onMatch?: (send: MessageEnd, receive: MessageEnd) => void) {
    this.start = new Uint32Array(size);
    this.matcher = new Matcher((send, receive) => {
      onMatch?.(send, receive);
      this.wake(send.rank);
      this.wake(receive.rank);
    });
  }

  /** How much waits in memory for events that have not come. */
  get backlog(): number {
    return this.waitingSteps + this.matcher.backlog;
  }

  /** Takes a rank's next event. `mayCancel`: the rank calls `MPI_Cancel` at some time. */
  add(rank: number, event: CommunicationEvent, mayCancel: boolean, visit?: (moment: Moment) => void): void {
    const state = this.stateOf(rank);
    if (event.kind === 'end') state.hasEnded = true;
    if (state.hasEnded) return;
    if ('communicator' in event) this.post(state, event, mayCancel, visit);
    else if ('operation' in event) this.complete(state, event, visit);
    else this.push(state, { visit });
  }

  /** Adds a point between two events, and returns its step; undefined if the rank's events have ended. */
  mark(rank: number, visit?: (moment: Moment) => void): number | undefined {
    const state = this.stateOf(rank);
    if (state.hasEnded) return undefined;
    this.push(state, { visit });
    return state.added;
  }

  /** Visits all that can be visited by now. */
  advance(): void {
    this.matcher.match();
    for (const state of this.runnable) {
      this.runnable.delete(state);
      this.run(state);
    }
  }

  private post(state: RankState, posting: Posting, mayCancel: boolean, visit: Step['visit']): void {
    const { send, receive } = posting.kind === 'message' ? posting : { send: null, receive: null };
    const operation: Operation = {
      posting,
      send: send ? this.matcher.addSend(state.rank, posting, send) : undefined,
      receive: receive ? this.matcher.addReceive(state.rank, posting, receive, mayCancel) : undefined,
    };
    this.push(state, { posts: operation, visit });
    // A fence, or the making of a communicator, has no event for its end.
    if (posting.kind === 'message' || callOf(posting.site).collective)
      state.active.set(posting.operation, operation);
    else if (posting.blocks) this.push(state, { completes: operation });
  }

  private complete(state: RankState, outcome: Outcome, visit: Step['visit']): void {
    const operation = state.active.get(outcome.operation);
    state.active.delete(outcome.operation);
    const { send, receive } = operation ?? {};
    if (send) send.outcome = outcome.kind;
    if (receive) receive.outcome = outcome.kind;
    if (receive && outcome.kind !== 'abandoned')
      this.matcher.settle(receive, outcome.kind === 'completed' ? outcome : { peer: null, tag: 0 });
    this.push(state, { completes: outcome.kind === 'completed' ? operation : undefined, visit });
  }

  private push(state: RankState, step: Step): void {
    state.steps.push(step);
    state.added++;
    this.waitingSteps++;
    this.runnable.add(state);
  }

  private run(state: RankState): void {
    for (let step = state.steps.first; step; step = state.steps.first) {
      const clock = step.completes ? this.clockAfter(state, step.completes) : state.now.clock;
      if (!clock) return;
      state.now = { rank: state.rank, step: state.now.step + 1, clock };
      state.steps.shift();
      this.waitingSteps--;
      if (step.posts) this.reach(state.now, step.posts);
      step.visit?.(state.now);
    }
  }

  private reach(moment: Moment, operation: Operation): void {
    const { posting, send, receive } = operation;
    for (const end of [send, receive]) {
      if (end) this.posted.set(end, moment);
      if (end?.partner) this.wake(end.partner.rank);
    }
    if (posting.kind !== 'collective') return;
    const key = `${posting.communicator.id} ${posting.sequence}`;
    const instance: CollectiveInstance = this.instances.get(key) ?? {
      entries: new Map(),
      waiting: new Set(),
    };
    this.instances.set(key, instance);
    operation.instance = instance;
    instance.entries.set(moment.rank, moment);
    const isFull = instance.entries.size === sizeOf(posting);
    if (isFull) this.instances.delete(key);
    if (!isFull && moment.rank !== posting.root && callOf(posting.site).collective?.pattern !== 'scan')
      return;
    for (const waiter of instance.waiting) this.runnable.add(waiter);
    instance.waiting.clear();
  }

  /** Undefined while a rank that the operation waits for has not come far enough. */
  private clockAfter(state: RankState, operation: Operation): Moment['clock'] | undefined {
    const { posting, send, receive, instance } = operation;
    if (instance) return this.clockAfterCollective(state, posting, instance);
    const ends = [receive, callOf(posting.site).sendMode === 'synchronous' ? send : undefined];
    const causes = ends.flatMap((end) => (end ? [end.partner && this.posted.get(end.partner)] : []));
    return causes.every((cause) => cause !== undefined) ? join(state.now.clock, causes) : undefined;
  }

  private clockAfterCollective(
    state: RankState,
    posting: Posting,
    instance: CollectiveInstance,
  ): Moment['clock'] | undefined {
    const { entries } = instance;
    const own = entries.get(state.rank);
    const causes = sourcesOf(posting, state.rank)?.map((rank) => entries.get(rank));
    if (causes?.every((cause) => cause !== undefined)) return join(state.now.clock, causes);
    if (causes || entries.size < sizeOf(posting)) {
      instance.waiting.add(state);
      return undefined;
    }
    instance.clockOfAll ??= join(this.start, [...entries.values()]);
    return own?.clock === state.now.clock ? instance.clockOfAll : join(instance.clockOfAll, [state.now]);
  }

  private wake(rank: number): void {
    this.runnable.add(this.stateOf(rank));
  }

  private stateOf(rank: number): RankState {
    const state = this.states.get(rank) ?? {
      rank,
      steps: new Queue(),
      active: new Map(),
      added: 0,
      now: { rank, step: 0, clock: this.start },
      hasEnded: false,
    };
    this.states.set(rank, state);
    return state;
  }
}

function sizeOf({ communicator }: Posting): number {
  return communicator.members.length + (communicator.remoteMembers?.length ?? 0);
}

/** The ranks whose entry into a collective comes before this rank's return. Undefined for all of them. */
function sourcesOf({ site, root, communicator }: Posting, rank: number): readonly number[] | undefined {
  const pattern = communicator.remoteMembers ? undefined : callOf(site).collective?.pattern;
  if (pattern === 'scan') return communicator.members.slice(0, communicator.members.indexOf(rank));
  if (root === null) return undefined;
  if (pattern === 'one-to-all') return root === rank ? [] : [root];
  return pattern === 'all-to-one' && root !== rank ? [] : undefined;
}

function join(clock: Moment['clock'], moments: readonly Moment[]): Uint32Array {
  if (moments.length === 0) return clock;
  const joined = clock.slice();
  for (const other of new Set(moments.map((moment) => moment.clock))) {
    for (let rank = 0; rank < joined.length; rank++)
      joined[rank] = Math.max(joined[rank] ?? 0, other[rank] ?? 0);
  }
  for (const { rank, step } of moments) joined[rank] = Math.max(joined[rank] ?? 0, step);
  return joined;
}

import type { CallSite } from '../../core/call-site';
import { callOf, hasCalled } from '../../core/calls';
import { bytesOf } from '../../core/events';
import type { Process } from '../../core/job';
import { Matcher, type MessageEnd } from '../../core/matching/matching';
import { MAX_BACKLOG, type StopReason } from '../../core/matching/stop-reasons';
import type { TracedCall, TracedOutcome, TracedPosting, TraceRecord } from '../../core/trace';
import { lineKeyOf } from '../../core/sites';
import { waitsForOthers } from './call-kinds';
import { CollectiveInstance, CollectiveInstances } from './collective-instances';
import { SiteTally, Wait } from './waiting';

/** A message whose receive has ended. */
export interface Message {
  readonly sender: Process;
  readonly sent: TracedPosting;
  readonly receiver: Process;
  readonly received: TracedOutcome;
}

/** When and why the tracking of a rank's messages stopped. */
export interface Stop {
  readonly process: Process;
  readonly time: number;
  readonly reason: StopReason;
}

interface Endpoint {
  readonly process: Process;
  readonly posted: TracedPosting;
  readonly end: MessageEnd;
  readonly receives: boolean;
  /** The probe that waited for a receive's message. */
  readonly probe?: Wait | undefined;
  partner?: Endpoint;
  outcome?: TracedOutcome;
  wait?: Wait | undefined;
}

interface Operation {
  readonly posted: TracedPosting;
  readonly endpoints: readonly Endpoint[];
  readonly instance: CollectiveInstance | undefined;
}

interface RankState {
  process: Process;
  /** The operation of the blocking call that the rank is in. `requests` has those of its nonblocking calls. */
  blocking?: Operation | undefined;
  readonly requests: Map<number, Operation>;
  lastPosting?: TracedPosting;
  lastProbe?: TracedCall;
  lastWait?: { readonly callId: number; readonly wait: Wait };
  time: number;
  stop?: StopReason;
}

/** Follows one world's messages and collectives through time, and tallies who waited for whom. */
export class WorldTracker {
  /** By `lineKeyOf`. */
  readonly tallies = new Map<string, SiteTally>();
  /** By rank: when it entered `MPI_Init`, and when it left `MPI_Finalize`. */
  readonly initBegins = new Map<number, number>();
  readonly finalizeEnds = new Map<number, number>();
  private readonly ranks = new Map<number, RankState>();
  private readonly unmatched = new Map<MessageEnd, Endpoint>();
  private readonly instances = new CollectiveInstances();
  private matcher = new Matcher((send, receive) => this.pair(send, receive));
  private abandoned?: StopReason;
  private finalizing?: CollectiveInstance;

  constructor(private readonly onMessage: (message: Message) => void) {}

  get stops(): Stop[] {
    return [...this.ranks.values()].flatMap(({ process, stop, time }) => {
      const reason = stop ?? this.abandoned;
      return reason ? [{ process, time, reason }] : [];
    });
  }

  add(process: Process, records: readonly TraceRecord[]): void {
    const state: RankState = this.ranks.get(process.rank) ?? { process, requests: new Map(), time: 0 };
    state.process = process;
    this.ranks.set(process.rank, state);
    const cancels = hasCalled(process, 'cancel');
    for (const record of records) {
      if (record.kind === 'call') this.leave(process, state, record);
      else if (state.stop ?? this.abandoned) continue;
      else if (record.kind === 'end') state.stop = record.reason;
      else if (record.kind === 'posting') this.post(process, state, record, cancels);
      else this.complete(process, state, record);
    }
    this.matcher.match();
    if (this.matcher.backlog > MAX_BACKLOG) this.abandon('backlog');
  }

  private post(process: Process, state: RankState, posted: TracedPosting, cancels: boolean): void {
    const { event, begin } = posted;
    const endpoints: Endpoint[] = [];
    const add = (end: MessageEnd | undefined, receives: boolean): void => {
      if (!end) return;
      const endpoint = {
        process,
        posted,
        end,
        receives,
        probe: receives ? this.probeBefore(process, state, posted) : undefined,
      };
      this.unmatched.set(end, endpoint);
      endpoints.push(endpoint);
    };
    const isMessage = event.kind === 'message';
    if (isMessage && event.send) add(this.matcher.addSend(process.rank, event, event.send), false);
    if (isMessage && event.receive)
      add(this.matcher.addReceive(process.rank, event, event.receive, cancels), true);
    const instance = isMessage ? undefined : this.instances.arrive(process.rank, begin, event);
    if (event.blocks) state.blocking = { posted, endpoints, instance };
    else state.requests.set(event.operation, { posted, endpoints, instance });
    state.lastPosting = posted;
    state.time = begin;
  }

  /** A probe is taken to have waited for the message that the very next call receives. */
  private probeBefore(
    process: Process,
    { lastProbe: probe }: RankState,
    posted: TracedPosting,
  ): Wait | undefined {
    const { thread, ordinal, event } = posted;
    if (probe?.thread !== thread || probe.ordinal !== ordinal - 1) return undefined;
    const fits =
      probe.communicator?.id === event.communicator.id && [event.receive?.peer, 'any'].includes(probe.peer);
    return fits ? this.newWait(process, probe.site, probe).expectPartner() : undefined;
  }

  private complete(process: Process, state: RankState, outcome: TracedOutcome): void {
    const { event } = outcome;
    const blocked = state.blocking?.posted.event.operation === event.operation;
    const operation = blocked ? state.blocking : state.requests.get(event.operation);
    if (!operation) return;
    if (blocked) state.blocking = undefined;
    else state.requests.delete(event.operation);
    if (event.kind === 'cancelled' && operation.endpoints.some(({ partner }) => partner)) {
      this.abandon('cancelled');
      return;
    }
    const wait = event.kind === 'completed' ? this.waitOf(process, state, outcome) : undefined;
    if (wait && operation.posted.event.kind === 'collective') {
      // Without an instance the wait stays unresolved, and so is not counted.
      wait.expectPartner();
      operation.instance?.await(process.rank, wait);
    }
    for (const endpoint of operation.endpoints) {
      endpoint.end.outcome = event.kind;
      if (event.kind === 'cancelled') {
        this.unmatched.delete(endpoint.end);
        if (endpoint.receives) this.matcher.settle(endpoint.end, { peer: null, tag: 0 });
      } else if (event.kind === 'completed') {
        if (endpoint.receives) this.matcher.settle(endpoint.end, event);
        endpoint.outcome = outcome;
        endpoint.wait = wait?.expectPartner();
        this.finish(endpoint);
      }
    }
  }

  /**
   * Handles a call's return. Collectives are tracked through their calls too, since calls are still recorded after
   * the communication events have ended.
   */
  private leave(process: Process, state: RankState, call: TracedCall): void {
    const { site, communicator, sequence, peer, begin } = call;
    const { family, form } = callOf(site);
    let instance: CollectiveInstance | undefined;
    if (family === 'probe' && form === 'blocking') {
      state.lastProbe = call;
    } else if (family === 'init' || family === 'session-init') {
      if (!this.initBegins.has(process.rank)) this.initBegins.set(process.rank, begin);
    } else if (family === 'finalize') {
      this.finalizeEnds.set(process.rank, call.end);
      instance = this.finalizing ??= new CollectiveInstance(process.mpi?.worldSize ?? 1);
      instance.arrive(process.rank, begin, null);
    } else if (!communicator || sequence === 0 || form === 'persistent') {
      return;
    } else if (state.lastPosting?.callId !== call.callId) {
      const root = typeof peer === 'number' ? peer : null;
      instance = this.instances.arrive(process.rank, begin, { site, communicator, sequence, root });
    } else {
      instance = state.blocking?.instance;
      state.blocking = undefined;
    }
    if (instance && form === 'blocking') {
      instance.await(process.rank, this.newWait(process, site, call).expectPartner());
    }
  }

  /** One `Wait` is shared by all the operations that a call completes. */
  private waitOf(process: Process, state: RankState, outcome: TracedOutcome): Wait | undefined {
    const { callId, event } = outcome;
    if (!event.site || !waitsForOthers(event.site)) return undefined;
    if (state.lastWait?.callId !== callId) {
      state.lastWait = { callId, wait: this.newWait(process, event.site, outcome) };
    }
    return state.lastWait.wait;
  }

  private newWait({ rank }: Process, site: CallSite, { begin, end }: TracedCall | TracedOutcome): Wait {
    const key = lineKeyOf(site);
    let tally = this.tallies.get(key);
    if (!tally) this.tallies.set(key, (tally = new SiteTally()));
    return new Wait(tally, rank, begin, end);
  }

  private pair(sendEnd: MessageEnd, receiveEnd: MessageEnd): void {
    const [send, receive] = [this.unmatched.get(sendEnd), this.unmatched.get(receiveEnd)];
    this.unmatched.delete(sendEnd);
    this.unmatched.delete(receiveEnd);
    if (!send || !receive) return;
    send.partner = receive;
    receive.partner = send;
    this.finish(send);
    this.finish(receive);
  }

  /** Called when an endpoint is matched and when it completes, in either order. It acts on the second call. */
  private finish({ process, partner, outcome, wait, probe, receives }: Endpoint): void {
    if (!partner || !outcome) return;
    const { process: other, posted } = partner;
    if (!receives) {
      wait?.resolveOptional(other.rank, posted.begin);
      return;
    }
    wait?.resolve(other.rank, posted.begin);
    probe?.resolveOptional(other.rank, posted.begin);
    const received = outcome.event.unmeasured
      ? { ...outcome, bytesReceived: bytesOf(partner.end.side) }
      : outcome;
    this.onMessage({ sender: other, sent: posted, receiver: process, received });
  }

  private abandon(reason: StopReason): void {
    this.abandoned = reason;
    this.matcher = new Matcher(() => undefined);
    this.unmatched.clear();
    for (const { requests } of this.ranks.values()) requests.clear();
  }
}

/** One `WorldTracker` for each world of a job. */
export class JobTracker {
  readonly worlds = new Map<number, WorldTracker>();

  constructor(private readonly onMessage: (message: Message) => void = () => undefined) {}

  get stops(): Stop[] {
    return [...this.worlds.values()].flatMap(({ stops }) => stops);
  }

  add(process: Process, records: readonly TraceRecord[]): void {
    if (!process.mpi) return;
    const world = this.worlds.get(process.world) ?? new WorldTracker(this.onMessage);
    this.worlds.set(process.world, world);
    world.add(process, records);
  }
}

import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import { memoized } from '../../core/collections';
import type { Posting } from '../../core/events';
import { type MessageEnd, isWildcard } from '../../core/matching/matching';
import { Queue } from '../../core/matching/queue';
import { callAt } from '../../core/wording';
import { allMembersOf } from './collective-mismatch';
import { disjointCycles } from './disjoint-cycles';
import { alsoOn, type FindingCollector } from './finding-collector';

const MAX_LINKS_SHOWN = 3;
const NO_RANKS: readonly number[] = [];

export interface Operation {
  readonly posting: Posting;
  readonly send?: MessageEnd;
  readonly receive?: MessageEnd;
  instance?: CollectiveInstance;
}

/** The state of one collective instance in the replay. */
interface CollectiveInstance {
  readonly size: number;
  /** Ranks that posted it in the real run, but have not reached it in the replay. */
  readonly coming: Set<number>;
  readonly waiting: Set<RankState>;
  reached: number;
}

interface ReplayEvent {
  readonly operation: Operation;
  /** The call in which the rank waits for the operation, or null where it only posts it. */
  readonly waitsIn: CallSite | null;
}

interface RankState {
  readonly rank: number;
  readonly events: Queue<ReplayEvent>;
  /** Wildcard receives that are open in the replay, and so could take another message than they really did. */
  wildcards: MessageEnd[];
}

/**
 * Replays a world's communication events as the strictest library would run them: no standard send is buffered,
 * and every collective synchronises. A cycle of ranks, each waiting for a call that the next made later in the
 * real run, is a potential deadlock.
 */
export class Replay {
  backlog = 0;
  private readonly states = new Map<number, RankState>();
  private readonly instances = new Map<string, CollectiveInstance>();
  /** The ranks that may be able to advance. */
  private readonly runnable = new Set<RankState>();

  constructor(private readonly collector: FindingCollector) {}

  post(rank: number, operation: Operation): void {
    const { posting } = operation;
    const members = posting.kind === 'collective' ? allMembersOf(posting.communicator) : NO_RANKS;
    // A neighbourhood collective waits only for neighbours, and another world's events are not in this replay.
    if (members.length > 1 && isOneWorld(members) && !callOf(posting.site).collective?.amongNeighbours) {
      const key = keyOf(posting);
      const instance = this.instances.get(key) ?? {
        size: members.length,
        coming: new Set(),
        waiting: new Set(),
        reached: 0,
      };
      this.instances.set(key, instance);
      instance.coming.add(rank);
      operation.instance = instance;
    }
    this.add(rank, { operation, waitsIn: null });
    if (posting.blocks) this.add(rank, { operation, waitsIn: posting.site });
  }

  /**
   * A test, or a wait for any of several requests, could have returned without this operation, so it blocks no
   * rank.
   */
  complete(rank: number, operation: Operation, site: CallSite | null): void {
    if (site && callOf(site).family === 'wait' && !callOf(site).completesAny)
      this.add(rank, { operation, waitsIn: site });
  }

  /** Runs until no rank can advance. Returns true if it then broke cycles, and should be called again. */
  advance(): boolean {
    if (this.runnable.size === 0) for (const state of this.states.values()) this.runnable.add(state);
    for (const state of this.runnable) {
      this.runnable.delete(state);
      this.run(state);
    }
    for (const state of this.states.values()) {
      if (state.wildcards.length > 0)
        state.wildcards = state.wildcards.filter((receive) => !isMatched(receive));
    }
    const cycles = disjointCycles<RankState | CollectiveInstance>(this.states.values(), (vertex) =>
      this.awaitedBy(vertex),
    );
    for (const cycle of cycles) this.break(cycle.filter((vertex) => 'events' in vertex));
    return cycles.length > 0;
  }

  private break(cycle: readonly RankState[]): void {
    const start = Math.max(
      0,
      cycle.findIndex((state) => mayReturnEarly(state.events.first?.operation)),
    );
    const rotated = [...cycle.slice(start), ...cycle.slice(0, start)];
    if (cycle.every(({ wildcards }) => wildcards.length === 0)) this.report(rotated);
    // Release the first rank, as the library did in the real run.
    for (const state of rotated.slice(0, 1)) {
      state.events.shift();
      this.backlog--;
      this.runnable.add(state);
    }
  }

  private add(rank: number, event: ReplayEvent): void {
    const state = this.states.get(rank) ?? { rank, events: new Queue(), wildcards: [] };
    this.states.set(rank, state);
    state.events.push(event);
    this.backlog++;
  }

  private run(state: RankState): void {
    for (let event = state.events.first; event; event = state.events.first) {
      const { posting, send, receive, instance } = event.operation;
      if (event.waitsIn) {
        if (instance && instance.reached < instance.size) {
          instance.waiting.add(state);
          return;
        }
        if ((receive && !isMatched(receive)) || blocksSender(send)) return;
      } else {
        if (send) this.reach(send);
        if (receive) this.reach(receive);
        if (receive && isWildcard(receive.side)) state.wildcards.push(receive);
        instance?.coming.delete(state.rank);
        if (instance && ++instance.reached === instance.size) {
          this.instances.delete(keyOf(posting));
          for (const waiter of instance.waiting) this.runnable.add(waiter);
        }
      }
      state.events.shift();
      this.backlog--;
    }
  }

  private reach(end: MessageEnd): void {
    end.reached = true;
    const partner = end.partner?.reached && this.states.get(end.partner.rank);
    if (partner) this.runnable.add(partner);
  }

  /** A collective is a vertex of its own, which avoids an edge from each member to every other. */
  private awaitedBy(vertex: RankState | CollectiveInstance): (RankState | CollectiveInstance)[] {
    const statesOf = (ranks: Iterable<number>): RankState[] =>
      [...ranks].flatMap((rank) => this.states.get(rank) ?? []);
    if ('coming' in vertex) return statesOf(vertex.coming);
    const { send, receive, instance } = vertex.events.first?.operation ?? {};
    if (instance) return [instance];
    const unmatched = [
      receive && !isMatched(receive) ? receive : undefined,
      blocksSender(send) ? send : undefined,
    ];
    return statesOf(unmatched.flatMap((end) => end?.partner?.rank ?? []));
  }

  private report(cycle: readonly RankState[]): void {
    const links = cycle.flatMap(({ rank, events: { first } }) =>
      first?.waitsIn ? [{ rank, site: first.operation.posting.site, waitsIn: first.waitsIn }] : [],
    );
    const [head] = links;
    if (!head) return;
    const ranks = links.map(({ rank }) => rank);
    const waits = links.slice(0, MAX_LINKS_SHOWN).map(({ site, waitsIn }, index) => {
      const where = site === waitsIn ? callAt(site) : `${callAt(waitsIn)}, after ${callAt(site)},`;
      return `in ${where} for rank ${ranks[index + 1] ?? head.rank}`;
    });
    const causes = cycle
      .map(({ events }) => events.first?.operation)
      .filter(mayReturnEarly)
      .map((operation) => (operation?.instance ? 'did not synchronise a collective' : 'buffered a send'));
    const cause = `the library ${[...new Set(causes)].join(' or ') || 'did not wait'}`;
    const sites = new Map(links.map(({ site }) => [site.key, site]));
    this.collector.add({
      kind: 'potential-deadlock',
      severity: 'warning',
      sites: [...sites.values()],
      calls: links.map(({ site }, index) => ({ rank: ranks[index] ?? head.rank, site })),
      ranks,
      describe: (all) =>
        `The job went on only because ${cause}. Otherwise rank ${head.rank} waits ${waits.join(', which waits ')}` +
        `${links.length > MAX_LINKS_SHOWN ? `, and so on round ${links.length} ranks` : ''}.${alsoOn(ranks, all)}`,
    });
  }
}

function keyOf({ communicator, sequence }: Posting): string {
  return `${communicator.id} ${sequence}`;
}

function isMatched({ partner, outcome, envelope }: MessageEnd): boolean {
  return partner?.reached === true || outcome === 'cancelled' || envelope.peer === null;
}

function blocksSender(send: MessageEnd | undefined): boolean {
  return send !== undefined && !isMatched(send) && callOf(send.posting.site).sendMode !== 'buffered';
}

const isOneWorld = memoized((ranks: readonly number[]) => !ranks.includes(-1));

/** Whether the standard lets the call return without its partners. */
function mayReturnEarly(operation: Operation | undefined): boolean {
  if (!operation) return false;
  const { posting, receive, instance } = operation;
  const { collective, sendMode } = callOf(posting.site);
  if (instance) return collective?.pattern !== 'barrier';
  return (!receive || isMatched(receive)) && sendMode !== 'synchronous';
}

import { callOf } from '../../core/calls';
import { memoized } from '../../core/collections';
import type { CallSite } from '../../core/job';
import { type MessageEnd, isWildcard } from '../../core/matching/matching';
import { Queue } from '../../core/matching/queue';
import type { Posting } from '../../core/steps';
import { everyoneOf } from './collective-mismatch';
import { disjointCycles } from './disjoint-cycles';
import { alsoOn, callAt, type Folds } from './folds';

const LINKS_TOLD = 3;
const NOBODY: readonly number[] = [];

export interface Operation {
  readonly posting: Posting;
  readonly send?: MessageEnd;
  readonly receive?: MessageEnd;
  meeting?: Meeting;
}

/** The state of one collective instance in the replay. */
interface Meeting {
  readonly size: number;
  /** Ranks that posted it in the real run, but have not reached it in the replay. */
  readonly coming: Set<number>;
  readonly waiting: Set<Track>;
  reached: number;
}

interface Move {
  readonly operation: Operation;
  /** The call in which the rank waits for the operation, or null where it only posts it. */
  readonly waitsIn: CallSite | null;
}

interface Track {
  readonly rank: number;
  readonly moves: Queue<Move>;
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
  private readonly tracks = new Map<number, Track>();
  private readonly meetings = new Map<string, Meeting>();
  /** The ranks that may be able to advance. */
  private readonly woken = new Set<Track>();

  constructor(private readonly folds: Folds) {}

  post(rank: number, operation: Operation): void {
    const { posting } = operation;
    const everyone = posting.kind === 'collective' ? everyoneOf(posting.communicator) : NOBODY;
    // A neighbourhood collective waits only for neighbours, and another world's events are not in this replay.
    if (everyone.length > 1 && isOneWorld(everyone) && !callOf(posting.site).collective?.amongNeighbours) {
      const key = keyOf(posting);
      const meeting = this.meetings.get(key) ?? {
        size: everyone.length,
        coming: new Set(),
        waiting: new Set(),
        reached: 0,
      };
      this.meetings.set(key, meeting);
      meeting.coming.add(rank);
      operation.meeting = meeting;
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
    if (this.woken.size === 0) for (const track of this.tracks.values()) this.woken.add(track);
    for (const track of this.woken) {
      this.woken.delete(track);
      this.run(track);
    }
    for (const track of this.tracks.values()) {
      if (track.wildcards.length > 0) track.wildcards = track.wildcards.filter((receive) => !isMet(receive));
    }
    const cycles = disjointCycles<Track | Meeting>(this.tracks.values(), (vertex) => this.awaitedBy(vertex));
    for (const cycle of cycles) this.break(cycle.filter((vertex) => 'moves' in vertex));
    return cycles.length > 0;
  }

  private break(cycle: readonly Track[]): void {
    const start = Math.max(
      0,
      cycle.findIndex((track) => waitsByChoice(track.moves.first?.operation)),
    );
    const turned = [...cycle.slice(start), ...cycle.slice(0, start)];
    if (cycle.every(({ wildcards }) => wildcards.length === 0)) this.report(turned);
    // Release the first rank, as the library did in the real run.
    for (const track of turned.slice(0, 1)) {
      track.moves.shift();
      this.backlog--;
      this.woken.add(track);
    }
  }

  private add(rank: number, move: Move): void {
    const track = this.tracks.get(rank) ?? { rank, moves: new Queue(), wildcards: [] };
    this.tracks.set(rank, track);
    track.moves.push(move);
    this.backlog++;
  }

  private run(track: Track): void {
    for (let move = track.moves.first; move; move = track.moves.first) {
      const { posting, send, receive, meeting } = move.operation;
      if (move.waitsIn) {
        if (meeting && meeting.reached < meeting.size) {
          meeting.waiting.add(track);
          return;
        }
        if ((receive && !isMet(receive)) || holdsUp(send)) return;
      } else {
        if (send) this.reach(send);
        if (receive) this.reach(receive);
        if (receive && isWildcard(receive.side)) track.wildcards.push(receive);
        meeting?.coming.delete(track.rank);
        if (meeting && ++meeting.reached === meeting.size) {
          this.meetings.delete(keyOf(posting));
          for (const waiter of meeting.waiting) this.woken.add(waiter);
        }
      }
      track.moves.shift();
      this.backlog--;
    }
  }

  private reach(end: MessageEnd): void {
    end.reached = true;
    const partner = end.partner?.reached && this.tracks.get(end.partner.rank);
    if (partner) this.woken.add(partner);
  }

  /** A collective is a vertex of its own, which avoids an edge from each member to every other. */
  private awaitedBy(vertex: Track | Meeting): (Track | Meeting)[] {
    const tracksOf = (ranks: Iterable<number>): Track[] =>
      [...ranks].flatMap((rank) => this.tracks.get(rank) ?? []);
    if ('coming' in vertex) return tracksOf(vertex.coming);
    const { send, receive, meeting } = vertex.moves.first?.operation ?? {};
    if (meeting) return [meeting];
    const unmet = [receive && !isMet(receive) ? receive : undefined, holdsUp(send) ? send : undefined];
    return tracksOf(unmet.flatMap((end) => end?.partner?.rank ?? []));
  }

  private report(cycle: readonly Track[]): void {
    const links = cycle.flatMap(({ rank, moves: { first } }) =>
      first?.waitsIn ? [{ rank, site: first.operation.posting.site, waitsIn: first.waitsIn }] : [],
    );
    const [head] = links;
    if (!head) return;
    const ranks = links.map(({ rank }) => rank);
    const waits = links.slice(0, LINKS_TOLD).map(({ site, waitsIn }, index) => {
      const where = site === waitsIn ? callAt(site) : `${callAt(waitsIn)}, after ${callAt(site)},`;
      return `in ${where} for rank ${ranks[index + 1] ?? head.rank}`;
    });
    const causes = cycle
      .map(({ moves }) => moves.first?.operation)
      .filter(waitsByChoice)
      .map((operation) => (operation?.meeting ? 'did not synchronise a collective' : 'buffered a send'));
    const cause = `the library ${[...new Set(causes)].join(' or ') || 'did not wait'}`;
    const sites = new Map(links.map(({ site }) => [site.key, site]));
    this.folds.add({
      kind: 'potential-deadlock',
      severity: 'warning',
      sites: [...sites.values()],
      ranks,
      describe: (all) =>
        `The job went on only because ${cause}. Otherwise rank ${head.rank} waits ${waits.join(', which waits ')}` +
        `${links.length > LINKS_TOLD ? `, and so on round ${links.length} ranks` : ''}.${alsoOn(ranks, all)}`,
    });
  }
}

function keyOf({ communicator, sequence }: Posting): string {
  return `${communicator.id} ${sequence}`;
}

function isMet({ partner, outcome, envelope }: MessageEnd): boolean {
  return partner?.reached === true || outcome === 'cancelled' || envelope.peer === null;
}

function holdsUp(send: MessageEnd | undefined): boolean {
  return send !== undefined && !isMet(send) && callOf(send.posting.site).sendMode !== 'buffered';
}

const isOneWorld = memoized((ranks: readonly number[]) => !ranks.includes(-1));

/** Whether the standard lets the call return without its partners. */
function waitsByChoice(operation: Operation | undefined): boolean {
  if (!operation) return false;
  const { posting, receive, meeting } = operation;
  const { collective, sendMode } = callOf(posting.site);
  if (meeting) return collective?.pattern !== 'barrier';
  return (!receive || isMet(receive)) && sendMode !== 'synchronous';
}

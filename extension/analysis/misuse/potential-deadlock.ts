import type { CallSite } from '../../model/job';
import type { Posting } from '../../model/steps';
import { everyoneOf } from './collective-mismatch';
import { alsoOn, callAt, type Folds } from './folds';
import { isWildcard, type MessageEnd } from './matching';
import { Queue } from './queue';

const LINKS_TOLD = 3;

export interface Operation {
  readonly posting: Posting;
  readonly send?: MessageEnd;
  readonly receive?: MessageEnd;
  meeting?: Meeting;
}

/** One collective, as far as the replay has come. */
interface Meeting {
  readonly size: number;
  /** Ranks that posted it in the real run, but have not reached it in the replay. */
  readonly coming: Set<number>;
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
 * Replays a world's steps as a library may run them: no standard send is buffered and every collective
 * synchronises. A cycle of ranks that wait for calls which each really went on to make is a potential deadlock.
 */
export class Replay {
  backlog = 0;
  private readonly tracks = new Map<number, Track>();
  private readonly meetings = new Map<string, Meeting>();

  constructor(private readonly folds: Folds) {}

  post(rank: number, operation: Operation): void {
    const { posting } = operation;
    const everyone = posting.kind === 'collective' ? everyoneOf(posting.communicator) : [];
    // A neighbourhood collective waits only for neighbours, and another world's steps are not here.
    if (everyone.length > 1 && !everyone.includes(-1) && !/neighbor/i.test(posting.site.call)) {
      const meeting = this.meetings.get(keyOf(posting)) ?? {
        size: everyone.length,
        coming: new Set(),
        reached: 0,
      };
      this.meetings.set(keyOf(posting), meeting);
      meeting.coming.add(rank);
      operation.meeting = meeting;
    }
    this.add(rank, { operation, waitsIn: null });
    if (posting.blocks) this.add(rank, { operation, waitsIn: posting.site });
  }

  /** A test, or a wait for any of several, could have ended otherwise, so it holds no rank up. */
  complete(rank: number, operation: Operation, site: CallSite | null): void {
    if (site?.call === 'MPI_Wait' || site?.call === 'MPI_Waitall')
      this.add(rank, { operation, waitsIn: site });
  }

  /** Runs on until it is stuck, and returns true if it then broke a cycle and should be called again. */
  advance(): boolean {
    for (let before = Infinity; this.backlog < before;) {
      before = this.backlog;
      for (const track of this.tracks.values()) this.run(track);
    }
    for (const track of this.tracks.values()) {
      track.wildcards = track.wildcards.filter((receive) => !isMet(receive));
    }
    const cycle = this.findCycle();
    if (!cycle) return false;
    const start = Math.max(
      0,
      cycle.findIndex((track) => waitsByChoice(track.moves.first?.operation)),
    );
    const turned = [...cycle.slice(start), ...cycle.slice(0, start)];
    if (cycle.every(({ wildcards }) => wildcards.length === 0)) this.report(turned);
    // As the library did, let the first one go.
    turned[0]?.moves.shift();
    this.backlog--;
    return true;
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
        if (unmetEnds(move.operation).length > 0 || (meeting && meeting.reached < meeting.size)) return;
      } else {
        if (send) send.reached = true;
        if (receive) receive.reached = true;
        if (receive && isWildcard(receive.side)) track.wildcards.push(receive);
        meeting?.coming.delete(track.rank);
        if (meeting && ++meeting.reached === meeting.size) this.meetings.delete(keyOf(posting));
      }
      track.moves.shift();
      this.backlog--;
    }
  }

  private awaitedBy({ moves }: Track): Track[] {
    const operation = moves.first?.operation;
    if (!operation) return [];
    const partners = unmetEnds(operation).flatMap(({ partner }) => partner?.rank ?? []);
    return [...partners, ...(operation.meeting?.coming ?? [])].flatMap((rank) => this.tracks.get(rank) ?? []);
  }

  private findCycle(): Track[] | undefined {
    const visited = new Set<Track>();
    for (const root of this.tracks.values()) {
      const path = new Map<Track, number>();
      const stack: { track: Track | null; next: Track[] }[] = [{ track: null, next: [root] }];
      for (let top = stack.at(-1); top; top = stack.at(-1)) {
        const track = top.next.pop();
        if (!track) {
          if (top.track) path.delete(top.track);
          stack.pop();
        } else if (path.has(track)) {
          return [...path.keys()].slice(path.get(track));
        } else if (!visited.has(track)) {
          visited.add(track);
          path.set(track, path.size);
          stack.push({ track, next: this.awaitedBy(track) });
        }
      }
    }
    return undefined;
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

function unmetEnds({ posting, send, receive }: Operation): MessageEnd[] {
  const ends = receive && !isMet(receive) ? [receive] : [];
  if (send && !isMet(send) && !/bsend/i.test(posting.site.call)) ends.push(send);
  return ends;
}

/** Whether the library could have let the rank go on. */
function waitsByChoice(operation: Operation | undefined): boolean {
  if (!operation) return false;
  const { posting, receive, meeting } = operation;
  if (meeting) return !/barrier/i.test(posting.site.call);
  return (!receive || isMet(receive)) && !/ssend/i.test(posting.site.call);
}

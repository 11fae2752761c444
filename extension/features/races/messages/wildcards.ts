import type { CallSite } from '../../../core/call-site';
import { bytesOf, type Posting, type Side } from '../../../core/events';
import { happensBefore, type Moment } from '../../../core/matching/happens-before';
import { isInInstalledLibrary, lineKeyOf } from '../../../core/sites';
import { compareSignatures } from '../../misuse';

/** A program may give each step a tag or a communicator of its own. */
const MAX_ENVELOPES = 1024;

export interface Message {
  readonly sender: number;
  readonly posting: Posting;
  readonly side: Side;
  readonly posted: Moment;
  /** When a synchronous send has returned, by which time it has been matched. */
  readonly matched: () => Moment | undefined;
}

/** A receive from any source, or one whose message a probe from any source has found. */
export interface Wildcard {
  /** Of the receive or the probe. */
  readonly site: CallSite;
  readonly posting: Posting;
  readonly message: Message;
  /** By then it has its message. */
  decided: Moment;
}

export interface Race {
  readonly rank: number;
  readonly wildcard: Wildcard;
  readonly rival: Message;
  readonly misfit?: 'type' | 'size';
  /** The receive from any source that goes before it each time, and whose source it should probably name. */
  readonly leader?: CallSite;
}

/** The latest wildcard of one line with one communicator and tag. */
interface Line {
  readonly latest: Wildcard;
  /** The senders whose next message has been seen. Their later ones cannot overtake that. */
  readonly seen: Set<number>;
  readonly round: Round;
}

/** Receives of one line, each of which might have come before the last. */
interface Round {
  readonly senders: Set<number>;
  hasRepeats: boolean;
  race?: Race;
}

/** Finds the rivals of one rank's wildcards. It is given the rank's receives in the order of their posting. */
export class Wildcards {
  /** By communicator and tag, then by line. */
  private readonly envelopes = new Map<string, Map<string, Line>>();
  /** The lines, numbered by their first use. */
  private readonly lineNumbers = new Map<string, number>();
  private previous?: Wildcard;

  constructor(
    private readonly rank: number,
    private readonly report: (race: Race) => void,
  ) {}

  /** `posted` and `ended` are the receive's. */
  addReceive(posting: Posting, message: Message, posted: Moment, ended: Moment): void {
    const { probe, receive } = posting;
    const site = probe?.site ?? (receive?.peer === 'any' ? posting.site : undefined);
    if (!site || isInInstalledLibrary(site)) {
      this.addRival(message, ended);
      return;
    }
    const wildcard: Wildcard = { site, posting, message, decided: probe ? posted : ended };
    const anyTag = probe ? probe.anyTag : receive?.tag === 'any';
    const lines = this.linesOf(`${posting.communicator.id} ${anyTag ? 'any' : message.side.tag}`);
    const key = lineKeyOf(site);
    const line = lines.get(key);
    if (!this.lineNumbers.has(key)) this.lineNumbers.set(key, this.lineNumbers.size);
    this.addRival(message, ended, line);
    const round = line && mayCompete(line.latest, message) ? this.extend(line, wildcard) : undefined;
    const { sender } = message;
    lines.set(key, {
      latest: wildcard,
      seen: new Set([sender]),
      round: round ?? { senders: new Set([sender]), hasRepeats: false },
    });
    this.previous = wildcard;
  }

  /** For a message that no wildcard so far has taken. `received` is when a later receive has. */
  addRival(rival: Message, received?: Moment, except?: Line): void {
    if (this.envelopes.size === 0) return;
    for (const tag of [rival.side.tag, 'any']) {
      for (const line of this.envelopes.get(`${rival.posting.communicator.id} ${tag}`)?.values() ?? []) {
        if (line === except) continue;
        const { latest, seen } = line;
        if (!seen.has(rival.sender) && mayCompete(latest, rival)) this.report(this.raceOf(latest, rival));
        seen.add(rival.sender);
        // The earlier receive would have taken the message, had it still been open.
        if (received && received.step < latest.decided.step) latest.decided = received;
      }
    }
  }

  /** A loop that collects one message from each rank does not mind their order. */
  private extend({ latest, seen, round }: Line, next: Wildcard): Round {
    const rival = next.message;
    round.hasRepeats ||= round.senders.has(rival.sender);
    round.senders.add(rival.sender);
    if (!seen.has(rival.sender)) {
      const race = { ...this.raceOf(latest, rival), leader: this.leaderOf(next) };
      if (race.misfit ?? race.leader) this.report(race);
      round.race ??= race;
    }
    if (round.hasRepeats && round.race) this.report(round.race);
    return round;
  }

  private leaderOf({ site, posting }: Wildcard): CallSite | undefined {
    const { previous } = this;
    if (previous?.posting.communicator.id !== posting.communicator.id) return undefined;
    const numberOf = (one: CallSite): number => this.lineNumbers.get(lineKeyOf(one)) ?? 0;
    return numberOf(previous.site) < numberOf(site) ? previous.site : undefined;
  }

  private raceOf(wildcard: Wildcard, rival: Message): Race {
    return { rank: this.rank, wildcard, rival, misfit: misfitOf(wildcard, rival) };
  }

  private linesOf(envelope: string): Map<string, Line> {
    const lines = this.envelopes.get(envelope) ?? new Map<string, Line>();
    // The order of the keys is that of their latest use.
    this.envelopes.delete(envelope);
    this.envelopes.set(envelope, lines);
    const [oldest] = this.envelopes.keys();
    if (oldest !== undefined && this.envelopes.size > MAX_ENVELOPES) this.envelopes.delete(oldest);
    return lines;
  }
}

/** Whether the rival may have been sent before the wildcard had its message. */
function mayCompete({ decided, message }: Wildcard, { posted }: Message): boolean {
  const matched = message.matched();
  return !happensBefore(decided, posted) && !(matched && happensBefore(matched, posted));
}

/** After a probe, the program can suit the receive to the message. */
function misfitOf({ posting: { receive, probe } }: Wildcard, { side }: Message): Race['misfit'] {
  if (!receive?.datatype || probe) return undefined;
  if (compareSignatures(side, receive)?.benign === false) return 'type';
  return bytesOf(side) > bytesOf(receive) ? 'size' : undefined;
}

import type { CallSite } from '../../core/call-site';
import { callOf, type Family, hasCalled } from '../../core/calls';
import type { EndReason, Outcome, Posting, CommunicationEvent } from '../../core/events';
import { hasEnded, type Process, type SiteTotals } from '../../core/job';
import { Matcher } from '../../core/matching/matching';
import { MAX_BACKLOG, type StopReason } from '../../core/matching/stop-reasons';
import type { Pacer } from '../../core/pacer';
import type { ProgramTypes } from '../../core/program-types';
import type { EventDigest } from '../../core/screens';
import { isInForeignCode, isInScript, lineKeyOf } from '../../core/sites';
import { Collectives } from './collective-mismatch';
import { FindingCollector, type Occurrence } from './finding-collector';
import { checkMessage } from './message-mismatch';
import { type Operation, Replay } from './potential-deadlock';
import { checkUnreceived } from './unreceived-message';

const MESSAGE_FAMILIES: readonly Family[] = ['send', 'receive', 'sendrecv'];

interface RankHistory {
  process: Process;
  readonly active: Map<number, Operation>;
  /** The operation that its latest event posted, if that event was a posting. */
  entering?: Operation;
  ended?: StopReason;
  finalizedAt?: CallSite;
}

/** Feeds the communication events of one world's processes to the checks that match them. */
export class WorldHistory {
  private readonly ranks = new Map<number, RankHistory>();
  private readonly collectives = new Collectives();
  private collector = new FindingCollector();
  private matcher = new Matcher((send, receive) => checkMessage(send, receive, this.collector));
  private replay = new Replay(this.collector);
  private abandoned?: StopReason;
  /** The sites of the messages that were followed. */
  private readonly followed = new Set<CallSite>();

  /** The ranks whose messages were followed only part of the way. */
  get stops(): { rank: number; reason: StopReason }[] {
    return [...this.ranks].flatMap(([rank, { ended }]) => {
      const reason = this.abandoned === 'unfollowed' ? ended : (this.abandoned ?? ended);
      return reason ? [{ rank, reason }] : [];
    });
  }

  /** Where matching has stopped, the user's own lines from which it followed no message. */
  get unfollowed(): { rank: number; site: CallSite; reason: StopReason }[] {
    const discarded = this.abandoned === 'unfollowed' || this.abandoned === 'cancelled';
    const lines = new Set(discarded ? [] : [...this.followed].map((site) => lineKeyOf(site)));
    const isMissed = ({ site, bytesSent, bytesReceived }: SiteTotals): boolean =>
      MESSAGE_FAMILIES.includes(callOf(site).family) &&
      bytesSent + bytesReceived > 0 &&
      (!isInForeignCode(site) || (isInScript(site) && site.stack.some(({ library }) => !library))) &&
      !lines.has(lineKeyOf(site));
    return this.stops.flatMap(({ rank, reason }) =>
      (this.ranks.get(rank)?.process.sites ?? [])
        .filter(isMissed)
        .map(({ site }) => ({ rank, site, reason })),
    );
  }

  add(process: Process, events: readonly CommunicationEvent[]): void {
    const history: RankHistory = this.ranks.get(process.rank) ?? { process, active: new Map() };
    this.ranks.set(process.rank, history);
    history.process = process;
    const cancels = hasCalled(process, 'cancel');
    for (const event of events) {
      if (event.kind === 'collective') this.collectives.add(process.rank, event);
      if (history.ended ?? this.abandoned) continue;
      if (event.kind === 'end') this.end(history, event.reason);
      else if (event.kind === 'finalize') history.finalizedAt = event.site;
      else if ('communicator' in event) this.post(history, event, cancels);
      else this.complete(history, event);
      history.entering = 'communicator' in event ? history.active.get(event.operation) : undefined;
    }
  }

  /** In place of all of a process's events. */
  addDigest({ process, events, sites }: EventDigest): void {
    this.add(process, events);
    for (const site of sites) this.followed.add(site);
  }

  async matchEvents(pacer: Pacer): Promise<void> {
    this.matcher.match();
    while (this.replay.advance()) if (pacer.due) await pacer.rest();
    if (this.matcher.backlog + this.replay.backlog > MAX_BACKLOG) this.abandon('backlog');
  }

  findCrossedCollectives(types: ProgramTypes, running: boolean): Promise<void> {
    if (!running && this.stops.length === 0) this.collectives.finish();
    return this.collectives.crossed.update(async (rank) => {
      const history = this.ranks.get(rank);
      return history ? types.originsOf(history.process) : [];
    });
  }

  /** Call it after `matchEvents` has handled every event so far. */
  conclude(running: boolean, faultsInTotals: readonly Occurrence[] = []): FindingCollector[] {
    if (!running) this.settleLastReceives();
    const finalized = new Map<number, CallSite>();
    for (const [rank, { process, ended, finalizedAt }] of this.ranks) {
      // Callbacks may still communicate inside MPI_Finalize.
      const gone = hasEnded(process);
      const whole = !this.abandoned && !ended && process.probeFailures.length === 0;
      // An exception takes a script to MPI_Finalize past all that it would have done.
      if (gone && whole && finalizedAt && !process.crash?.exception) finalized.set(rank, finalizedAt);
    }
    const collector = new FindingCollector();
    this.collectives.report(finalized, collector);
    const unreceived = this.matcher.unreceived((rank) => finalized.has(rank));
    const isFinal = unreceived.filter(({ rank, posting, outcome }) => {
      const sender = this.ranks.get(rank)?.process;
      return (
        posting.blocks || outcome === 'completed' || (!running && sender && !hasCalled(sender, 'cancel'))
      );
    });
    checkUnreceived(isFinal, collector);
    // Events say more of a fault than totals do.
    const known = [this.collector, collector];
    const later = new FindingCollector();
    for (const fault of faultsInTotals) {
      const follows = fault.kind === 'collective-mismatch' && this.collectives.haveDiverged;
      if (!follows && !known.some((each) => each.mayHave(fault))) later.add(fault);
    }
    return [...known, later];
  }

  private end(history: RankHistory, reason: EndReason): void {
    history.ended = reason;
    // An event is written before the library is called, so the second thread may have overtaken the last one.
    for (const end of reason === 'threads' ? [history.entering?.send, history.entering?.receive] : [])
      if (end && !end.partner) end.outcome = 'cancelled';
    if (reason !== 'unfollowed') return;
    // The unobserved message may have been sent long before this event, so every match is in doubt.
    this.collector = new FindingCollector();
    this.abandon(reason);
  }

  private post({ process: { rank }, active }: RankHistory, posting: Posting, cancels: boolean): void {
    const { send, receive } = posting.kind === 'message' ? posting : { send: null, receive: null };
    const operation: Operation = {
      posting,
      send: send ? this.matcher.addSend(rank, posting, send) : undefined,
      receive: receive ? this.matcher.addReceive(rank, posting, receive, cancels) : undefined,
    };
    active.set(posting.operation, operation);
    this.followed.add(posting.site);
    this.replay.post(rank, operation);
  }

  private complete({ process, active }: RankHistory, outcome: Outcome): void {
    const operation = active.get(outcome.operation);
    if (!operation) return;
    active.delete(outcome.operation);
    const { posting, send, receive } = operation;
    if (outcome.kind === 'cancelled' && (send?.partner ?? receive?.partner)) {
      // The operation was matched before it was known to be cancelled, so every match since is in doubt.
      this.collector = new FindingCollector();
      this.abandon('cancelled');
      return;
    }
    if (send) send.outcome = outcome.kind;
    if (receive) receive.outcome = outcome.kind;
    if (outcome.kind === 'completed') {
      if (receive) this.matcher.settle(receive, outcome);
      // MPI promises that a wait returns after MPI_Cancel, whatever the other rank does.
      if (!posting.blocks && !outcome.cancelAsked)
        this.replay.complete(process.rank, operation, outcome.site);
    } else if (outcome.kind === 'cancelled') {
      if (receive) this.matcher.settle(receive, { peer: null, tag: 0 });
    }
  }

  /**
   * Matches each unfinished receive that only one message fits. It is skipped if a sender's events are missing, since
   * another message may have arrived.
   */
  private settleLastReceives(): void {
    if (this.stops.some(({ reason }) => reason !== 'failure')) return;
    for (const { process, active, finalizedAt } of this.ranks.values()) {
      if (finalizedAt || hasCalled(process, 'cancel')) continue;
      const receive = [...active.values()].find((operation) => operation.receive?.settled === false)?.receive;
      if (receive) this.matcher.settleIfOnlyOneFits(receive);
    }
    this.matcher.match();
  }

  private abandon(reason: StopReason): void {
    this.abandoned = reason;
    this.matcher = new Matcher(() => undefined);
    this.replay = new Replay(this.collector);
    for (const { active } of this.ranks.values()) active.clear();
  }
}

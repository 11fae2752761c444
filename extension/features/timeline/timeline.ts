import pLimit from 'p-limit';
import type { JobSnapshot, Process } from '../../core/job';
import { Pacer } from '../../core/pacer';
import type { Recording } from '../../core/recording';
import { formatCount, formatSeconds } from '../../core/wording';
import { openClProcessesOf } from '../opencl';
import { LookupTables, Lane } from './lane';
import { MessageTable } from './message-table';
import { describeCommands, describeSampling, describeStops } from './notes';
import { type Span, Spans, type Track } from './spans';
import { JobTracker, type Message } from './tracker';
import type { Interval } from './views';
import { ageOf, TraceWalk, type Work } from './walk';

/** The most spans and messages kept in memory. That many take about 250 MB. */
const MAX_ROWS = 6_000_000;

/** A recording's calls, commands and messages, held for drawing. */
export class Timeline {
  /** The snapshot of the last update. */
  snapshot: JobSnapshot;
  extent: Interval = { from: 0, to: 0 };
  notes: readonly string[] = [];
  /** By `Track.serial`. */
  readonly lanes: Lane[] = [];
  messages = new MessageTable();
  readonly spans: Spans;
  readonly tracker = new JobTracker((message) => this.addMessage(message));
  private readonly lookup: LookupTables;
  private readonly walk: TraceWalk;
  private rows = 0;
  private thinnedUntil: number | null = null;
  private isRead = false;
  private readonly mutex = pLimit(1);

  constructor(
    readonly recording: Recording,
    private readonly maxRows = MAX_ROWS,
  ) {
    this.snapshot = recording.snapshot;
    this.spans = new Spans((process) => recording.threadEnds(process));
    this.lookup = new LookupTables(this.spans.regions);
    this.walk = new TraceWalk(recording);
  }

  /**
   * Whether the launches have been renumbered, as may happen while they start. The messages matched so far are
   * then wrong.
   */
  get isRenumbered(): boolean {
    const worlds = new Map(this.recording.snapshot.processes.map(({ id, world }) => [id, world]));
    return this.snapshot.processes.some(({ id, world, mpi }) => mpi && worlds.get(id) !== world);
  }

  /**
   * Reads the new records, then runs `query` while no update can happen. Records read before a cancellation are
   * kept.
   */
  read<Result>(work: Work, query: (pacer: Pacer) => Result | Promise<Result>): Promise<Result> {
    return this.mutex(async () => {
      work.signal?.throwIfAborted();
      if (!this.isRead || this.snapshot !== this.recording.snapshot) await this.update(work);
      return query(new Pacer(work.signal));
    });
  }

  private async update(work: Work): Promise<void> {
    const { snapshot } = this.recording;
    const pacer = new Pacer(work.signal);
    for await (const { process, records } of this.walk.pages(work)) {
      for (const record of records) {
        if (record.kind === 'call') for (const span of this.spans.ofCall(process, record)) this.add(span);
      }
      this.tracker.add(process, records);
      if (this.rows > this.maxRows) await this.thin();
    }
    const clProcesses = await openClProcessesOf(this.recording);
    for (const clProcess of clProcesses) {
      for (const span of this.spans.ofCommands(clProcess)) {
        this.add(span);
        if (pacer.due) await pacer.rest();
      }
    }
    await this.addEnds(snapshot.processes, ageOf(snapshot), pacer);
    this.extent = this.measure(snapshot);
    this.notes = [
      ...snapshot.gaps,
      ...describeSampling(snapshot),
      ...describeStops(this.tracker.stops),
      ...describeCommands(clProcesses),
      ...this.describeThinning(),
    ];
    this.snapshot = snapshot;
    this.isRead = true;
  }

  private laneOf(track: Track): Lane {
    return (this.lanes[track.serial] ??= new Lane(track, this.lookup));
  }

  private add(span: Span): void {
    this.laneOf(span.track).push(span);
    this.rows++;
  }

  private addMessage({ sender, sent, receiver, received }: Message): void {
    const { tag } = received.event;
    this.rows++;
    this.messages.push({
      sentAt: sent.begin,
      // Clocks of two nodes may differ by more than a message takes.
      receivedAt: Math.max(sent.begin, received.end),
      bytes: received.bytesReceived,
      sendCallId: sent.callId,
      receiveCallId: received.callId,
      fromTrack: this.spans.threadOf(sender, sent.thread).serial,
      toTrack: this.spans.threadOf(receiver, received.thread).serial,
      tag: tag === 'any' ? -1 : tag,
    });
  }

  private async addEnds(processes: readonly Process[], now: number, pacer: Pacer): Promise<void> {
    for (const track of this.spans.tracks) this.laneOf(track).tail = [];
    for (const process of processes) {
      for (const span of this.spans.ofEnds(process, now)) {
        const lane = this.laneOf(span.track);
        lane.tail = [...lane.tail, span];
      }
      if (pacer.due) await pacer.rest();
    }
    for (const track of this.spans.tracks) this.laneOf(track);
  }

  private measure(snapshot: JobSnapshot): Interval {
    let [from, to] = [Infinity, snapshot.phase === 'running' ? ageOf(snapshot) : -Infinity];
    for (const lane of this.lanes.filter(({ length }) => length > 0)) {
      from = Math.min(from, lane.begin(0));
      to = Math.max(to, lane.end(lane.length - 1));
    }
    return from <= to ? { from, to } : { from: 0, to: 0 };
  }

  /** Halves the rows. It cannot be cancelled, since that would leave some lanes thinned without a note. */
  private async thin(): Promise<void> {
    const pacer = new Pacer();
    this.messages = await this.messages.thinned(pacer);
    this.rows = this.messages.length;
    for (const track of this.spans.tracks) {
      const lane = await this.laneOf(track).thinned(pacer);
      this.lanes[track.serial] = lane;
      this.rows += lane.length;
      this.thinnedUntil = Math.max(this.thinnedUntil ?? 0, track.end);
    }
  }

  private describeThinning(): string[] {
    if (this.thinnedUntil === null) return [];
    return [
      `The panel holds ${formatCount(this.maxRows)} calls and messages, so it shows only a sample of those ` +
        `before ${formatSeconds(this.thinnedUntil)}. Waiting times and exports use all that the recording has.`,
    ];
  }
}

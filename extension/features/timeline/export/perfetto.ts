import { memoized } from '../../../core/collections';
import type { JobSnapshot, Process } from '../../../core/job';
import { titleOfProcess } from '../../../core/launches';
import { Pacer } from '../../../core/pacer';
import type { Recording } from '../../../core/recording';
import { placeOf } from '../../../core/wording';
import { openClProcessesOf } from '../../opencl';
import { describeExport } from '../notes';
import { type Region, SAMPLED, type Span, Spans, type Track } from '../spans';
import { JobTracker, type Message } from '../tracker';
import { ageOf, TraceWalk, type Work } from '../walk';
import { sharedTitleOf } from './title';

const EVENTS_PER_BATCH = 2048;
/**
 * Perfetto binds an arrow to the slice that is open at its time, so arrows start and end this far inside their
 * calls.
 */
const INSET_SECONDS = 2e-9;

/** Yields the job in the JSON trace event format, piece by piece. Returns notes on what the trace lacks. */
export async function* perfettoOf(recording: Recording, work: Work): AsyncGenerator<string, string[]> {
  const { snapshot } = recording;
  const spans = new Spans((process) => recording.threadEnds(process));
  const events = new TraceEvents(snapshot, spans);
  const tracker = new JobTracker((message) => events.addMessage(message));
  const clProcesses = await openClProcessesOf(recording);

  yield '{"displayTimeUnit":"ns","traceEvents":[';
  for await (const { process, records } of new TraceWalk(recording).pages(work)) {
    for (const record of records) {
      if (record.kind === 'call') for (const span of spans.ofCall(process, record)) events.addSpan(span);
    }
    tracker.add(process, records);
    if (events.isFull) yield events.take();
  }
  const pacer = new Pacer(work.signal);
  const lastSpans = function* (): Iterable<Span> {
    for (const clProcess of clProcesses) yield* spans.ofCommands(clProcess);
    for (const process of snapshot.processes) yield* spans.ofEnds(process, ageOf(snapshot));
  };
  for (const span of lastSpans()) {
    events.addSpan(span);
    if (events.isFull) yield events.take();
    if (pacer.due) await pacer.rest();
  }
  for (const process of snapshot.processes) {
    events.nameProcess(process);
    if (events.isFull) yield events.take();
  }
  for (const track of spans.tracks) {
    events.nameTrack(track);
    if (events.isFull) yield events.take();
  }
  const notes = describeExport(snapshot, tracker.stops, clProcesses);
  for (const note of notes) events.addNote(note);
  const { capture, startedAt } = snapshot.description;
  const metadata = {
    command: sharedTitleOf(snapshot),
    capture,
    startedAt,
    complete: notes.length === 0,
    notes,
  };
  yield `${events.take()}\n],"metadata":${JSON.stringify(metadata)}}\n`;
  return notes;
}

const headOf = memoized(({ name, kind }: Region) => `"name":${JSON.stringify(name)},"cat":"${kind}"`);
const sourceOf = memoized(({ site }: Region) => {
  if (!site) return undefined;
  return site.location ? `${site.location.file}:${site.location.line}` : placeOf(site);
});

class TraceEvents {
  private events: string[] = [];
  private separator = '\n';
  private arrows = 0;
  /** The trace's pid for each `Process.id`. Real pids may repeat across nodes. */
  private readonly pids: ReadonlyMap<number, number>;

  constructor(
    private readonly snapshot: JobSnapshot,
    private readonly spans: Spans,
  ) {
    this.pids = new Map(snapshot.processes.map(({ id }, index) => [id, index + 1]));
  }

  get isFull(): boolean {
    return this.events.length >= EVENTS_PER_BATCH;
  }

  take(): string {
    if (this.events.length === 0) return '';
    const text = this.separator + this.events.join(',\n');
    [this.events, this.separator] = [[], ',\n'];
    return text;
  }

  addSpan({ track, region, begin, end, value, peer, tag, communicator, unfinished }: Span): void {
    const args = JSON.stringify({
      source: sourceOf(region),
      calls: region === SAMPLED ? value : undefined,
      [region.kind === 'collective' ? 'root' : 'peer']: peer ?? undefined,
      tag: tag !== null && tag < 0 ? 'any' : (tag ?? undefined),
      communicator: communicator ? communicator.name || communicator.id : undefined,
      unfinished: unfinished || undefined,
    });
    // Both ends are rounded, so that neighbours cannot come to overlap.
    const duration = (nanoseconds(end) - nanoseconds(begin)) / 1000;
    this.events.push(
      `{${headOf(region)},"ph":"X",${this.at(track, begin)},"dur":${duration},"args":${args}}`,
    );
  }

  addMessage({ sender, sent, receiver, received }: Message): void {
    const head = `"name":"message","cat":"message","id":${++this.arrows}`;
    const sentAt = sent.begin + INSET_SECONDS;
    const from = this.at(this.spans.threadOf(sender, sent.thread), sentAt);
    const to = this.at(
      this.spans.threadOf(receiver, received.thread),
      Math.max(sentAt, received.end - INSET_SECONDS),
    );
    const args = JSON.stringify({ bytes: received.bytesReceived, tag: received.event.tag });
    this.events.push(`{${head},"ph":"s",${from},"args":${args}}`, `{${head},"ph":"f","bp":"e",${to}}`);
  }

  nameProcess(process: Process): void {
    const pid = this.pids.get(process.id);
    const name = `${titleOfProcess(process)} on ${process.host}`;
    this.add({ name: 'process_name', ph: 'M', pid, args: { name } });
    this.add({ name: 'process_sort_index', ph: 'M', pid, args: { sort_index: pid } });
  }

  nameTrack(track: Track): void {
    const [pid, tid] = [this.pids.get(track.process), this.tidOf(track)];
    this.add({ name: 'thread_name', ph: 'M', pid, tid, args: { name: track.name } });
  }

  addNote(note: string): void {
    this.add({ name: `Incomplete: ${note}`, cat: 'note', ph: 'i', s: 'g', ts: 0, pid: 1, tid: 1 });
  }

  private add(event: object): void {
    this.events.push(JSON.stringify(event));
  }

  private at(track: Track, seconds: number): string {
    return `"pid":${this.pids.get(track.process) ?? 0},"tid":${this.tidOf(track)},"ts":${nanoseconds(seconds) / 1000}`;
  }

  /** In Perfetto, as in Linux, pids and tids share one range of numbers. */
  private tidOf({ serial }: Track): number {
    return this.pids.size + 1 + serial;
  }
}

function nanoseconds(seconds: number): number {
  return seconds > 0 ? Math.min(Number.MAX_SAFE_INTEGER, Math.round(seconds * 1e9)) : 0;
}

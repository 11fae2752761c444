import type { Process } from '../../../core/job';
import type { Recording } from '../../../core/recording';
import type { CallIdentity, TraceRecord } from '../../../core/trace';
import { type OpenClProcess, openClProcessesOf } from '../../opencl';
import { describeExport } from '../notes';
import type { Definition, Otf2Archive, Otf2Event } from '../otf2';
import { SAMPLED, Spans, type Track } from '../spans';
import type { Stop } from '../tracker';
import { ageOf, TraceWalk, type Work } from '../walk';
import { Communicators } from './otf2-communicators';
import { definitionsOf, type Member, processOrderOf } from './otf2-definitions';
import { LocationEvents } from './otf2-location';
import { Operations } from './otf2-operations';
import { sharedTitleOf } from './title';

const RECORDS_PER_BATCH = 1024;

/** Writes one process at a time, since the library holds a buffer for each open location. */
export class Otf2Export {
  private readonly spans: Spans;
  private readonly walk: TraceWalk;
  private readonly communicators = new Communicators();
  private readonly stops: Stop[] = [];
  private open = new Map<Track, { readonly number: number; readonly events: LocationEvents }>();
  private locations = 0;
  private lastTick = 0;
  private crossesWorlds = false;

  constructor(
    private readonly recording: Recording,
    private readonly archive: Otf2Archive,
    private readonly work: Work,
  ) {
    this.spans = new Spans((process) => recording.threadEnds(process));
    this.walk = new TraceWalk(recording);
  }

  /** Returns notes on what the archive lacks. */
  async write(): Promise<string[]> {
    const { recording, archive, spans } = this;
    const { snapshot } = recording;
    const clProcesses = await openClProcessesOf(recording);
    const clProcessOf = new Map(clProcesses.map((clProcess) => [clProcess.process.id, clProcess]));
    const members: Member[] = [];
    for (const process of processOrderOf(snapshot).slots) {
      members.push(
        process
          ? await this.writeProcess(process, clProcessOf.get(process.id))
          : await this.writeAbsentRank(),
      );
    }
    const { communicators, lastTick } = this;
    const batch: Definition[] = [];
    for (const definition of definitionsOf({
      snapshot,
      members,
      regions: spans.regions,
      communicators: communicators.all,
      lastTick,
    })) {
      if (batch.push(definition) === RECORDS_PER_BATCH) await archive.define(batch.splice(0));
    }
    await archive.define(batch);
    const notes = describeExport(snapshot, this.stops, clProcesses);
    if (this.crossesWorlds)
      notes.push('Messages and collectives on communicators that span two worlds are left out.');
    await archive.describe([sharedTitleOf(snapshot), ...notes].join('\n'), notes.length === 0);
    return notes;
  }

  private async writeProcess(process: Process, clProcess: OpenClProcess | undefined): Promise<Member> {
    const { spans } = this;
    this.open = new Map();
    this.eventsOf(spans.threadOf(process, 0));
    await this.writeHistory(process);
    for (const span of spans.ofEnds(process, ageOf(this.recording.snapshot))) {
      const returned = span.track.ordinal + span.value;
      this.eventsOf(span.track).enter(span, span.region === SAMPLED ? returned : Infinity);
    }
    let commands = 0;
    for (const span of clProcess ? spans.ofCommands(clProcess) : []) {
      this.eventsOf(span.track).enter(span, 0);
      if (++commands % RECORDS_PER_BATCH === 0) await this.flush();
    }
    for (const { events } of this.open.values()) events.end();
    await this.flush();
    const locations = [];
    for (const [{ name, onDevice }, { number, events }] of this.open) {
      await this.archive.closeLocation(number);
      this.lastTick = Math.max(this.lastTick, events.time);
      locations.push({ number, name, onDevice, events: events.count });
    }
    return { process, locations };
  }

  private async writeHistory(process: Process): Promise<void> {
    const operations = new Operations(process, this.communicators);
    let [time, stopped] = [0, false];
    for await (const { records } of this.walk.pages(this.work, [process])) {
      for (const record of records) {
        if (record.kind === 'posting') time = record.begin;
        if (record.kind !== 'end') this.add(process, operations, record);
        else if (!stopped) this.stops.push({ process, time, reason: record.reason });
        stopped ||= record.kind === 'end';
      }
      await this.flush();
    }
    this.crossesWorlds ||= operations.leftOut;
  }

  private add(process: Process, operations: Operations, record: Extract<TraceRecord, CallIdentity>): void {
    const location = this.eventsOf(this.spans.threadOf(process, record.thread));
    let events: Otf2Event[];
    if (record.kind === 'call') {
      for (const span of this.spans.ofCall(process, record)) {
        location.enter(span, record.ordinal - (span.region === SAMPLED ? 1 : 0));
      }
      events = operations.leave(record);
    } else {
      events = record.kind === 'posting' ? operations.post(record) : operations.complete(record);
    }
    for (const event of events) location.during(record.ordinal, event);
  }

  /** A rank that left no record still needs a location, since communicators refer to it. */
  private async writeAbsentRank(): Promise<Member> {
    const number = this.locations++;
    this.work.signal?.throwIfAborted();
    await this.archive.closeLocation(number);
    return { process: null, locations: [{ number, name: 'thread 0', onDevice: false, events: 0 }] };
  }

  private eventsOf(track: Track): LocationEvents {
    let location = this.open.get(track);
    if (!location)
      this.open.set(track, (location = { number: this.locations++, events: new LocationEvents() }));
    return location.events;
  }

  private async flush(): Promise<void> {
    this.work.signal?.throwIfAborted();
    for (const { number, events } of this.open.values()) {
      const ready = events.take();
      if (ready.length > 0) await this.archive.writeEvents(number, ready);
    }
  }
}

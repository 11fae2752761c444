import { constants } from 'node:os';
import path from 'node:path';
import pLimit from 'p-limit';
import type { Capture, CapturePage, CaptureQuery } from '../core/capture';
import type { EventPage } from '../core/events';
import type { JobDescription, JobSnapshot, Process } from '../core/job';
import { type ProcessRecord, snapshotJob } from '../core/job-snapshot';
import type { MessageTotals } from '../core/message-totals';
import type { OneSidedPage } from '../core/one-sided';
import { Pacer } from '../core/pacer';
import type { Recording } from '../core/recording';
import type { CodeRules } from '../core/source';
import type { ProcessStacks, StackSample } from '../core/stack-sample';
import type { ThreadEnds, TracePage } from '../core/trace';
import { messageOf, UserError } from '../core/user-error';
import type { Deadlock, Stall } from '../core/waiting';
import { RECORD_KIND } from '../generated/format';
import { type NativeReader, openNativeReader, processesOf, type RawProcess, type RawQuery } from './addon';
import { sampleLocalThreads, BlockedStateTracker, type ThreadSample } from './blocked-state';
import { readBudget } from './budget';
import { copyInlineBytes, readPage, viewInlineBytes } from './capture-pages';
import { readCrash } from './crash-note';
import { readDeadlocks, renumbered, STALLS_FILE, withMembers, writeDeadlocks } from './deadlock-file';
import { mergeRules } from './debug-info/own-code';
import { EndsFile, type ProcessName } from './ends-file';
import { readEvents, EVENT_PAGE_BYTES } from './events';
import { IdleTracker } from './idle-tracker';
import { JOB_LOCK_FILE, readManifest } from './manifest';
import { readMessageTotals } from './message-totals';
import { MetadataPool } from './metadata/pool';
import { ProcessMetadata } from './metadata/process-metadata';
import { SharedBlocks } from './metadata/shared-blocks';
import { SiteTable } from './metadata/site-table';
import { NodeView } from './nodes/node-view';
import { readOneSided } from './one-sided';
import { snapshotProcess } from './process-snapshot';
import { AddonScreens } from './screens';
import { SourceStore } from './sources';
import { StackSamples } from './stack-samples/stack-samples';
import { SymbolStore } from './symbols';
import { readTrace, threadEndsOf } from './trace';
import { TypeStore } from './types';

/** A reader whose last refresh is older than this cannot tell when a process died. */
const WATCHING_SECONDS = 10;

/**
 * Opens a recording, live or finished, and reads it as it stands. It holds no file open. `code` adds to the
 * rules that the job was started with.
 */
export async function openRecording(folder: string, code?: CodeRules): Promise<Recording> {
  const directory = path.resolve(folder);
  const description = await readManifest(directory);
  const sources = new SourceStore(directory, description.startedAt);
  const symbols = await SymbolStore.open(directory, mergeRules(description.code, code), sources);
  const recording = new FolderRecording(directory, description, symbols, sources);
  await recording.refresh();
  return recording;
}

interface Followed {
  readonly metadata: ProcessMetadata;
  readonly raw: RawProcess;
  readonly process: Process;
}

class FolderRecording implements Recording {
  snapshot: JobSnapshot;
  refreshes = 0;
  deadlocks: readonly Deadlock[] = [];
  stalls: readonly Stall[] = [];
  private readonly blockedStates = new BlockedStateTracker((process) =>
    this.sampleThreads(process, process.progress),
  );
  private readonly idleness = new IdleTracker((process) => this.sampleThreads(process));
  private readonly nodes: NodeView;
  private readonly ends: EndsFile;
  private readonly stackSamples: StackSamples;
  /** In seconds since the job started. */
  private refreshedAt = 0;
  readonly types: TypeStore;
  readonly screens: AddonScreens;
  private readonly reader: NativeReader;
  private readonly pool: MetadataPool;
  private readonly followed = new Map<number, Followed>();
  private processesById = new Map<number, Process>();
  private readonly watched = new Set<string>();
  private readonly mutex = pLimit(1);

  constructor(
    readonly directory: string,
    description: JobDescription,
    private readonly symbols: SymbolStore,
    readonly sources: SourceStore,
  ) {
    const lockFile = path.join(directory, JOB_LOCK_FILE);
    this.reader = openNativeReader(directory, lockFile, new Date(description.startedAt));
    this.screens = new AddonScreens(
      this.reader,
      ({ id }) => this.known(id).metadata,
      (event) => this.exclusively(event),
    );
    this.nodes = new NodeView(directory);
    this.ends = new EndsFile(directory);
    this.stackSamples = new StackSamples(directory, symbols);
    this.pool = new MetadataPool(new SharedBlocks(directory), new SiteTable(symbols));
    this.types = new TypeStore(directory, Date.parse(description.startedAt));
    this.snapshot = snapshotJob(description, true, []);
  }

  get symbolProblems(): readonly string[] {
    return this.symbols.problems;
  }

  refresh(): Promise<JobSnapshot> {
    return this.exclusively(async () => {
      // The manifest is read first, so that the processes of an ended job are final, and again if the lock
      // is free, since the end is written just before the lock is let go.
      let description = await this.readDescription();
      await this.blockedStates.inspect();
      await this.nodes.refresh();
      const known = description.end ? false : this.nodes.runsElsewhere || undefined;
      const first = await this.reader.refresh(known);
      const { running, number } = first;
      if (!running && !description.end) {
        description = await this.readDescription();
        await this.nodes.refresh();
      }
      const now = secondsInto(description, Date.now());
      await this.ends.refresh();
      const budget = await readBudget(this.directory);
      const pacer = new Pacer();
      for await (const raw of processesOf(this.reader, first)) {
        await this.follow(raw, description, now);
        if (pacer.due) await pacer.rest();
      }
      await this.blockedStates.inspectNew(now);
      await this.ends.write();
      this.refreshedAt = now;
      const deadlocks = (await readDeadlocks(this.directory)) ?? this.deadlocks;
      const stalls = (await readDeadlocks(this.directory, STALLS_FILE)) ?? this.stalls;
      this.snapshot = snapshotJob(
        description,
        running,
        [...this.followed.values()].map(toRecord),
        this.nodes.cluster,
        budget,
      );
      this.deadlocks = renumbered(deadlocks, this.snapshot.processes);
      this.stalls = renumbered(stalls, this.snapshot.processes);
      this.processesById = new Map(this.snapshot.processes.map((process) => [process.id, process]));
      this.refreshes = number;
      return this.snapshot;
    });
  }

  countMoves(): Promise<readonly number[]> {
    return this.exclusively(async () => {
      const ignored = Array.from(
        { length: this.followed.size },
        (_, id) => this.followed.get(id)?.metadata.idleSites ?? [],
      );
      return [...(await this.reader.countCalls(ignored))];
    });
  }

  captures(query: CaptureQuery): Promise<CapturePage> {
    return this.exclusively(async () => {
      const page = await this.reader.find({
        processes: this.select(query),
        receive: query.direction && query.direction === 'receive',
        id: query.id,
        firstSequence: query.sequences?.from,
        lastSequence: query.sequences?.to,
        firstArrival: query.arrivals?.from,
        lastArrival: query.arrivals?.to,
        since: query.since ?? -Infinity,
        newestFirst: query.newestFirst ?? false,
        skip: query.skip ?? 0,
        limit: query.limit,
      });
      const captures = await readPage(page, (id) => {
        const process = this.processesById.get(id);
        const metadata = this.followed.get(id)?.metadata;
        return process && metadata && { process, metadata };
      });
      return { total: page.total, captures };
    });
  }

  readonly inlineBytes = viewInlineBytes;

  async payload(
    capture: Capture,
    offset = 0,
    length = Infinity,
    room?: Uint8Array,
  ): Promise<Uint8Array | null> {
    const end = Math.min(capture.capturedSize, offset + length);
    const inlineBytes = copyInlineBytes(capture, offset, end);
    if (inlineBytes) return inlineBytes;
    const wanted = Math.max(0, end - offset);
    const into = room?.subarray(0, wanted) ?? new Uint8Array(wanted);
    const size = await this.explaining(this.reader.payload(capture.process.id, capture.id, offset, into));
    return size === null ? null : into.subarray(0, size);
  }

  events({ id }: Process, position: number): Promise<EventPage> {
    return this.exclusively(async () => {
      const metadata = this.followed.get(id)?.metadata;
      return metadata
        ? readEvents(await this.reader.events(id, position, EVENT_PAGE_BYTES, RECORD_KIND.event), metadata)
        : { events: [], next: position, more: false };
    });
  }

  trace({ id }: Process, position: number, pageBytes: number): Promise<TracePage> {
    return this.exclusively(async () => {
      const { raw, metadata } = this.known(id);
      return readTrace(await this.reader.events(id, position, pageBytes, RECORD_KIND.call), raw, metadata);
    });
  }

  oneSided({ id }: Process, position: number, pageBytes: number): Promise<OneSidedPage> {
    return this.exclusively(async () => {
      const { raw, metadata } = this.known(id);
      return readOneSided(
        await this.reader.events(id, position, pageBytes, RECORD_KIND.oneSided),
        raw,
        metadata,
      );
    });
  }

  messageTotals({ id }: Process): Promise<MessageTotals | null> {
    const { raw, metadata } = this.known(id);
    return readMessageTotals(raw, metadata);
  }

  threadEnds({ id }: Process): ThreadEnds {
    const { raw, metadata } = this.known(id);
    return threadEndsOf(raw, metadata);
  }

  watch(siteKey: string, watched: boolean): Promise<void> {
    if (watched) this.watched.add(siteKey);
    else this.watched.delete(siteKey);
    return this.exclusively(async () => {
      for (const { raw, metadata } of this.followed.values()) {
        if (raw.alive) await this.reader.watch(raw.process, metadata.numbersOf(new Set([siteKey])), watched);
      }
    });
  }

  isWatched(siteKey: string): boolean {
    return this.watched.has(siteKey);
  }

  keepDeadlocks(deadlocks: readonly Deadlock[]): Promise<void> {
    const kept = (this.deadlocks = withMembers(deadlocks, this.snapshot.processes));
    return this.exclusively(() => writeDeadlocks(this.directory, kept));
  }

  keepStalls(stalls: readonly Stall[]): Promise<void> {
    const kept = withMembers(stalls, this.snapshot.processes);
    return this.exclusively(() => writeDeadlocks(this.directory, (this.stalls = kept), STALLS_FILE));
  }

  keepStopped(processes: readonly Process[]): Promise<void> {
    const now = secondsInto(this.snapshot.description, Date.now());
    for (const process of processes) this.ends.note(process, 'stopped', now);
    return this.ends.write();
  }

  stacks(processes: readonly Process[]): Promise<ProcessStacks[]> {
    return this.stackSamples.read(processes);
  }

  keepStacks(processes: readonly Process[], activities?: ReadonlyMap<Process, string>): Promise<void> {
    return this.stackSamples.keep(processes, activities);
  }

  storedStacks(): Promise<{ samples: StackSample[]; damaged: boolean }> {
    return this.stackSamples.stored(this.snapshot.processes);
  }

  private sampleThreads(process: Process, progress?: number): Promise<ThreadSample | null> {
    const raw = this.followed.get(process.id)?.raw;
    return raw?.copy ? this.nodes.sample(raw.folder, progress) : sampleLocalThreads(process);
  }

  private known(id: number): Followed {
    const followed = this.followed.get(id);
    if (!followed) throw new Error(`it has no process ${id}`);
    return followed;
  }

  private async readDescription(): Promise<JobDescription> {
    const { description } = this.snapshot;
    if (description.end) return description;
    const latest = await readManifest(this.directory);
    // What was read before the damage is better than default values.
    return latest.damage === undefined ? latest : description;
  }

  private async follow(raw: RawProcess, description: JobDescription, now: number): Promise<void> {
    const metadata = this.followed.get(raw.process)?.metadata ?? new ProcessMetadata(this.symbols, this.pool);
    const knownSites = metadata.sites.size;
    for (const fault of raw.damage) metadata.damage.add(fault);
    await metadata.read(raw.newMetadata);
    const copies = metadata.sites.size > knownSites ? metadata.copies() : [];
    if (copies.length > 0) await this.reader.setCopies(raw.process, copies);
    const crash = await readCrash(raw, metadata.damage, this.symbols);
    const crashedAt = crash ? secondsInto(description, crash.unixMicroseconds / 1000) : undefined;
    const asRecorded = snapshotProcess(
      raw,
      metadata,
      now,
      (name) => crashedAt ?? this.endOf(name, description, now),
    );
    const read = this.nodes.markIfStale(asRecorded, raw, description);
    const stoppedAt = this.ends.timeOf(read, 'stopped');
    const isTermination = crash?.cause === 'signal' && crash.code === constants.signals.SIGTERM;
    const known: Process = {
      ...read,
      blockedState: this.blockedStates.stateOf(read, metadata.threads, raw),
      crash: !isTermination && (crashedAt ?? 0) < (stoppedAt ?? Infinity) ? crash : null,
      ...(isTermination && { terminated: crash }),
      ...(stoppedAt !== undefined && { stopped: true }),
    };
    const process = { ...known, idle: await this.idleness.judge(known, raw, metadata, now) };
    this.followed.set(raw.process, { metadata, process, raw: { ...raw, newMetadata: new Uint8Array() } });
    if (raw.alive && this.watched.size > 0 && metadata.sites.size > knownSites) {
      await this.reader.watch(raw.process, metadata.numbersOf(this.watched), true);
    }
  }

  /** A killed process leaves no time, so the first reader that finds it gone notes one. */
  private endOf(process: ProcessName, description: JobDescription, now: number): number | undefined {
    const { end } = description;
    if (!end && now - this.refreshedAt < WATCHING_SECONDS) this.ends.note(process, 'gone', now);
    return this.ends.timeOf(process, 'gone') ?? (end && secondsInto(description, Date.parse(end.endedAt)));
  }

  private select({ processes, sites, communicator }: CaptureQuery): RawQuery['processes'] {
    const siteKeys = sites && new Set(sites);
    return [...new Set(processes ?? this.processesById.keys())].flatMap((process) => {
      const metadata = this.followed.get(process)?.metadata;
      const number = communicator && metadata?.communicatorNumbers.get(communicator.id);
      if (!metadata || (communicator && number === undefined)) return [];
      return [{ process, sites: siteKeys && metadata.numbersOf(siteKeys), communicator: number }];
    });
  }

  /** A query must not meet a capture whose metadata a refresh is still reading. */
  private exclusively<T>(event: () => Promise<T>): Promise<T> {
    return this.explaining(this.mutex(event));
  }

  private explaining<T>(reading: Promise<T>): Promise<T> {
    return reading.catch((error: unknown) => {
      if (error instanceof UserError) throw error;
      throw new UserError(
        `The recording ${this.directory} is damaged or gone: ${messageOf(error)}.`,
        'Copy it again from where it was made, or run the job again.',
      );
    });
  }
}

function secondsInto({ startedAt }: JobDescription, unixMilliseconds: number): number {
  return (unixMilliseconds - Date.parse(startedAt)) / 1000;
}

function toRecord({ raw, metadata, process }: Followed): ProcessRecord {
  const launch = metadata.starting?.launch;
  const milliseconds = metadata.joined?.milliseconds;
  return {
    process,
    startTime: raw.startTime,
    joinTime: launch && (milliseconds === undefined ? null : raw.startTime + milliseconds / 1000),
    server: launch?.server ?? 0,
    identified: metadata.identity !== undefined,
    unlisted: [...metadata.unlisted],
    damage: [...metadata.damage],
  };
}

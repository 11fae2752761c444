import path from 'node:path';
import pLimit from 'p-limit';
import type { Capture, CapturePage, CaptureQuery } from '../core/capture';
import type { StackFrame } from '../core/crash';
import type { JobDescription, JobSnapshot, Process } from '../core/job';
import { type ProcessRecord, snapshotJob } from '../core/job-snapshot';
import { Pacer } from '../core/pacer';
import type { Recording } from '../core/recording';
import type { StepPage } from '../core/steps';
import type { ThreadEnds, TracePage } from '../core/trace';
import { messageOf, UserError } from '../core/user-error';
import type { Deadlock } from '../core/waiting';
import { type NativeReader, openNativeReader, processesOf, type RawProcess, type RawQuery } from './addon';
import { readBudget } from './budget';
import { bytesAtHand, readPage, viewAtHand } from './capture-pages';
import { readCrash } from './crash-note';
import { readDeadlocks, renumbered, withMembers, writeDeadlocks } from './deadlock-file';
import { EndsFile, type ProcessName } from './ends-file';
import { FactPool } from './facts/fact-pool';
import { ProcessFacts } from './facts/process-facts';
import { SharedBlocks } from './facts/shared-blocks';
import { JOB_LOCK_FILE, readManifest } from './manifest';
import { NodeView } from './nodes/node-view';
import { snapshotProcess } from './process-snapshot';
import { readStacks } from './stacks';
import { lookHere, StandstillWatch } from './standstill';
import { readSteps, STEP_PAGE_BYTES } from './steps';
import { SymbolStore } from './symbols';
import { readTrace, threadEndsOf } from './trace';
import { TypeStore } from './types';

/** A reader that last looked longer ago than this cannot say when a process went. */
const WATCHING_SECONDS = 10;

/** Opens a recording, live or finished, and reads it as it stands. It holds no file open. */
export async function openRecording(folder: string): Promise<Recording> {
  const directory = path.resolve(folder);
  const description = await readManifest(directory);
  const symbols = await SymbolStore.open(directory);
  const recording = new FolderRecording(directory, description, symbols);
  await recording.refresh();
  return recording;
}

interface Followed {
  readonly facts: ProcessFacts;
  readonly raw: RawProcess;
  readonly process: Process;
}

class FolderRecording implements Recording {
  snapshot: JobSnapshot;
  refreshes = 0;
  deadlocks: readonly Deadlock[] = [];
  private readonly standstills = new StandstillWatch((process) => {
    const copy = this.followed.get(process.id)?.raw.copy;
    return copy ? this.nodes.look(copy.folder, process) : lookHere(process);
  });
  private readonly nodes: NodeView;
  private readonly ends: EndsFile;
  /** In seconds since the job started. */
  private refreshedAt = 0;
  readonly types: TypeStore;
  private readonly reader: NativeReader;
  private readonly pool: FactPool;
  private readonly followed = new Map<number, Followed>();
  private processesById = new Map<number, Process>();
  private readonly watched = new Set<string>();
  private readonly mutex = pLimit(1);

  constructor(
    readonly directory: string,
    description: JobDescription,
    private readonly symbols: SymbolStore,
  ) {
    const lockFile = path.join(directory, JOB_LOCK_FILE);
    this.reader = openNativeReader(directory, lockFile, new Date(description.startedAt));
    this.nodes = new NodeView(directory);
    this.ends = new EndsFile(directory);
    this.pool = new FactPool(new SharedBlocks(directory));
    this.types = new TypeStore(directory);
    this.snapshot = snapshotJob(description, true, []);
  }

  get symbolProblems(): readonly string[] {
    return this.symbols.problems;
  }

  refresh(): Promise<JobSnapshot> {
    return this.inTurn(async () => {
      // The manifest is read first, so that the processes of an ended job are final, and again if the lock
      // is free, since the end is written just before the lock is let go.
      let description = await this.readDescription();
      await this.standstills.inspect();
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
      await this.standstills.inspectNew(now);
      await this.ends.write();
      this.refreshedAt = now;
      const deadlocks = (await readDeadlocks(this.directory)) ?? this.deadlocks;
      this.snapshot = snapshotJob(
        description,
        running,
        [...this.followed.values()].map(toRecord),
        this.nodes.cluster,
        budget,
      );
      this.deadlocks = renumbered(deadlocks, this.snapshot.processes);
      this.processesById = new Map(this.snapshot.processes.map((process) => [process.id, process]));
      this.refreshes = number;
      return this.snapshot;
    });
  }

  captures(query: CaptureQuery): Promise<CapturePage> {
    return this.inTurn(async () => {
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
        const facts = this.followed.get(id)?.facts;
        return process && facts && { process, facts };
      });
      return { total: page.total, captures };
    });
  }

  readonly atHand = viewAtHand;

  async payload(
    capture: Capture,
    offset = 0,
    length = Infinity,
    room?: Uint8Array,
  ): Promise<Uint8Array | null> {
    const end = Math.min(capture.capturedSize, offset + length);
    const atHand = bytesAtHand(capture, offset, end);
    if (atHand) return atHand;
    const wanted = Math.max(0, end - offset);
    const into = room?.subarray(0, wanted) ?? new Uint8Array(wanted);
    const size = await this.explaining(this.reader.payload(capture.process.id, capture.id, offset, into));
    return size === null ? null : into.subarray(0, size);
  }

  steps({ id }: Process, position: number): Promise<StepPage> {
    return this.inTurn(async () => {
      const facts = this.followed.get(id)?.facts;
      return facts
        ? readSteps(await this.reader.events(id, position, STEP_PAGE_BYTES, false), facts)
        : { steps: [], next: position, more: false };
    });
  }

  trace({ id }: Process, position: number, pageBytes: number): Promise<TracePage> {
    return this.inTurn(async () => {
      const { raw, facts } = this.known(id);
      return readTrace(await this.reader.events(id, position, pageBytes, true), raw, facts);
    });
  }

  threadEnds({ id }: Process): ThreadEnds {
    const { raw, facts } = this.known(id);
    return threadEndsOf(raw, facts);
  }

  watch(siteKey: string, watched: boolean): Promise<void> {
    if (watched) this.watched.add(siteKey);
    else this.watched.delete(siteKey);
    return this.inTurn(async () => {
      for (const { raw, facts } of this.followed.values()) {
        if (raw.alive) await this.reader.watch(raw.process, facts.numbersOf(new Set([siteKey])), watched);
      }
    });
  }

  isWatched(siteKey: string): boolean {
    return this.watched.has(siteKey);
  }

  keepDeadlocks(deadlocks: readonly Deadlock[]): Promise<void> {
    const kept = (this.deadlocks = withMembers(deadlocks, this.snapshot.processes));
    return this.inTurn(() => writeDeadlocks(this.directory, kept));
  }

  keepStopped(processes: readonly Process[]): Promise<void> {
    const now = secondsInto(this.snapshot.description, Date.now());
    for (const process of processes) this.ends.note(process, 'stopped', now);
    return this.ends.write();
  }

  stacks(process: Process): Promise<StackFrame[][]> {
    return readStacks(process, this.symbols, this.directory);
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
    // What was read before the damage is better than a stand-in.
    return latest.damage === undefined ? latest : description;
  }

  private async follow(raw: RawProcess, description: JobDescription, now: number): Promise<void> {
    const facts = this.followed.get(raw.process)?.facts ?? new ProcessFacts(this.symbols, this.pool);
    const knownSites = facts.sites.size;
    for (const fault of raw.damage) facts.damage.add(fault);
    await facts.read(raw.newMetadata);
    const copies = facts.sites.size > knownSites ? facts.copies() : [];
    if (copies.length > 0) await this.reader.setCopies(raw.process, copies);
    const crash = await readCrash(raw, facts.damage, this.symbols);
    const crashedAt = crash ? secondsInto(description, crash.unixMicroseconds / 1000) : undefined;
    const unvouched = snapshotProcess(
      raw,
      facts,
      now,
      (name) => crashedAt ?? this.endOf(name, description, now),
    );
    const read = this.nodes.markIfStale(unvouched, raw, description);
    const stoppedAt = this.ends.timeOf(read, 'stopped');
    const process: Process = {
      ...read,
      standstill: this.standstills.judge(read, facts.threads, raw),
      crash: (crashedAt ?? 0) < (stoppedAt ?? Infinity) ? crash : null,
      ...(stoppedAt !== undefined && { stopped: true }),
    };
    this.followed.set(raw.process, { facts, process, raw: { ...raw, newMetadata: new Uint8Array() } });
    if (raw.alive && this.watched.size > 0 && facts.sites.size > knownSites) {
      await this.reader.watch(raw.process, facts.numbersOf(this.watched), true);
    }
  }

  /** A killed process leaves no time, so the reader that sees it go notes one. */
  private endOf(process: ProcessName, description: JobDescription, now: number): number | undefined {
    const { end } = description;
    if (!end && now - this.refreshedAt < WATCHING_SECONDS) this.ends.note(process, 'gone', now);
    return this.ends.timeOf(process, 'gone') ?? (end && secondsInto(description, Date.parse(end.endedAt)));
  }

  private select({ processes, sites, communicator }: CaptureQuery): RawQuery['processes'] {
    const siteKeys = sites && new Set(sites);
    return [...new Set(processes ?? this.processesById.keys())].flatMap((process) => {
      const facts = this.followed.get(process)?.facts;
      const number = communicator && facts?.communicatorNumbers.get(communicator.id);
      if (!facts || (communicator && number === undefined)) return [];
      return [{ process, sites: siteKeys && facts.numbersOf(siteKeys), communicator: number }];
    });
  }

  /** A query must not meet a capture whose facts a refresh is still reading. */
  private inTurn<T>(step: () => Promise<T>): Promise<T> {
    return this.explaining(this.mutex(step));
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

function toRecord({ raw, facts, process }: Followed): ProcessRecord {
  const launch = facts.starting?.launch;
  const milliseconds = facts.joined?.milliseconds;
  return {
    process,
    startTime: raw.startTime,
    joinTime: launch && (milliseconds === undefined ? null : raw.startTime + milliseconds / 1000),
    server: launch?.server ?? 0,
    identified: facts.identity !== undefined,
    unlisted: [...facts.unlisted],
    damage: [...facts.damage],
  };
}

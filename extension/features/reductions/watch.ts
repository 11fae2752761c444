import { architectureOf } from '../../core/architecture';
import { isLeftOnDevice, LEFT_ON_DEVICE, type Capture, type Direction } from '../../core/capture';
import { capturePages } from '../../core/capture-pages';
import type { Process } from '../../core/job';
import { nameLaunches, nameProcesses } from '../../core/launches';
import type { Pacer } from '../../core/pacer';
import type { Recording } from '../../core/recording';
import { UserError } from '../../core/user-error';
import { countOf, formatCount } from '../../core/wording';
import type { ScalarValue } from '../../layout/scalars';
import { callsAt, latestIn, rankLabel } from '../buffers';
import { Narrowing, type Narrowed, type NarrowType } from './reducers/narrowing';
import { formatReal, realOf, type Real } from './reducers/real';
import { describeState, type Reducer } from './reducers/reducer';
import { createStatistic, type StatisticKind, type StatisticResult } from './reducers/statistics';

/** One field of the buffers of an MPI or OpenCL call site. */
export interface WatchSource {
  readonly siteKey: string;
  /** Absent for a broadcast. */
  readonly direction?: Direction | undefined;
  /** Throws a `UserError` if the buffer lacks the field or is gone. */
  read(capture: Capture): Promise<{ floating: boolean; values: AsyncIterable<readonly ScalarValue[]> }>;
}

export interface WatchSettings {
  readonly statistic: StatisticKind;
  readonly narrowTo: NarrowType | null;
  readonly scope: 'latest' | 'accumulated';
}

export interface WatchValue {
  readonly value: string;
  /** The value without narrowing; null if the watch does not narrow. */
  readonly exact: string | null;
  readonly state: string;
}

export interface WatchState {
  readonly ranks: readonly (WatchValue & {
    readonly rank: number;
    readonly label: string;
    readonly covers: string;
  })[];
  /** Null before the first buffer. */
  readonly combined: WatchValue | null;
  /** What the values leave out, in sentences. */
  readonly notes: readonly string[];
  readonly cut: boolean;
  /** Some recorded buffers have not been read yet. */
  readonly behind: boolean;
}

type WatchReducer = Reducer<Real, StatisticResult | Narrowed<StatisticResult>>;

interface RankFold {
  reducer: WatchReducer;
  buffers: number;
  cut: number;
  lastCall: number;
  /** The next read starts at this time, and skips the captures in `seen`. */
  since: number | undefined;
  readonly seen: Set<number>;
}

/** An update returns after this long, so that the view shows progress through a long history. */
const UPDATE_MS = 300;
/** Times shift a little while the job runs, as the probe's clock gets better calibrated. */
const OVERLAP_SECONDS = 0.25;
const SHOWN_LIST_VALUES = 12;

/** Reduces each rank's buffers separately, then combines the ranks in rank order. */
export class Watch {
  private readonly folds = new Map<number, RankFold>();
  private problem: string | null = null;

  constructor(
    private readonly recording: Recording,
    readonly source: WatchSource,
    readonly settings: WatchSettings,
  ) {}

  async update(pacer: Pacer): Promise<WatchState> {
    const processes = this.recording.snapshot.processes.filter((process) => this.callsOf(process) > 0);
    let behind = false;
    for (const process of processes) {
      if (this.settings.scope === 'latest') await this.takeLatest(process, pacer);
      else if (!(await this.catchUp(process, pacer, UPDATE_MS / processes.length))) behind = true;
    }
    return this.stateOf(processes, behind);
  }

  private async takeLatest(process: Process, pacer: Pacer): Promise<void> {
    const { siteKey, direction } = this.source;
    const latest = await latestIn(this.recording, { siteKey, direction, process: process.id });
    if (!latest || this.folds.get(process.id)?.seen.has(latest.capture.id)) return;
    const fold = this.emptyFold();
    await this.add(fold, latest.capture, pacer);
    if (fold.buffers > 0) this.folds.set(process.id, fold);
  }

  /** Reads the process's new buffers. Returns false if the time ran out first. */
  private async catchUp(process: Process, pacer: Pacer, milliseconds: number): Promise<boolean> {
    const { siteKey, direction } = this.source;
    const fold = this.folds.get(process.id) ?? this.emptyFold();
    this.folds.set(process.id, fold);
    // A receive's capture has the time at which it was posted, so a pending one will appear before newer captures.
    const open = [...process.pendingRequests, ...process.currentCalls].filter(
      ({ site }) => site.key === siteKey,
    );
    const earliestOpen = open.reduce((time, { since }) => Math.min(time, since ?? time), Infinity);
    let deadline: number | undefined;
    const filter = { sites: [siteKey], processes: [process.id], direction, since: fold.since };
    for await (const { captures } of capturePages(this.recording, filter)) {
      for (const capture of captures.filter(({ id }) => !fold.seen.has(id))) {
        deadline ??= performance.now() + milliseconds;
        await this.add(fold, capture, pacer);
        fold.since = Math.max(
          fold.since ?? -Infinity,
          Math.min(capture.time, earliestOpen) - OVERLAP_SECONDS,
        );
        if (performance.now() > deadline) return false;
      }
    }
    return true;
  }

  /** Adds all of a buffer or none of it, even if the work is cancelled midway. */
  private async add(fold: RankFold, capture: Capture, pacer: Pacer): Promise<void> {
    if (isLeftOnDevice(capture)) {
      this.problem = `It lay in ${LEFT_ON_DEVICE}.`;
      fold.seen.add(capture.id);
      return;
    }
    try {
      const { floating, values } = await this.source.read(capture);
      const part = this.createReducer(floating);
      for await (const piece of values) {
        for (const value of piece) part.accept(realOf(value));
        if (pacer.due) await pacer.rest();
      }
      if (fold.seen.has(capture.id)) return;
      fold.reducer.combine(part);
      fold.buffers++;
      fold.cut += Number(capture.capturedSize < capture.size);
      fold.lastCall = capture.callNumber;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.problem = error.message;
    }
    fold.seen.add(capture.id);
  }

  private stateOf(processes: readonly Process[], behind: boolean): WatchState {
    const latest = this.settings.scope === 'latest';
    const folds = processes.flatMap((process) => {
      const fold = this.folds.get(process.id);
      return fold?.buffers ? [{ ...fold, process, calls: this.callsOf(process) }] : [];
    });
    const combined = this.createReducer();
    for (const { reducer } of folds) combined.combine(reducer);
    const ranksWhere = (holds: (fold: (typeof folds)[number]) => boolean): Process[] =>
      folds.filter(holds).map(({ process }) => process);
    const cut = ranksWhere((fold) => fold.cut > 0);
    const sampled = ranksWhere(
      ({ process, buffers, calls }) => !latest && !behind && process.dropped > 0 && buffers < calls,
    );
    const empty = processes.filter(
      (process) => !this.folds.get(process.id)?.buffers && this.hasMoved(process),
    );
    const read = ranksWhere(() => true);
    const notes = [
      read.some(({ world }) => world !== read[0]?.world) &&
        `The combined value covers ${nameLaunches(read)}.`,
      behind && 'Still reading the kept buffers.',
      cut.length > 0 && `Covers only the start of buffers that were cut, on ${nameProcesses(cut)}.`,
      sampled.length > 0 && `Covers only the calls that sampling kept, on ${nameProcesses(sampled)}.`,
      !behind && empty.length > 0 && `No buffer from ${nameProcesses(empty)}.`,
      latest &&
        new Set(folds.map(({ lastCall }) => lastCall)).size > 1 &&
        "The ranks' latest buffers are of different calls.",
      this.problem !== null && `A buffer was left out. ${this.problem}`,
    ];
    return {
      ranks: folds.map(({ process, reducer, buffers, lastCall, calls }) => ({
        rank: process.rank,
        label: rankLabel(process),
        covers: latest
          ? `call ${formatCount(lastCall)}`
          : `${countOf(buffers, 'buffer')} of ${countOf(calls, 'call')}`,
        ...valueOf(reducer),
      })),
      combined: folds.length > 0 ? valueOf(combined) : null,
      notes: notes.filter((note) => note !== false),
      cut: cut.length > 0,
      behind,
    };
  }

  private callsOf(process: Process): number {
    return callsAt(process, this.source.siteKey);
  }

  /** False for a rank that has no such buffer, as only the root has in some collectives. */
  private hasMoved({ sites }: Process): boolean {
    const { siteKey, direction } = this.source;
    const { bytesSent = 0, bytesReceived = 0 } = sites.find(({ site }) => site.key === siteKey) ?? {};
    return (direction !== 'receive' && bytesSent > 0) || (direction !== 'send' && bytesReceived > 0);
  }

  private emptyFold(): RankFold {
    return {
      reducer: this.createReducer(),
      buffers: 0,
      cut: 0,
      lastCall: 0,
      since: undefined,
      seen: new Set(),
    };
  }

  private createReducer(floating = false): WatchReducer {
    const { statistic, narrowTo } = this.settings;
    const create = (): ReturnType<typeof createStatistic> => createStatistic(statistic);
    if (!narrowTo) return create();
    return new Narrowing(narrowTo, create, floating, architectureOf(this.recording.snapshot.processes));
  }
}

function valueOf(reducer: WatchReducer): WatchValue {
  const result = reducer.get();
  const state = describeState(reducer.state());
  return typeof result === 'object' && result !== null && 'narrowed' in result
    ? { value: formatResult(result.narrowed), exact: formatResult(result.exact), state }
    : { value: formatResult(result), exact: null, state };
}

function formatResult(result: StatisticResult): string {
  if (typeof result !== 'object' || result === null || !('length' in result)) return formatReal(result);
  const shown = result.slice(0, SHOWN_LIST_VALUES).map(formatReal);
  return `[${[...shown, ...(result.length > shown.length ? ['…'] : [])].join(', ')}]`;
}

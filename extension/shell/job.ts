import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { type Analyser, type Analysis, createAnalyser } from '../core/checks/analyser';
import type { FeatureChecks } from '../core/checks/check';
import type { Verdict } from '../core/checks/verdict';
import type { DebuggedStacks, DebugStatus, RankStatus } from '../core/debugging';
import { hasEnded, type Process } from '../core/job';
import { News } from '../core/news';
import type { Recording } from '../core/recording';
import { messageOf } from '../core/user-error';
import { analyseWithProgress } from './check-progress';
import { JobSources } from './job-sources';

const ANALYSIS_PAUSE_MS = 700;
/** Slow work is followed by a pause this many times as long, which leaves the cores to the job. */
const BACK_OFF = { refresh: 3, checks: 20 };
const MAX_ANALYSIS_PAUSE_MS = 3000;

/** How a job gets its findings. */
export interface Checking {
  readonly checks: readonly FeatureChecks[];
  /** Applies the suppression file that belongs to the first of `folders` that has one. */
  readonly suppress: (analysis: Analysis, folders: readonly string[]) => Promise<Verdict>;
}

export interface JobObserver {
  /** Between refreshes, as the views on screen need it. */
  pauseMs(): number;
  changed(job: Job): void;
}

export interface JobDebugging extends DebugStatus {
  /** The session did not start the job, and can leave it running. */
  readonly attached: boolean;
  /** A process has one tracer, so only gdb can read these ranks' stacks. */
  readonly readStacks: () => Promise<readonly DebuggedStacks[]>;
}

/** An open recording, kept up to date for as long as its job runs. */
export class Job {
  private static opened = 0;
  readonly id = `${++Job.opened}`;
  /** Null until the checks have run once. It may be a little older than the snapshot. */
  analysis: Verdict | null = null;
  /** The job has ended, and the checks are through or were cancelled. */
  settled = false;
  /** Why the recording can no longer be read. */
  failure: string | null = null;
  /** Set while a debug session has its ranks. */
  debugging: JobDebugging | null = null;
  readonly sources: JobSources;
  private debuggedRanks = new Map<number, RankStatus>();
  private checked: Analysis | null = null;
  private readonly analyse: Analyser;
  private stopChecks = new AbortController();
  private readonly closing = new AbortController();
  private readonly ending = new AbortController();

  constructor(
    readonly recording: Recording,
    private readonly checking: Checking,
    private readonly observer: JobObserver,
  ) {
    this.sources = new JobSources(recording.sources, () => observer.changed(this));
    this.analyse = createAnalyser(recording, checking.checks);
    Promise.all([this.follow(), this.check()]).catch((error: unknown) => this.fail(error));
  }

  get name(): string {
    return this.recording.snapshot.description.name;
  }

  get isRunning(): boolean {
    return this.recording.snapshot.phase === 'running';
  }

  get debuggerAction(): 'attach' | 'detach' | null {
    if (this.debugging) return this.debugging.attached ? 'detach' : null;
    return this.isRunning || this.recording.snapshot.description.attached ? 'attach' : null;
  }

  /** What the debugger says of a live process. */
  debuggedAs(process: Process): RankStatus | undefined {
    return hasEnded(process) ? undefined : this.debuggedRanks.get(process.rank);
  }

  showDebugging(status: JobDebugging | null): void {
    this.debugging = status;
    this.debuggedRanks = new Map(status?.ranks.map((one) => [one.rank, one]));
    this.observer.changed(this);
  }

  close(): void {
    this.closing.abort();
    this.ending.abort();
    this.stopChecks.abort();
  }

  /** Runs the checks that failed or were cancelled once more. */
  checkAgain(): void {
    if (!this.settled) return;
    this.settled = false;
    this.stopChecks = new AbortController();
    this.observer.changed(this);
    this.check().catch((error: unknown) => this.fail(error));
  }

  /** Reads the suppression file anew. */
  async applySuppressions(): Promise<void> {
    await this.judge();
    this.observer.changed(this);
  }

  private fail(error: unknown): void {
    if (this.closing.signal.aborted) return;
    this.close();
    this.failure = messageOf(error);
    this.observer.changed(this);
  }

  private async judge(): Promise<void> {
    const { checked } = this;
    if (!checked) return;
    const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
    const verdict = await this.checking.suppress(checked, [
      this.recording.snapshot.description.cwd,
      ...folders,
    ]);
    if (checked === this.checked) this.analysis = verdict;
  }

  private async follow(): Promise<void> {
    const { signal } = this.closing;
    const news = new News();
    for (let cost = 0; this.isRunning;) {
      await sleep(Math.max(this.observer.pauseMs(), BACK_OFF.refresh * cost), undefined, { signal });
      const began = performance.now();
      await this.recording.refresh();
      signal.throwIfAborted();
      if (news.isIn(this.recording.snapshot, performance.now())) this.observer.changed(this);
      cost = performance.now() - began;
    }
    this.ending.abort();
  }

  /** Beside the refreshes, so that no call waits for the checks on its way to a panel. */
  private async check(): Promise<void> {
    while (!this.settled) {
      const [began, ended] = [performance.now(), !this.isRunning];
      this.checked = await analyseWithProgress(this, this.analyse, this.stopChecks);
      await this.judge();
      this.closing.signal.throwIfAborted();
      this.settled = ended;
      this.observer.changed(this);
      const rest = Math.min(BACK_OFF.checks * (performance.now() - began), MAX_ANALYSIS_PAUSE_MS);
      const pause = Math.max(ANALYSIS_PAUSE_MS, rest);
      await sleep(pause, undefined, { signal: this.ending.signal }).catch(() => undefined);
      this.closing.signal.throwIfAborted();
    }
  }
}

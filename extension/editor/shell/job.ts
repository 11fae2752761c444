import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { createAnalyser } from '../../analysis/analyser';
import type { CheckResult } from '../../analysis/check';
import type { Recording } from '../../model/recording';
import { messageOf } from '../../model/user-error';
import { suppress, type Verdict } from '../../recording/suppressions';

const WATCHED_PAUSE_MS = 120;
const UNWATCHED_PAUSE_MS = 1000;
const ANALYSIS_PAUSE_MS = 700;
/** Slow work is followed by a pause this many times as long, which leaves the cores to the job. */
const BACK_OFF = 3;

export interface JobObserver {
  /** Whether any view is on screen. */
  isWatched(): boolean;
  changed(job: Job): void;
}

/** An open recording, kept up to date for as long as its job runs. */
export class Job {
  private static opened = 0;
  readonly id = `${++Job.opened}`;
  /** Null until the checks have run once. It may be a little older than the snapshot. */
  analysis: Verdict | null = null;
  /** The job has ended, and `analysis` covers all of it. */
  settled = false;
  /** Why the recording can no longer be read. */
  failure: string | null = null;
  private checked: CheckResult | null = null;
  private readonly closing = new AbortController();

  constructor(
    readonly recording: Recording,
    private readonly observer: JobObserver,
  ) {
    this.follow().catch((error: unknown) => {
      if (this.closing.signal.aborted) return;
      this.failure = messageOf(error);
      observer.changed(this);
    });
  }

  get name(): string {
    return this.recording.snapshot.description.name;
  }

  get isRunning(): boolean {
    return this.recording.snapshot.phase === 'running';
  }

  close(): void {
    this.closing.abort();
  }

  /** Reads the suppression file anew. */
  async applySuppressions(): Promise<void> {
    await this.judge();
    this.observer.changed(this);
  }

  private async judge(): Promise<void> {
    const { checked } = this;
    if (!checked) return;
    const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
    const verdict = await suppress(checked, [this.recording.snapshot.description.cwd, ...folders]);
    if (checked === this.checked) this.analysis = verdict;
  }

  private async follow(): Promise<void> {
    const { signal } = this.closing;
    const analyse = createAnalyser(this.recording);
    let analysisDue = 0;
    let refreshCost = 0;
    for (;;) {
      const ended = !this.isRunning;
      if (ended || performance.now() >= analysisDue) {
        const began = performance.now();
        this.checked = await analyse().catch(uncheckedBecause);
        await this.judge();
        this.settled = ended;
        analysisDue = performance.now() + Math.max(ANALYSIS_PAUSE_MS, BACK_OFF * (performance.now() - began));
        signal.throwIfAborted();
        this.observer.changed(this);
      }
      if (ended) return;
      const pause = this.observer.isWatched() ? WATCHED_PAUSE_MS : UNWATCHED_PAUSE_MS;
      await sleep(Math.max(pause, BACK_OFF * refreshCost), undefined, { signal });
      const began = performance.now();
      await this.recording.refresh();
      signal.throwIfAborted();
      this.observer.changed(this);
      refreshCost = performance.now() - began;
    }
  }
}

function uncheckedBecause(error: unknown): CheckResult {
  return { findings: [], unchecked: [`The checks could not run: ${messageOf(error)}`] };
}

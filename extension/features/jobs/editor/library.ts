import path from 'node:path';
import * as vscode from 'vscode';
import type { JobDescription } from '../../../core/job';
import type { Job as Run } from '../../../launch/job';
import { countProcesses } from '../../../launch/recording-folder';
import type { JobRequest } from '../../../launch/request';
import {
  deleteRecording,
  describePruning,
  listRecordings,
  pruneRecordings,
  setSaved,
} from '../../../launch/store';
import { openRecording } from '../../../recording/recording';
import { codeSettings, onDidChangeCodeSettings } from '../../../shell/code-settings';
import type { Job } from '../../../shell/job';
import type { Shell } from '../../../shell/shell';

export type { JobRequest };

/** A recording that the Jobs tree lists. */
export interface Entry {
  readonly directory: string;
  description: JobDescription;
  /** It lies in the workspace's own store, so RankScope may delete it. */
  readonly stored: boolean;
  saved: boolean;
  /** As the store was last listed. Once the recording is open, it knows better. */
  running?: boolean;
  ranks?: number;
  /** Set once the recording is open. */
  job?: Job;
  /** Set while the job runs, if this window can stop it. */
  run?: Run;
  /** Set if this window started the job, or found it running. */
  request?: JobRequest;
  /** Set if a debug session started it, in place of `request`. */
  debugAgain?: () => Thenable<unknown>;
}

/**
 * On a remote machine, a window gets the workspace's folder with `-1` added while another holds that. So does the
 * next window after a dropped link, and it must find the same jobs.
 */
function storageOf({ storageUri, globalStorageUri }: vscode.ExtensionContext): string {
  if (!storageUri) return globalStorageUri.fsPath;
  const { dir: workspace, base: extension } = path.parse(storageUri.fsPath);
  return path.join(workspace.replace(/(?<!\/)-\d$/, ''), extension);
}

/** The workspace's recordings and those opened from elsewhere. Earlier ones are read only when asked for. */
export class Library {
  readonly root: string;
  private readonly byDirectory = new Map<string, Entry>();
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  constructor(private readonly shell: Shell) {
    this.root = path.join(storageOf(shell.context), 'recordings');
    shell.own(
      this.changes,
      shell.onDidChangeJobs(() => this.adoptOpenJobs()),
      onDidChangeCodeSettings(() => shell.attempt(() => this.reopen())),
    );
  }

  /** Newest first. */
  get entries(): Entry[] {
    const startOf = ({ description }: Entry): number => Date.parse(description.startedAt);
    return [...this.byDirectory.values()].sort((a, b) => startOf(b) - startOf(a));
  }

  entryOf(job: Job): Entry | undefined {
    return this.byDirectory.get(job.recording.directory);
  }

  jobAt(directory: string): Job | undefined {
    return this.byDirectory.get(directory)?.job;
  }

  /** Another window on this workspace may have added, ended and removed some. */
  async load(): Promise<void> {
    const earlier = this.entries.filter(({ stored, run }) => stored && !run);
    const listed = await listRecordings(this.root);
    for (const { directory } of earlier)
      if (!listed.some((recording) => recording.directory === directory)) this.forget(directory);
    for (const { directory, description, saved, running } of listed) {
      const entry = this.enter(directory, description);
      entry.saved = saved;
      if (!entry.description.end) Object.assign(entry, { description, running });
      entry.ranks = await countProcesses(directory).catch(() => undefined);
    }
    this.changes.fire();
  }

  enter(directory: string, description: JobDescription): Entry {
    const stored = path.dirname(directory) === this.root;
    const entry = this.byDirectory.get(directory) ?? { directory, description, stored, saved: false };
    this.byDirectory.set(directory, entry);
    return entry;
  }

  update(entry: Entry, changes: Partial<Entry>): void {
    Object.assign(entry, changes);
    this.changes.fire();
  }

  /** Makes a recording the active job, opening it if need be. */
  async open(directory: string): Promise<Job> {
    let job = this.jobAt(directory);
    if (!job) {
      const progress = { location: vscode.ProgressLocation.Window, title: 'Opening the recording' };
      const recording = await vscode.window.withProgress(progress, () =>
        openRecording(directory, codeSettings()),
      );
      job = this.jobAt(directory) ?? this.shell.add(recording);
    }
    this.shell.activate(job);
    return job;
  }

  async save(entry: Entry, saved: boolean): Promise<void> {
    await setSaved(entry.directory, saved);
    this.update(entry, { saved });
  }

  /** False if the folder stays, because it also holds files of the user's. */
  async delete(entry: Entry): Promise<boolean> {
    const gone = await deleteRecording(entry.directory);
    this.forget(entry.directory);
    return gone;
  }

  /** Returns what to tell the user, if anything was removed. */
  async prune(keep: number): Promise<string | undefined> {
    const removed = await pruneRecordings(this.root, keep);
    for (const directory of removed) this.forget(directory);
    return describePruning(removed);
  }

  forget(directory: string): void {
    const entry = this.byDirectory.get(directory);
    this.byDirectory.delete(directory);
    if (entry?.job) this.shell.close(entry.job);
    this.changes.fire();
  }

  /** Every location may have moved. A job that is being debugged keeps its own until it is opened again. */
  private async reopen(): Promise<void> {
    const code = codeSettings();
    for (const job of this.shell.jobs.toReversed()) {
      if (job.debugging) continue;
      const recording = await openRecording(job.recording.directory, code);
      if (!this.shell.jobs.includes(job)) continue;
      const active = this.shell.activeJob;
      this.shell.add(recording);
      this.shell.close(job);
      if (active) this.shell.activate(active);
    }
  }

  /** Lists every open job, since other features may open recordings too. */
  private adoptOpenJobs(): void {
    for (const job of this.shell.jobs) {
      this.enter(job.recording.directory, job.recording.snapshot.description).job = job;
    }
    this.changes.fire();
  }
}

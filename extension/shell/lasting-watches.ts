import * as vscode from 'vscode';
import { withoutLinks } from '../core/printable';
import type { Job } from './job';
import type { Shell } from './shell';

interface WatchKind {
  /** Where the workspace keeps them. */
  readonly stateKey: string;
  /** Tells a running job, which need not have got there yet. */
  readonly apply: (job: Job, key: string, watched: boolean) => Promise<void>;
  /** Undefined until the job gets there. */
  readonly nameIn: (job: Job, key: string) => string | undefined | Promise<string | undefined>;
}

/** Watches that make a job keep more data. They carry over to later runs, and since they cost time, each run says so. */
export class LastingWatches {
  /** For each running job, the watches that it has taken over and not yet reached. */
  private readonly unreached = new WeakMap<Job, Set<string>>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly shell: Shell,
    private readonly kind: WatchKind,
  ) {
    shell.own(
      this.changed,
      shell.onDidChangeJobs(() =>
        shell.attempt(() => Promise.all(this.running.map((job) => this.carryOver(job)))),
      ),
      shell.onDidRefresh((job) => shell.attempt(() => this.announce(job))),
    );
  }

  has(key: string): boolean {
    return this.keys.includes(key);
  }

  async set(key: string, watched: boolean): Promise<void> {
    for (const job of this.running) await this.kind.apply(job, key, watched);
    const others = this.keys.filter((other) => other !== key);
    await this.shell.context.workspaceState.update(this.kind.stateKey, watched ? [...others, key] : others);
    this.changed.fire();
  }

  private get keys(): readonly string[] {
    return this.shell.context.workspaceState.get<string[]>(this.kind.stateKey) ?? [];
  }

  private get running(): Job[] {
    return this.shell.jobs.filter(({ isRunning }) => isRunning);
  }

  private async carryOver(job: Job): Promise<void> {
    if (this.unreached.has(job)) return;
    this.unreached.set(job, new Set(this.keys));
    await Promise.all(this.keys.map((key) => this.kind.apply(job, key, true)));
  }

  private async announce(job: Job): Promise<void> {
    const unreached = this.unreached.get(job);
    for (const key of unreached ?? []) {
      const name = await this.kind.nameIn(job, key);
      if (name === undefined || !unreached?.delete(key) || !this.has(key)) continue;
      const message = withoutLinks(`${name} is still watched, which slows the job down.`);
      void vscode.window
        .showInformationMessage(message, 'Stop Watching')
        .then((stops) => stops && this.shell.attempt(() => this.set(key, false)));
    }
  }
}

import * as vscode from 'vscode';
import type { Selection } from '../core/panels/envelope';
import { withoutLinks } from '../core/printable';
import type { Recording } from '../core/recording';
import { messageOf, UserError } from '../core/user-error';
import { type Checking, Job } from './job';

const MENTION_MILLISECONDS = 10_000;

export interface Target extends Selection {
  readonly job: Job;
}

/** What a command gets: a target, a tree node that has one, or nothing that it can use. */
export type TargetArgument = Target | { readonly target?: Target } | undefined;

/** Between refreshes of a running job, by the most eager view on screen. A tree's rows cannot be read faster. */
const PAUSES_MS = { panel: 80, tree: 400, none: 1000 };

export interface View {
  readonly visible: boolean;
}

/** What every feature of the editor shares: the open jobs, and the way to commands and errors. */
export class Shell {
  private readonly open: Job[] = [];
  private active: Job | undefined;
  private readonly views = new Map<View, number>();
  private readonly argumentFinders = new Map<string, () => Promise<unknown>>();
  private readonly jobsChanged = new vscode.EventEmitter<void>();
  private readonly jobChanged = new vscode.EventEmitter<Job>();
  private readonly log = vscode.window.createOutputChannel('RankScope', { log: true });

  /** A job was opened or closed, or another became the active one. */
  readonly onDidChangeJobs = this.jobsChanged.event;
  /** A job has a new snapshot, new findings or edited sources: several times a second while it runs. */
  readonly onDidRefresh = this.jobChanged.event;

  constructor(
    readonly context: vscode.ExtensionContext,
    private readonly checking: Checking,
  ) {
    const closeAll = (): void => this.open.forEach((job) => job.close());
    this.own(this.jobsChanged, this.jobChanged, this.log, new vscode.Disposable(closeAll));
  }

  /** Newest first. */
  get jobs(): readonly Job[] {
    return this.open;
  }

  /** The job that the panels and the status bar show. */
  get activeJob(): Job | undefined {
    return this.active;
  }

  add(recording: Recording): Job {
    const job = new Job(recording, this.checking, {
      pauseMs: () =>
        Math.min(PAUSES_MS.none, ...[...this.views].flatMap(([view, pause]) => (view.visible ? pause : []))),
      changed: (changed) => this.jobChanged.fire(changed),
    });
    this.open.unshift(job);
    this.activate(job);
    return job;
  }

  activate(job: Job): void {
    if (job === this.active || !this.open.includes(job)) return;
    this.active = job;
    this.jobsChanged.fire();
  }

  close(job: Job): void {
    if (!this.open.includes(job)) return;
    job.close();
    this.open.splice(this.open.indexOf(job), 1);
    if (job === this.active) this.active = this.open[0];
    this.jobsChanged.fire();
  }

  /** Running jobs are refreshed quickly only while one of these views is visible. */
  refreshWhileVisible(view: View, kind: 'panel' | 'tree' = 'tree'): vscode.Disposable {
    this.views.set(view, PAUSES_MS[kind]);
    return new vscode.Disposable(() => this.views.delete(view));
  }

  /** Falls back on the active job. */
  targetOf(argument: TargetArgument): Target {
    const target = argument && 'job' in argument ? argument : argument?.target;
    if (target) return target;
    if (this.active) return { job: this.active };
    throw new UserError('No job is open.', 'Use "RankScope: Run Job" or "RankScope: Open Recording" first.');
  }

  /** Registers `rankscope.NAME`. What it throws is shown to the user. */
  command(name: string, run: (...args: never[]) => unknown): void {
    this.own(
      vscode.commands.registerCommand(`rankscope.${name}`, (...args: never[]) =>
        this.attempt(async () => {
          const find = isLost(args) && this.argumentFinders.get(`rankscope.${name}`);
          if (!find) return run(...args);
          const found = await find();
          return found && run(found as never);
        }),
      ),
    );
  }

  /** When `command` is given `undefined`, which is not the same as no argument, `find` says what was meant. */
  onLostArgument(command: string, find: () => Promise<unknown>): void {
    this.argumentFinders.set(command, find);
  }

  /** Runs `action` and shows what it throws. */
  async attempt<T>(action: () => T | Thenable<T>): Promise<T | undefined> {
    try {
      return await action();
    } catch (error) {
      if (!isCancellation(error)) void vscode.window.showErrorMessage(withoutLinks(this.explain(error)));
      return undefined;
    }
  }

  /** For what the user should be able to learn, but need not dismiss. */
  mention(message: string): void {
    this.log.info(message);
    vscode.window.setStatusBarMessage(withoutIcons(`RankScope: ${message}`), MENTION_MILLISECONDS);
  }

  /** The words to show for an error. One that the user cannot mend also goes to the log, with its stack. */
  explain(error: unknown): string {
    if (error instanceof UserError) return error.message;
    this.log.error(error instanceof Error ? error : String(error));
    return `RankScope failed: ${messageOf(error)}. The RankScope output channel has the details.`;
  }

  /** Disposes of these when the extension ends. */
  own(...disposables: { dispose(): unknown }[]): void {
    this.context.subscriptions.push(...disposables);
  }
}

/** Labels turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '\\$(');
}

function isCancellation(error: unknown): boolean {
  return error instanceof vscode.CancellationError || (error instanceof Error && error.name === 'AbortError');
}

function isLost(args: readonly unknown[]): boolean {
  return args.length > 0 && args[0] === undefined;
}

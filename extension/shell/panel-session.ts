import * as vscode from 'vscode';
import type {
  Prefetched,
  HostMessage,
  JobHeading,
  Progress,
  Selection,
  WebviewMessage,
} from '../core/panels/envelope';
import { fromWire, toWire } from '../core/panels/wire';
import type { Job } from './job';
import { PanelSettings } from './panel-settings';
import type { Shell } from './shell';
import { openSource } from './source';

const PROGRESS_PAUSE_MS = 100;

type Handler = (
  params: unknown,
  context: { signal: AbortSignal; report(progress: Progress): void },
) => unknown;
type Request = Extract<WebviewMessage, { type: 'request' }>;

/**
 * Calls `answer` for each request that the page will make after a running job's next change. `asked` holds
 * the parameters of the page's last request of each method, most recent last.
 */
export type Prefetcher = (
  asked: ReadonlyMap<string, unknown>,
  answer: (method: string, params: unknown) => Promise<unknown>,
) => Promise<void>;

interface Definition<Shown> {
  readonly title: string;
  readonly handlers: (job: Shown) => object;
  readonly prefetch?: Prefetcher;
}

/** What a panel shows: a job, or something without a recording. */
type PanelTarget = Pick<Job, 'id' | 'name'> & Partial<Pick<Job, 'recording' | 'sources' | 'debuggerAction'>>;

/** The extension's side of the message exchange with one open webview. */
export class PanelSession<Shown extends PanelTarget = Job> {
  private handlers = new Map<string, Handler>();
  private readonly requests = new Map<number, AbortController>();
  private readonly asked = new Map<string, unknown>();
  /** Aborted by any request, since a request may invalidate the prefetched replies. */
  private prefetching = new AbortController();
  private readonly settings: PanelSettings;
  private selection: Selection | null = null;
  private listening = false;
  private unshown = true;
  private stale = false;
  private roundInFlight = false;

  constructor(
    private readonly shell: Shell,
    private readonly tab: vscode.WebviewPanel,
    private readonly definition: Definition<Shown>,
    public job: Shown,
  ) {
    this.settings = new PanelSettings(shell.context.workspaceState, tab.viewType);
    const subscriptions = vscode.Disposable.from(
      shell.refreshWhileVisible(tab, 'panel'),
      tab.onDidChangeViewState(() => this.flush()),
      tab.webview.onDidReceiveMessage((message) =>
        shell.attempt(() => this.receive(fromWire(message) as WebviewMessage)),
      ),
    );
    tab.onDidDispose(() => {
      this.listening = false;
      subscriptions.dispose();
      this.abortRequests();
    });
    this.turnTo(job);
  }

  turnTo(job: Shown): void {
    this.abortRequests();
    this.job = job;
    this.handlers = new Map(Object.entries(this.definition.handlers(job)) as [string, Handler][]);
    this.tab.title = `${this.definition.title}: ${job.name}`;
    this.select(null);
  }

  select(selection: Selection | null): void {
    this.selection = selection;
    this.unshown = true;
    this.flush();
  }

  changed(): void {
    this.stale = true;
    this.flush();
  }

  private flush(): void {
    if (!this.listening || !this.tab.visible) return;
    if (this.unshown) {
      this.unshown = false;
      this.post({ type: 'show', job: this.heading, selection: this.selection });
    }
    if (this.stale && !this.roundInFlight) {
      this.stale = false;
      this.roundInFlight = true;
      void this.announceChange();
    }
  }

  private get heading(): JobHeading {
    const { id, name, recording, debuggerAction } = this.job;
    const attached = recording?.snapshot.description.attached && true;
    return { id, name, phase: recording?.snapshot.phase ?? 'ended', attached, debuggerAction };
  }

  private async announceChange(): Promise<void> {
    const { prefetch } = this.definition;
    const { signal } = (this.prefetching = new AbortController());
    const prefetched: Prefetched[] = [];
    if (prefetch && this.heading.phase === 'running' && this.requests.size === 0) {
      await prefetch(this.asked, async (method, params) => {
        const result = await this.handlerOf(method)(params, { signal, report: () => undefined });
        prefetched.push({ method, params, result });
        return result;
        // Errors are ignored here: the page's own request gets the same error and shows it.
      }).catch(() => undefined);
    }
    if (this.listening)
      this.post({ type: 'changed', job: this.heading, prefetched: signal.aborted ? [] : prefetched });
  }

  private handlerOf(method: string): Handler {
    const handler = this.handlers.get(method);
    if (!handler) throw new Error(`The panel has no request named ${method}`);
    return handler;
  }

  private async receive(message: WebviewMessage): Promise<void> {
    switch (message.type) {
      case 'ready':
        // A page also reloads when its tab moves to another window.
        this.abortRequests();
        this.listening = this.unshown = true;
        this.stale = this.roundInFlight = false;
        this.post({ type: 'settings', settings: this.settings.all });
        this.flush();
        return;
      case 'settled':
        this.roundInFlight = false;
        this.flush();
        return;
      case 'request':
        return this.answer(message);
      case 'cancel':
        return this.requests.get(message.id)?.abort();
      case 'setting':
        return this.settings.set(message.name, message.value);
      case 'openSource':
        return openSource(message.location, { job: this.job });
      case 'showPanel':
        return vscode.commands.executeCommand(`rankscope.${message.command}`, {
          ...message.selection,
          job: this.job,
        });
    }
  }

  private async answer({ id, jobId, method, params }: Request): Promise<void> {
    // The page drops its requests when it learns of the new job.
    if (jobId !== this.job.id) return;
    this.prefetching.abort();
    this.asked.delete(method);
    this.asked.set(method, params);
    const controller = new AbortController();
    const { signal } = controller;
    this.requests.set(id, controller);
    let [reportDue, reported] = [0, ''];
    const report = (progress: Progress): void => {
      // A new stage is never throttled: it may be the last report for a long time.
      const isNewStage = progress.fraction === undefined && progress.message !== reported;
      if (signal.aborted || (performance.now() < reportDue && !isNewStage)) return;
      reported = progress.message;
      reportDue = performance.now() + PROGRESS_PAUSE_MS;
      this.post({ type: 'progress', id, progress });
    };
    try {
      const result = await this.handlerOf(method)(params, { signal, report });
      if (!signal.aborted) this.post({ type: 'reply', id, result });
    } catch (error) {
      if (!signal.aborted) this.post({ type: 'error', id, message: this.shell.explain(error) });
    } finally {
      if (this.requests.get(id) === controller) this.requests.delete(id);
    }
  }

  private abortRequests(): void {
    this.prefetching.abort();
    this.asked.clear();
    for (const controller of this.requests.values()) controller.abort();
  }

  private post(message: HostMessage): void {
    void this.tab.webview.postMessage(toWire(message));
  }
}

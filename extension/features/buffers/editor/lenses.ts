import path from 'node:path';
import * as vscode from 'vscode';
import type { Capture } from '../../../core/capture';
import { remember } from '../../../core/collections';
import { distinctLocations } from '../../../core/source';
import { baseName } from '../../../core/wording';
import type { Job } from '../../../shell/job';
import type { Shell } from '../../../shell/shell';
import { orErrorMessage, CaptureCache } from '../capture-cache';
import { describeUses, hasBuffers, siteUses, type SiteUse } from '../sites';
import { describeView } from '../view';
import { describeContents } from '../wording';
import type { ViewAsStore } from './view-as-store';

const REFRESH_MS = 2000;

class CallLens extends vscode.CodeLens {
  constructor(
    line: number,
    readonly job: Job,
    /** One for each path through the line. */
    readonly uses: [SiteUse, ...SiteUse[]],
  ) {
    super(new vscode.Range(line - 1, 0, line - 1, 0));
  }
}

/** `4 ranks · 1,017 calls · 3 × particle` above each line through which the active job made a call. */
export class CallLenses implements vscode.CodeLensProvider<CallLens>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changed.event;
  private readonly subscriptions: vscode.Disposable;
  private readonly caches = new WeakMap<Job, CaptureCache>();
  private timer: NodeJS.Timeout | undefined;
  private shown = '';
  /** By id. */
  private readonly commands = new Map<string, vscode.Disposable>();

  constructor(
    private readonly shell: Shell,
    private readonly viewAsStore: ViewAsStore,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.languages.registerCodeLensProvider({ scheme: 'file' }, this),
      viewAsStore.onDidChange(() => this.changed.fire()),
      shell.onDidChangeJobs(() => this.followJob()),
      shell.onDidRefresh(() => {
        this.timer ??= setTimeout(() => {
          this.timer = undefined;
          this.followJob();
        }, REFRESH_MS);
      }),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<CallLens[]> {
    const job = this.shell.activeJob;
    if (!job) return [];
    const name = path.basename(document.uri.fsPath);
    const byCall = new Map<string, CallLens>();
    for (const use of siteUses(job.recording.snapshot)) {
      const { location, call, stack } = use.site;
      const callers = stack.map((frame) => (frame.library ? null : frame.location));
      for (const place of distinctLocations([location, ...callers])) {
        const { file, line } = place;
        if (baseName(file) !== name) continue;
        const mark = await job.sources.locate(place);
        if (mark?.uri.fsPath !== document.uri.fsPath || mark.state === 'removed') continue;
        if (mark.line < 1 || mark.line > document.lineCount) continue;
        // All that a line does through a library or a wrapper shares one lens.
        const [innermost] = stack;
        const isDirect = innermost?.location?.file === file && innermost.location.line === line;
        const key = isDirect ? `${line} ${call}` : `${line}`;
        const lens = byCall.get(key);
        if (lens) lens.uses.push(use);
        else byCall.set(key, new CallLens(mark.line, job, [use]));
      }
    }
    return [...byCall.values()];
  }

  async resolveCodeLens(lens: CallLens): Promise<CallLens> {
    const { job, uses } = lens;
    const [moving] = uses.filter(hasBuffers).sort((a, b) => b.bytes - a.bytes);
    const { site } = moving ?? uses[0];
    const calls = [...new Set(uses.map((use) => use.site.call))];
    const contents =
      calls.length > 1
        ? `${calls.length} functions`
        : uses.length === 1 && moving && (await this.contentsOf(job, moving));
    lens.command = {
      // A lens turns `$(name)` into an icon.
      title: [describeUses(uses), contents].filter(Boolean).join(' · ').replaceAll('$(', '$\u200b('),
      tooltip: `${calls.join(', ')}: calls on each rank. Show ${moving ? 'its buffers' : 'it in the job'}.`,
      command: this.commandFor(moving ? 'showBuffers' : 'showJob', site.key),
    };
    return lens;
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const command of this.commands.values()) command.dispose();
    this.subscriptions.dispose();
  }

  /**
   * VS Code forgets the arguments of a lens when it asks for new lenses, and a click on one that it still shows is then
   * lost. So each call site has a command of its own, which needs none.
   */
  private commandFor(show: 'showBuffers' | 'showJob', siteKey: string): string {
    const id = `rankscope.${show}.at.${siteKey}`;
    const run = (): unknown =>
      this.shell.activeJob &&
      vscode.commands.executeCommand(`rankscope.${show}`, { job: this.shell.activeJob, siteKey });
    remember(this.commands, id, () => vscode.commands.registerCommand(id, run));
    return id;
  }

  /** A job that hangs or computes changes no lens, and neither do new findings or another job's news. */
  private followJob(): void {
    const job = this.shell.activeJob;
    const { processes = [], phase } = job?.recording.snapshot ?? {};
    const totals = processes.map(({ sites }) =>
      sites.reduce((sum, { calls, bytesSent, bytesReceived }) => sum + calls + bytesSent + bytesReceived, 0),
    );
    const state = JSON.stringify([job?.id, phase, totals, job?.sources.version]);
    if (state === this.shown) return;
    this.shown = state;
    this.changed.fire();
  }

  private async contentsOf(job: Job, { site }: SiteUse): Promise<string> {
    const newest = async (direction?: 'send'): Promise<Capture | undefined> =>
      (await job.recording.captures({ sites: [site.key], direction, newestFirst: true, limit: 1 }))
        .captures[0];
    const capture = (await newest('send')) ?? (await newest());
    if (!capture) return '';
    const cache = this.caches.get(job) ?? new CaptureCache(job.recording);
    this.caches.set(job, cache);
    const opened = await orErrorMessage(
      cache.tableOf(capture, { part: '', viewAs: this.viewAsStore.get(site) }),
    );
    if (typeof opened === 'string') return '';
    const pickled = await cache.pickled(opened);
    return pickled || capture.array ? describeContents(opened, pickled) : describeView(opened.view);
  }
}

import path from 'node:path';
import * as vscode from 'vscode';
import type { Capture } from '../../../core/capture';
import type { JobSnapshot } from '../../../core/job';
import { distinctLocations } from '../../../core/source';
import { baseName } from '../../../core/wording';
import type { Job } from '../../../shell/job';
import type { Shell } from '../../../shell/shell';
import { findSource } from '../../../shell/source';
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
  private shown: JobSnapshot | undefined;

  constructor(
    private readonly shell: Shell,
    private readonly viewAsStore: ViewAsStore,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.languages.registerCodeLensProvider({ scheme: 'file' }, this),
      viewAsStore.onDidChange(() => this.changed.fire()),
      shell.onDidChangeJobs(() => this.followSnapshot()),
      shell.onDidRefresh(() => {
        this.timer ??= setTimeout(() => {
          this.timer = undefined;
          this.followSnapshot();
        }, REFRESH_MS);
      }),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<CallLens[]> {
    const job = this.shell.activeJob;
    if (!job) return [];
    const name = path.basename(document.uri.fsPath);
    const isHere = new Map<string, boolean>();
    const byCall = new Map<string, CallLens>();
    for (const use of siteUses(job.recording.snapshot)) {
      const { location, call, stack } = use.site;
      const callers = stack.map((frame) => (frame.library ? null : frame.location));
      for (const place of distinctLocations([location, ...callers])) {
        const { file, line } = place;
        if (baseName(file) !== name) continue;
        if (!isHere.has(file)) isHere.set(file, (await findSource(file))?.fsPath === document.uri.fsPath);
        if (!isHere.get(file) || line < 1 || line > document.lineCount) continue;
        // All that a line does through a library or a wrapper shares one lens.
        const [innermost] = stack;
        const isDirect = innermost?.location?.file === file && innermost.location.line === line;
        const key = isDirect ? `${line} ${call}` : `${line}`;
        const lens = byCall.get(key);
        if (lens) lens.uses.push(use);
        else byCall.set(key, new CallLens(line, job, [use]));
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
      command: moving ? 'rankscope.showBuffers' : 'rankscope.showJob',
      arguments: [{ job, siteKey: site.key }],
    };
    return lens;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  /** VS Code loses a click on a lens that it is replacing, so new findings or another job's news redraw none. */
  private followSnapshot(): void {
    const snapshot = this.shell.activeJob?.recording.snapshot;
    if (snapshot === this.shown) return;
    this.shown = snapshot;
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

import * as vscode from 'vscode';
import { groupBy } from '../../../core/collections';
import { formatRanks, nameRanks } from '../../../core/rank-set';
import type { SourceLocation } from '../../../core/source';
import { countOf } from '../../../core/wording';
import type { Job } from '../../../shell/job';
import type { Shell } from '../../../shell/shell';
import { activeDebugger } from './job-debugger';

const COLORS = { stopped: 'editorWarning.foreground', waiting: 'editorInfo.foreground' };
const MAX_BADGE_LENGTH = 16;

interface Mark {
  readonly kind: keyof typeof COLORS;
  readonly location: SourceLocation;
  readonly ranks: string;
  /** Shown after the end of the line. */
  readonly remark: string;
}

/**
 * Marks the lines where ranks are stopped or waiting with a badge beside the gutter. An icon in the gutter
 * itself would have no room for a set of ranks, and would keep a click there from setting a breakpoint.
 */
export class LineMarks implements vscode.Disposable {
  private readonly types = { stopped: decorationFor('stopped'), waiting: decorationFor('waiting') };
  private readonly subscriptions: vscode.Disposable;
  private marks: (Mark & { readonly uri: vscode.Uri | undefined })[] = [];
  private signature = '[]';

  constructor(private readonly shell: Shell) {
    const update = (): void => void shell.attempt(() => this.update());
    this.subscriptions = vscode.Disposable.from(
      ...Object.values(this.types),
      shell.onDidRefresh(update),
      shell.onDidChangeJobs(update),
      vscode.debug.onDidChangeActiveDebugSession(update),
      vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async update(): Promise<void> {
    const job = activeDebugger(this.shell)?.job;
    const marks = job ? marksOf(job) : [];
    const signature = JSON.stringify([marks, job?.sources.version]);
    if (signature === this.signature) return;
    this.signature = signature;
    const found = await Promise.all(
      marks.map(async (mark) => {
        const { uri, line = 0 } = (await job?.sources.locate(mark.location)) ?? {};
        return { ...mark, uri, location: { ...mark.location, line } };
      }),
    );
    if (signature !== this.signature) return;
    this.marks = found;
    this.draw();
  }

  private draw(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const own = this.marks.filter(({ uri }) => uri?.toString() === document.uri.toString());
      for (const [kind, type] of Object.entries(this.types)) {
        const options = own
          .filter((mark) => mark.kind === kind && mark.location.line <= document.lineCount)
          .map(({ location, ranks, remark }) => ({
            range: document.lineAt(Math.max(0, location.line - 1)).range,
            renderOptions: {
              before: { contentText: `\u00a0${ranks}\u00a0` },
              after: { contentText: remark },
            },
          }));
        editor.setDecorations(type, options);
      }
    }
  }
}

function marksOf(job: Job): Mark[] {
  const waiters = job.recording.snapshot.processes.filter((process) => job.debuggedAs(process)?.waiting);
  const calls = new Map(waiters.map(({ rank, currentCalls }) => [rank, currentCalls[0]?.site.location]));
  const placed = (job.debugging?.ranks ?? []).flatMap((status) => {
    const location = status.location ?? calls.get(status.rank);
    return location ? { ...status, location } : [];
  });
  const lines = groupBy(placed, ({ state, location }) => `${state} ${location.line} ${location.file}`);
  return [...lines.values()].map((here) => {
    const awaited = here.flatMap(({ waiting }) => waiting?.ranks ?? []);
    const ranks = formatRanks(here.map(({ rank }) => rank));
    return {
      kind: here[0].state === 'stopped' ? 'stopped' : 'waiting',
      location: here[0].location,
      ranks: ranks.length > MAX_BADGE_LENGTH ? countOf(here.length, 'rank') : ranks,
      remark: [
        ranks.length > MAX_BADGE_LENGTH && ranks,
        awaited.length > 0 && `waiting for ${nameRanks(awaited)}`,
      ]
        .filter(Boolean)
        .join(' '),
    };
  });
}

function decorationFor(kind: Mark['kind']): vscode.TextEditorDecorationType {
  const color = new vscode.ThemeColor(COLORS[kind]);
  return vscode.window.createTextEditorDecorationType({
    overviewRulerColor: color,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    before: {
      backgroundColor: color,
      color: new vscode.ThemeColor('editor.background'),
      fontWeight: 'bold',
      margin: '0 2px 0 0',
    },
    after: { color, margin: '0 0 0 2ch' },
  });
}

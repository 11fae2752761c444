import * as vscode from 'vscode';
import type { ParamsOf, Progress, ResultOf, Selection } from '../core/panels/envelope';
import type { Job } from './job';
import { pageOf } from './page';
import { type Prefetcher, PanelSession } from './panel-session';
import type { Shell } from './shell';

export interface RequestContext {
  /** Aborted when the user cancels, the request is superseded, or the panel closes. */
  readonly signal: AbortSignal;
  readonly report: (progress: Progress) => void;
}

export type Handlers<Api> = {
  readonly [Method in keyof Api]: (
    params: ParamsOf<Api[Method]>,
    context: RequestContext,
  ) => ResultOf<Api[Method]> | Promise<ResultOf<Api[Method]>>;
};

export interface PanelDefinition<Api> {
  /** The folder in `webview/`. */
  readonly name: string;
  readonly title: string;
  /** Called each time the panel switches to a job, so the handlers may keep caches for it. */
  readonly handlers: (job: Job) => Handlers<Api>;
  readonly prefetch?: Prefetcher;
}

export interface ShowOptions {
  /** For a panel that comes after a wait, when the user may be typing elsewhere. */
  readonly preserveFocus?: boolean;
}

/** One editor tab, which shows the active job and follows it when another becomes active. */
export class Panel<Api, Shown extends Selection = Selection> {
  private open: { readonly tab: vscode.WebviewPanel; readonly session: PanelSession } | undefined;

  constructor(
    private readonly shell: Shell,
    private readonly definition: PanelDefinition<Api>,
  ) {
    shell.own(
      shell.onDidChangeJobs(() => this.followActiveJob()),
      shell.onDidRefresh((job) => {
        if (job === this.open?.session.job) this.changed();
      }),
      new vscode.Disposable(() => {
        this.open?.tab.dispose();
      }),
    );
  }

  /** Everything in the target but its job reaches the webview's `useSelection`. */
  show(
    { job, ...selection }: Shown & { readonly job: Job },
    { preserveFocus = false }: ShowOptions = {},
  ): void {
    this.shell.activate(job);
    if (this.open) this.open.tab.reveal(undefined, preserveFocus);
    else this.open = this.create(job, preserveFocus);
    if (Object.keys(selection).length > 0) this.open.session.select(selection);
  }

  /** Makes the webview repeat its requests, after a change that no refresh announces. */
  changed(): void {
    this.open?.session.changed();
  }

  private followActiveJob(): void {
    const job = this.shell.activeJob;
    if (!job) this.open?.tab.dispose();
    else if (job !== this.open?.session.job) this.open?.session.turnTo(job);
  }

  private create(job: Job, preserveFocus: boolean): { tab: vscode.WebviewPanel; session: PanelSession } {
    const { name, title } = this.definition;
    const tab = createTab(this.shell, name, title, preserveFocus);
    const session = new PanelSession(this.shell, tab, this.definition, job);
    tab.onDidDispose(() => (this.open = undefined));
    return { tab, session };
  }
}

/** A tab with the page built from `webview/NAME`. The caller gives it a session at once. */
export function createTab(
  shell: Shell,
  name: string,
  title: string,
  preserveFocus: boolean,
): vscode.WebviewPanel {
  const { extensionUri } = shell.context;
  const bundles = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
  const tab = vscode.window.createWebviewPanel(
    `rankscope.${name}`,
    title,
    { viewColumn: columnForPanel(), preserveFocus },
    // A hidden page is sent nothing, but keeps its scroll position and zoom.
    { enableScripts: true, localResourceRoots: [bundles], retainContextWhenHidden: true },
  );
  const icon = (theme: string): vscode.Uri => vscode.Uri.joinPath(extensionUri, 'media', `tab-${theme}.svg`);
  tab.iconPath = { light: icon('light'), dark: icon('dark') };
  tab.webview.html = pageOf(tab.webview, bundles, name);
  return tab;
}

/** Adds an editor group if needed, so that source about to open does not cover the panels. */
export async function makeRoomForSource(): Promise<void> {
  if (vscode.window.tabGroups.all.some(isForSource)) return;
  await vscode.commands.executeCommand('workbench.action.newGroupLeft');
}

function isForSource({ activeTab }: vscode.TabGroup): boolean {
  return activeTab ? !isPanel(activeTab) : vscode.window.tabGroups.all.length > 1;
}

/** Panels share one editor group, beside the source if any is open. */
function columnForPanel(): vscode.ViewColumn {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const shared = all.find(({ tabs }) => tabs.some(isPanel));
  if (shared) return shared.viewColumn;
  return isForSource(activeTabGroup) ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
}

export function isPanel(tab?: vscode.Tab): boolean {
  return tab?.input instanceof vscode.TabInputWebview && tab.input.viewType.includes('rankscope.');
}

import * as vscode from 'vscode';
import type { Process } from '../../../core/job';
import { type Launch, launchesOf } from '../../../core/launches';
import { branchSize, inPages } from '../../../core/rank-set';
import type { SourceLocation } from '../../../core/source';
import type { Shell, Target } from '../../../shell/shell';
import type { Entry, Library } from './library';
import { jobItem, rangeItem, rankItem } from './tree-items';

/** Faster than this, rows cannot be read. */
const UPDATE_PAUSE_MS = 400;

export interface JobsNode {
  readonly id: string;
  readonly entry: Entry;
  readonly isNewest?: boolean;
  /** Positions in the snapshot's processes; absent for the job's own node. */
  readonly span?: { readonly first: number; readonly count: number };
  target?: Target;
  /** The line of the call that the row shows. */
  location?: SourceLocation | null;
  /** What VS Code was last given. */
  shown?: string;
  children?: JobsNode[];
}

/** Only rows that changed are sent again, since a row that is being replaced loses its clicks. */
export class JobsTree implements vscode.TreeDataProvider<JobsNode> {
  private readonly changes = new vscode.EventEmitter<JobsNode[] | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  readonly view: vscode.TreeView<JobsNode>;
  private roots: JobsNode[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    shell: Shell,
    private readonly library: Library,
  ) {
    this.view = vscode.window.createTreeView('rankscope.jobs', { treeDataProvider: this });
    shell.own(
      this.view,
      this.changes,
      shell.refreshWhileVisible(this.view),
      library.onDidChange(() => this.update()),
      this.view.onDidChangeVisibility(() => this.update()),
      shell.onDidRefresh(() => (this.timer ??= setTimeout(() => this.update(), UPDATE_PAUSE_MS))),
      new vscode.Disposable(() => clearTimeout(this.timer)),
    );
  }

  getChildren(node?: JobsNode): JobsNode[] {
    if (node) return (node.children = childrenOf(node));
    return (this.roots = this.library.entries.map((entry, index) => ({
      id: entry.directory,
      entry,
      isNewest: index === 0,
    })));
  }

  getTreeItem(node: JobsNode): vscode.TreeItem {
    const { job } = node.entry;
    const [process] = node.span?.count === 1 ? processesOf(node) : [];
    node.target = job && (process ? { job, process: process.id } : { job });
    node.location = process && (job?.debuggedAs(process)?.location ?? process.currentCalls[0]?.site.location);
    node.shown = signatureOf(node);
    const item = itemOf(node);
    // VS Code heeds `Expanded` only for a row that is new to it.
    item.id =
      item.collapsibleState === vscode.TreeItemCollapsibleState.Expanded ? `${node.id} expanded` : node.id;
    return item;
  }

  private update(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.view.visible) return;
    const { entries } = this.library;
    const changed = changedAmong(this.roots);
    const sameJobs =
      entries.length === this.roots.length && entries.every((entry, at) => entry === this.roots[at]?.entry);
    if (!sameJobs || changed.some(({ span }) => !span)) this.changes.fire(undefined);
    else if (changed.length > 0) this.changes.fire(changed);
  }
}

function changedAmong(nodes: readonly JobsNode[]): JobsNode[] {
  return nodes.flatMap((node) =>
    node.shown === signatureOf(node) ? changedAmong(node.children ?? []) : [node],
  );
}

function signatureOf(node: JobsNode): string {
  return JSON.stringify([itemOf(node), processesOf(node).length, processesOf(node).at(-1)?.world]);
}

function itemOf(node: JobsNode): vscode.TreeItem {
  if (!node.span) return jobItem(node.entry, node.isNewest ?? false);
  const processes = processesOf(node);
  const { job } = node.entry;
  const only = processes.length === 1 ? processes[0] : undefined;
  return only ? rankItem(only, job?.debuggedAs(only)) : rangeItem(processes, job);
}

function processesOf({ entry, span }: JobsNode): readonly Process[] {
  const all = entry.job?.recording.snapshot.processes ?? [];
  return span ? all.slice(span.first, span.first + span.count) : all;
}

function launchNodes({ id, entry, span }: JobsNode, launches: readonly Launch[]): JobsNode[] {
  const size = branchSize(launches.length);
  let next = span?.first ?? 0;
  return inPages(launches, size).map((page, index) => {
    const [first, count] = [next, page.flat().length];
    next += count;
    return { id: `${id} launch ${index}/${size}`, entry, span: { first, count } };
  });
}

function childrenOf(node: JobsNode): JobsNode[] {
  const { entry, span } = node;
  const processes = processesOf(node);
  const launches = [...launchesOf(processes).values()];
  if (launches.filter(([{ mpi }]) => mpi).length > 1) return launchNodes(node, launches);
  const total = processes.length;
  const size = branchSize(total);
  return Array.from({ length: Math.ceil(total / size) }, (_, index) => {
    const first = (span?.first ?? 0) + index * size;
    const count = Math.min(size, total - index * size);
    return { id: `${node.id} ${first}/${size}`, entry, span: { first, count } };
  });
}

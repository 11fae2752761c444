import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { askForRow, rowCommandsOf } from './lost-row';
import { RedrawPace } from './redraw-pace';
import type { Shell } from './shell';
import type { TreeRow } from './tree-row';

/** Faster than this, rows cannot be read. */
const UPDATE_PAUSE_MS = 400;
const SELECTION_WAIT_MS = 2000;
const SELECTION_POLL_MS = 50;

export interface TreeSource {
  /** New objects at each call. */
  readonly roots: () => TreeRow[];
  /** Awaited before each update that a job causes. */
  readonly prepare?: () => Promise<void>;
  readonly showCollapseAll?: boolean;
}

/** What VS Code was given. */
interface Drawn {
  readonly id: string;
  itemJson?: string;
  children?: TreeRow[];
}

/**
 * A view in the side bar that follows the jobs. VS Code forgets every row under one that it redraws until it has
 * fetched them again, and a click on those is lost. So only the rows that look different are redrawn.
 */
export class Tree implements vscode.TreeDataProvider<TreeRow> {
  private readonly changes = new vscode.EventEmitter<TreeRow[] | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  readonly view: vscode.TreeView<TreeRow>;
  private readonly top: Drawn = { id: '' };
  private readonly drawn = new WeakMap<TreeRow, Drawn>();
  /** By id, the rows that the user has opened or closed. */
  private readonly toggled = new Map<string, boolean>();
  private readonly pace = new RedrawPace();
  private following = false;
  private behind = false;

  /** The view is `rankscope.NAME` in package.json. */
  constructor(
    shell: Shell,
    private readonly name: string,
    private readonly source: TreeSource,
  ) {
    const { showCollapseAll } = source;
    this.view = vscode.window.createTreeView(`rankscope.${name}`, {
      treeDataProvider: this,
      showCollapseAll,
    });
    const follow = (): void => void shell.attempt(() => this.follow());
    const toggle = (row: TreeRow, isOpen: boolean): void => {
      this.toggled.set(this.drawnOf(row).id, isOpen);
      if (row.totals) follow();
    };
    shell.own(
      this.view,
      this.changes,
      shell.refreshWhileVisible(this.view),
      shell.onDidRefresh(follow),
      shell.onDidChangeJobs(() => {
        this.update();
        follow();
      }),
      this.view.onDidChangeVisibility(follow),
      this.view.onDidExpandElement(({ element }) => toggle(element, true)),
      this.view.onDidCollapseElement(({ element }) => toggle(element, false)),
    );
    shell.command(`${name}.openSelection`, async () => {
      const { command } = (await this.selection()) ?? {};
      if (command)
        await vscode.commands.executeCommand(command.command, ...((command.arguments ?? []) as unknown[]));
    });
    for (const [command, pattern] of rowCommandsOf(shell.context.extension, `rankscope.${name}`))
      shell.onLostArgument(command, () => askForRow(this.rowsInView(), pattern));
  }

  /** The row that was just clicked. While VS Code fetches it again, it reports that none is selected. */
  async selection(): Promise<TreeRow | undefined> {
    const deadline = performance.now() + SELECTION_WAIT_MS;
    while (this.view.selection.length === 0 && performance.now() < deadline) await sleep(SELECTION_POLL_MS);
    return this.view.selection[0];
  }

  /** VS Code puts off its redraws for as long as the message keeps being set, even to the same text. */
  showHeading(description: string | undefined, message: string | undefined): void {
    if (description !== this.view.description) this.view.description = description;
    if (message !== this.view.message) this.view.message = message;
  }

  getChildren(parent?: TreeRow): TreeRow[] {
    this.pace.noteFetch();
    return (this.drawnOf(parent).children = this.rowsUnder(parent));
  }

  getTreeItem(row: TreeRow): vscode.TreeItem {
    this.pace.noteFetch();
    const item = this.itemOf(row);
    this.drawnOf(row).itemJson = JSON.stringify(item);
    return item;
  }

  /** Redraws what looks different now, and says whether anything does. */
  update(): boolean {
    if (!this.view.visible) return false;
    const changed = this.changedUnder(undefined);
    if (changed.length === 0) return false;
    for (const row of changed) this.drawnOf(row).children = undefined;
    this.changes.fire(changed.every((row) => row !== undefined) ? changed : undefined);
    return true;
  }

  /** Updates at a readable pace, for as long as there is news and the view is on screen. */
  private async follow(): Promise<void> {
    this.behind = true;
    if (this.following) return;
    this.following = true;
    try {
      while (this.behind && this.view.visible) {
        this.behind = false;
        await this.source.prepare?.();
        await (this.update() ? this.pace.untilDrawn() : sleep(UPDATE_PAUSE_MS));
      }
    } finally {
      this.following = false;
    }
  }

  /** VS Code knows a row by its object, so the objects stay and take on the new contents. */
  private changedUnder(parent: TreeRow | undefined): (TreeRow | undefined)[] {
    const shown = this.drawnOf(parent).children;
    if (!shown) return [];
    const rows = this.rowsUnder(parent);
    const idsOf = (list: TreeRow[]): string => JSON.stringify(list.map((row) => this.drawnOf(row).id));
    if (idsOf(shown) !== idsOf(rows)) return [parent];
    return shown.flatMap((row, index) => {
      for (const field of Object.keys(row)) Reflect.deleteProperty(row, field);
      Object.assign(row, rows[index]);
      return this.drawnOf(row).itemJson === JSON.stringify(this.itemOf(row)) ? this.changedUnder(row) : [row];
    });
  }

  private rowsUnder(parent: TreeRow | undefined): TreeRow[] {
    const rows = parent ? [...totalsRows(parent), ...(parent.children?.() ?? [])] : this.source.roots();
    const candidates = new Map<string, number>();
    for (const row of rows) {
      // VS Code heeds `Expanded` only for a row that is new to it.
      const key = `${row.key ?? row.label}${row.children && row.expanded ? ' expanded' : ''}`;
      const count = (candidates.get(key) ?? 0) + 1;
      candidates.set(key, count);
      this.drawn.set(row, { id: `${this.drawnOf(parent).id}/${JSON.stringify(key)}${count}` });
    }
    return rows;
  }

  private rowsInView(parent?: TreeRow): TreeRow[] {
    return this.rowsUnder(parent).flatMap((row) => [row, ...(this.isOpen(row) ? this.rowsInView(row) : [])]);
  }

  private drawnOf(row: TreeRow | undefined): Drawn {
    return (row && this.drawn.get(row)) ?? this.top;
  }

  private isOpen(row: TreeRow): boolean {
    return row.children !== undefined && (this.toggled.get(this.drawnOf(row).id) ?? row.expanded ?? false);
  }

  private itemOf(row: TreeRow): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const description = [row.description, !this.isOpen(row) && row.totals].filter(Boolean).join(' · ');
    return Object.assign(
      new vscode.TreeItem(row.label, row.children ? (row.expanded ? Expanded : Collapsed) : None),
      {
        id: this.drawnOf(row).id,
        description,
        tooltip: row.tooltip,
        iconPath: row.icon,
        resourceUri: row.resourceUri,
        contextValue: row.contextValue,
        accessibilityInformation: {
          label: row.accessibleLabel ?? [row.label, description].filter(Boolean).join(', '),
        },
        // Without arguments: those of a row that was just redrawn are gone by the time its click arrives.
        command: row.command && { command: `rankscope.${this.name}.openSelection`, title: row.command.title },
      },
    );
  }
}

function totalsRows({ totals }: TreeRow): TreeRow[] {
  return totals ? [{ key: 'totals', label: totals, icon: new vscode.ThemeIcon('dashboard') }] : [];
}

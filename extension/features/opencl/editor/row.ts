import * as vscode from 'vscode';
import type { SourceLocation } from '../../../core/source';
import type { Job } from '../../../shell/job';
import type { OpenClObject } from '../object';
import type { OpenClProcess } from '../processes';

export interface ObjectTarget {
  readonly job: Job;
  readonly clProcess: OpenClProcess;
  readonly object: OpenClObject;
}

/** The `when` clauses of the menus in package.json match these. */
export type Action = 'contents' | 'source' | 'log' | 'launches' | 'unwatched' | 'watching';

export interface RowOptions {
  /** Unique among its siblings and the same from refresh to refresh, which keeps it open and selected. */
  readonly key: string;
  readonly label: string;
  readonly description?: string;
  readonly tooltip?: string;
  readonly icon?: vscode.ThemeIcon;
  readonly command?: vscode.Command;
  readonly children?: () => RowOptions[];
  readonly expanded?: boolean;
  /** For Copy Handle. */
  readonly handle?: string;
  /** For Copy Value. */
  readonly value?: string;
  /** For Go to Creation. */
  readonly location?: SourceLocation | null;
  readonly target?: ObjectTarget;
  readonly actions?: readonly Action[];
}

/** A row of the OpenCL Objects tree. Its texts are plain strings, so nothing in them is read as Markdown. */
export class Row extends vscode.TreeItem {
  constructor(
    readonly options: RowOptions,
    parent?: Row,
  ) {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    super(options.label, options.children ? (options.expanded ? Expanded : Collapsed) : None);
    this.id = `${parent?.id ?? ''}/${options.key}`;
    this.description = options.description;
    this.tooltip = options.tooltip;
    this.iconPath = options.icon;
    this.command = options.command;
    this.accessibilityInformation = {
      label: [options.label, options.description].filter(Boolean).join(', '),
    };
    const fields = (['handle', 'value', 'location'] as const).filter((name) => options[name]);
    this.contextValue = [...fields, ...(options.actions ?? [])].join(' ');
  }

  children(): Row[] {
    return this.options.children?.().map((child) => new Row(child, this)) ?? [];
  }
}

export function icon(name: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, color === undefined ? undefined : new vscode.ThemeColor(color));
}

/** A warning whose message is too long for a row. Hovering or clicking shows it in full. */
export function warningRow(key: string, label: string, message: string): RowOptions {
  return {
    key,
    label,
    description: message,
    tooltip: message,
    icon: icon('warning', 'list.warningForeground'),
    command: { command: 'rankscope.opencl.explain', title: 'Explain', arguments: [message] },
  };
}

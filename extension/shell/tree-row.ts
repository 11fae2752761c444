import * as vscode from 'vscode';

/** A row of a tree. Its texts are plain strings, so nothing in them is read as Markdown. Menu commands get the row. */
export interface TreeRow {
  /** Tells the row from its siblings across updates, which keeps it open and selected. By default its label. */
  readonly key?: string;
  readonly label: string;
  readonly description?: string;
  /** Counts that keep changing. An open row shows them as its first child, so that the others are not redrawn. */
  readonly totals?: string;
  readonly tooltip?: string;
  readonly accessibleLabel?: string;
  readonly icon?: vscode.ThemeIcon;
  /** What a `FileDecorationProvider` knows the row by. */
  readonly resourceUri?: vscode.Uri;
  /** The menus in package.json go by this. */
  readonly contextValue?: string;
  readonly command?: vscode.Command;
  readonly children?: () => TreeRow[];
  readonly expanded?: boolean;
}

export function icon(name: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, color === undefined ? undefined : new vscode.ThemeColor(color));
}

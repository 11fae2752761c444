import * as vscode from 'vscode';
import type { TreeRow } from './tree-row';

interface Manifest {
  readonly contributes: {
    readonly menus: { readonly 'view/item/context': readonly { command: string; when: string }[] };
  };
}

/** The commands in the menus of a view's rows, each with the `contextValue` that it is offered for. */
export function rowCommandsOf({ packageJSON }: vscode.Extension<unknown>, view: string): Map<string, RegExp> {
  const entries = (packageJSON as Manifest).contributes.menus['view/item/context'];
  return new Map(
    entries.flatMap(({ command, when }) => {
      const [, id, pattern = ''] = /^view == (\S+) && viewItem =~ \/(.*)\/$/.exec(when) ?? [];
      return id === view ? [[command, new RegExp(pattern)]] : [];
    }),
  );
}

/** VS Code does not say which row a command was for if that row has just gone or is being fetched again. */
export async function askForRow(rows: readonly TreeRow[], pattern: RegExp): Promise<TreeRow | undefined> {
  const items = rows
    .filter(({ contextValue }) => contextValue && pattern.test(contextValue))
    .map((row) => ({ label: row.label, description: row.description, row }));
  const title = 'The tree changed as you clicked. Which row did you mean?';
  return (await vscode.window.showQuickPick(items, { title, matchOnDescription: true, ignoreFocusOut: true }))
    ?.row;
}

import { setTimeout as delay } from 'node:timers/promises';
import type * as vscode from 'vscode';

const TRIES = 40;
const PAUSE_MS = 50;

/** The row that was just clicked. While VS Code fetches a tree anew, it reports that none is selected. */
export async function selectedRow<Row>(view: vscode.TreeView<Row>): Promise<Row | undefined> {
  for (let tries = 0; tries < TRIES && view.selection.length === 0; tries++) await delay(PAUSE_MS);
  return view.selection[0];
}

import * as vscode from 'vscode';
import type { SourceLocation } from '../core/source';
import { UserError } from '../core/user-error';
import { findSource } from './find-source';
import type { Job } from './job';
import type { Shell } from './shell';

/** While the user types, the marks move this often. */
const EDIT_PAUSE_MS = 250;
/** A watcher would miss files outside the workspace, and those that another node writes to a shared disk. */
const POLL_MS = 3000;

/** Keeps the active job's marks on their code while sources are edited, here or by another program. */
export function followEdits(shell: Shell): void {
  let edited = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  const note = ({ fsPath }: vscode.Uri): void => {
    edited.add(fsPath);
    timer ??= setTimeout(() => {
      const paths = edited;
      [edited, timer] = [new Set(), undefined];
      void shell.attempt(() => shell.activeJob?.sources.reread(paths));
    }, EDIT_PAUSE_MS);
  };
  const poll = async (): Promise<void> => {
    await shell.attempt(() => shell.activeJob?.sources.reread());
    polling.refresh();
  };
  const polling = setTimeout(() => void poll(), POLL_MS);
  shell.own(
    vscode.workspace.onDidChangeTextDocument(({ document }) => note(document.uri)),
    shell.onDidChangeJobs(() => {
      shell.activeJob?.sources.forgetMissing();
      void poll();
    }),
    shell.onDidRefresh((job) => shell.attempt(() => job.sources.findNew())),
    new vscode.Disposable(() => [timer, polling].forEach((one) => clearTimeout(one))),
  );
}

/** Shows the line, without covering the panel that the user is working in. A line of a `job` follows its code. */
export async function openSource(
  location: SourceLocation,
  { job, preserveFocus = false }: { job?: Partial<Pick<Job, 'sources'>>; preserveFocus?: boolean } = {},
): Promise<void> {
  const mark = await job?.sources?.locateAnew(location);
  const uri = mark?.uri ?? (await findSource(location.file));
  if (!uri) {
    throw new UserError(
      `The source file ${location.file} is not on this machine.`,
      "Add the folder with the program's sources to the workspace.",
    );
  }
  const position = new vscode.Position(Math.max(0, (mark ?? location).line - 1), 0);
  const selection = new vscode.Range(position, position);
  await vscode.window.showTextDocument(uri, { selection, preserveFocus, viewColumn: columnForSource() });
}

function columnForSource(): vscode.ViewColumn {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const free = [activeTabGroup, ...all].find(
    ({ activeTab }) => !(activeTab?.input instanceof vscode.TabInputWebview),
  );
  return free?.viewColumn ?? vscode.ViewColumn.Beside;
}

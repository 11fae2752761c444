import path from 'node:path';
import * as vscode from 'vscode';
import { printable } from '../../../core/printable';
import { UserError } from '../../../core/user-error';
import type { Shell } from '../../../shell/shell';
import { OutputText, underHeadings } from '../io/output-text';
import type { Entry, Library } from './library';
import { type EntryArgument, entryFor } from './recording-commands';
import type { Terminals } from './terminal';
import { isRunning, startOf } from './tree-items';

const SCHEME = 'rankscope-output';
const STILL_RUNNING = '[RankScope: the job was still running. Open its output again for the rest.]\n';

/** `all` is the output as the terminal got it, and `ranks` one rank after the other. */
type Selection = 'all' | 'ranks' | number;

/** Shows a job's terminal, or opens the output in its recording as a read-only text. */
export function registerOutput(shell: Shell, library: Library, terminals: Terminals): void {
  const changes = new vscode.EventEmitter<vscode.Uri>();
  /** A text is read before its tab opens, so that a failure is a message and not a broken tab. */
  const read = new Map<string, string>();

  async function open(entry: Entry, selection: Selection): Promise<void> {
    const uri = uriOf(entry, selection);
    const progress = { location: vscode.ProgressLocation.Window, title: "Reading the job's output" };
    const more = isRunning(entry) ? `\n${STILL_RUNNING}` : '';
    const text = await vscode.window.withProgress(progress, () => textOf(entry.directory, selection));
    read.set(uri.query, text + more);
    changes.fire(uri);
    await vscode.window.showTextDocument(uri, { preview: false });
  }

  const provideTextDocumentContent = async ({ query }: vscode.Uri): Promise<string> => {
    const text = read.get(query);
    read.delete(query);
    // A new window restores the tabs of the last.
    return text ?? textOf(...(JSON.parse(query) as [string, Selection]));
  };
  shell.own(
    changes,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changes.event,
      provideTextDocumentContent,
    }),
  );
  shell.command('showOutput', async (argument: EntryArgument) => {
    const entry = entryFor(shell, library, argument);
    const terminal = entry.run ? terminals.open(entry.run) : terminals.find(entry.directory);
    if (terminal) terminal.show();
    else await open(entry, 'all');
  });
  shell.command('openOutput', (argument: EntryArgument) => open(entryFor(shell, library, argument), 'all'));
  shell.command('openOutputByRank', (argument: EntryArgument) => {
    const entry = entryFor(shell, library, argument);
    const id = argument && 'entry' in argument ? argument.target?.process : undefined;
    const process = entry.job?.recording.snapshot.processes.find((one) => one.id === id);
    return open(entry, process?.rank ?? 'ranks');
  });
}

function uriOf(entry: Entry, selection: Selection): vscode.Uri {
  const { directory, description } = entry;
  const part =
    selection === 'all' ? 'output' : selection === 'ranks' ? 'output by rank' : `rank ${selection}`;
  const title = `${printable(description.name)} at ${startOf(entry)}, ${part}`.replaceAll('/', '∕');
  const query = JSON.stringify([directory, selection]);
  return vscode.Uri.from({ scheme: SCHEME, path: `/${path.basename(directory)}/${title}`, query });
}

async function textOf(directory: string, selection: Selection): Promise<string> {
  const output = await OutputText.read(directory);
  if (selection === 'all') return output.whole() || '[RankScope: the job has written nothing.]\n';
  const byRank = output.byRank();
  const text = selection === 'ranks' ? underHeadings(byRank) : byRank.get(selection);
  if (text) return text;
  const whose = selection === 'ranks' ? 'any rank' : `rank ${selection}`;
  throw new UserError(`The recording holds no output of ${whose}.`, '');
}

import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { errorMessageOf } from '../../../core/user-error';
import { userEnvironment } from '../../../launch/environment';
import { findExecutables } from '../../../launch/executables';
import { parseLaunchConfiguration } from '../../../launch/launch-configuration';
import { classifyProgram, scriptSearch } from '../../../launch/program-kind';
import { requestFor } from '../../../launch/request';
import { commandFromLine, formatCommand } from '../../../launch/shell-line';
import { chosenPython } from '../../../shell/python-extension';
import { showCommand } from './describe';
import type { JobRequest } from './library';

const TITLE = 'Run Job';
const LAST_JOB = 'lastJob';
const LAST_RANKS = 'lastRanks';

interface Choice extends vscode.QuickPickItem {
  readonly take: () => Promise<JobRequest | undefined>;
}

/** Asks what to run: a program of the workspace and its rank count, or a whole line. */
export async function askForJob(memory: vscode.Memento): Promise<JobRequest | undefined> {
  const folders = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
  const home = folders[0] ?? homedir();
  const last = memory.get<JobRequest>(LAST_JOB);
  const lastLine = last && formatCommand(last.command);
  const fixed: Choice[] = [
    { label: '$(terminal) Enter a Command Line…', take: () => askForLine(last?.cwd ?? home, lastLine) },
    { label: '$(folder-opened) Browse for a Program…', take: () => browse(home, memory) },
  ];
  const recent: Choice[] = last
    ? [
        {
          label: '$(history) Last Job',
          description: showCommand(last),
          take: () => Promise.resolve(last),
        },
      ]
    : [];
  const search = async (signal: AbortSignal): Promise<Choice[]> =>
    (await Promise.all(folders.map((folder) => programsIn(folder, memory, signal)))).flat();
  const request = await (await choose(recent, search, fixed, home))?.take();
  if (request) await memory.update(LAST_JOB, request);
  return request;
}

async function programsIn(folder: string, memory: vscode.Memento, signal: AbortSignal): Promise<Choice[]> {
  return (await findExecutables(folder, signal, chosenPython)).map(({ path: program, mpi, opencl }) => ({
    label: vscode.workspace.asRelativePath(program),
    iconPath: new vscode.ThemeIcon('file-binary'),
    description: [mpi && 'MPI', opencl && 'OpenCL'].filter(Boolean).join(', '),
    take: () => askForRanks(program, folder, { mpi, opencl }, memory),
  }));
}

/** The list opens at once and the programs join it when found. Typed text can be run as it stands. */
function choose(
  recent: Choice[],
  search: (signal: AbortSignal) => Promise<Choice[]>,
  fixed: Choice[],
  cwd: string,
): Promise<Choice | undefined> {
  const picker = vscode.window.createQuickPick<Choice>();
  const searching = new AbortController();
  let programs: Choice[] = [];
  const list = (): void => {
    const line = picker.value.trim();
    const typed: Choice = {
      label: '$(play) Run This Line',
      detail: line,
      alwaysShow: true,
      take: () => requestFor({ command: line }, cwd),
    };
    picker.items = [...recent, ...programs, ...fixed, ...(line ? [typed] : [])];
  };
  Object.assign(picker, {
    title: TITLE,
    placeholder: 'Pick a program, or paste a line such as: mpirun -n 4 ./solver',
    busy: true,
    ignoreFocusOut: true,
  });
  list();
  picker.onDidChangeValue(list);
  picker.show();
  return new Promise<Choice | undefined>((resolve, reject) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
    search(searching.signal).then((found) => {
      if (searching.signal.aborted) return;
      programs = found;
      picker.busy = false;
      list();
    }, reject);
  }).finally(() => {
    searching.abort();
    picker.dispose();
  });
}

async function askForLine(cwd: string, value?: string): Promise<JobRequest | undefined> {
  const command = await vscode.window.showInputBox({
    title: `${TITLE}: Command Line`,
    prompt: `It runs in ${cwd}.`,
    placeHolder: 'mpirun -n 4 ./solver input.txt',
    value,
    ignoreFocusOut: true,
    validateInput: (line) => errorMessageOf(() => commandFromLine(line)),
  });
  return command === undefined ? undefined : requestFor({ command }, cwd);
}

async function browse(cwd: string, memory: vscode.Memento): Promise<JobRequest | undefined> {
  const options = { title: `${TITLE}: Program`, defaultUri: vscode.Uri.file(cwd) };
  const [chosen] = (await vscode.window.showOpenDialog(options)) ?? [];
  if (!chosen) return undefined;
  const place = { cwd, environment: userEnvironment() };
  const kind = await classifyProgram(chosen.fsPath, place, scriptSearch(place, chosenPython));
  return askForRanks(chosen.fsPath, cwd, kind, memory);
}

async function askForRanks(
  file: string,
  cwd: string,
  { mpi, opencl }: { mpi: boolean; opencl: boolean },
  memory: vscode.Memento,
): Promise<JobRequest | undefined> {
  const relative = path.relative(cwd, file);
  const program = relative.startsWith('..') ? file : `./${relative}`;
  if (opencl && !mpi) return requestFor({ program }, cwd, chosenPython);
  const configurationFor = (text: string): Record<string, unknown> => ({
    program,
    ranks: text.trim() || undefined,
  });
  const ranks = await vscode.window.showInputBox({
    title: `${TITLE}: Ranks`,
    prompt: `How many ranks should run ${path.basename(file)}? Leave it empty for ${mpi ? 'one' : 'a run without a launcher'}.`,
    // A script may wrap an MPI program, or start a launcher of its own.
    value: mpi ? memory.get(LAST_RANKS, '4') : '',
    ignoreFocusOut: true,
    validateInput: (text) =>
      errorMessageOf(() => parseLaunchConfiguration(configurationFor(text))) &&
      'Give a whole number, 1 or more.',
  });
  if (ranks === undefined) return undefined;
  if (mpi) await memory.update(LAST_RANKS, ranks);
  return requestFor(parseLaunchConfiguration(configurationFor(ranks)), cwd, chosenPython);
}

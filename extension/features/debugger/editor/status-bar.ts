import * as vscode from 'vscode';
import { describeWaits, nameFocus } from '../../../core/debug-wording';
import { type Shell, withoutIcons } from '../../../shell/shell';
import { activeDebugger } from './job-debugger';

const MAX_TEXT_LENGTH = 70;

/** Shows whose variables are on screen, the focus set, and the ranks that running ranks are waiting for. */
export function registerStatusBar(shell: Shell): void {
  const create = (id: string, name: string, command: string): vscode.StatusBarItem =>
    Object.assign(vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, -1), {
      name,
      command,
    });
  const rankItem = create('rank', 'RankScope Selected Rank', 'rankscope.selectRank');
  const focusItem = create('focus', 'RankScope Focus', 'rankscope.chooseFocus');
  const waitItem = create('waiting', 'RankScope Waiting Ranks', 'rankscope.showWaits');
  waitItem.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');

  let threadsShown: boolean | undefined;
  const update = (): void => {
    const active = activeDebugger(shell);
    const status = active?.job.debugging;
    if (threadsShown !== status?.showThreads) {
      threadsShown = status?.showThreads;
      void vscode.commands.executeCommand('setContext', 'rankscope.debugging', Boolean(status));
      void vscode.commands.executeCommand('setContext', 'rankscope.threadsShown', threadsShown);
    }
    const shown = active?.selectedRank;
    const stopped = active?.stopped ?? [];
    const whose = shown !== undefined && stopped.includes(shown) ? `Rank ${shown}` : 'Select Rank';
    const hint = 'The rank that Variables, Watch and hovers show. Click to choose.';
    show(rankItem, 'eye', stopped.length > 0 ? whose : null, hint);
    const selected = status?.focus.kind === 'one' ? shown : undefined;
    const focus = selected === undefined ? status && nameFocus(status.focus) : `rank ${selected}`;
    show(
      focusItem,
      'target',
      focus && `Focus: ${focus}`,
      `Continue, pause and step act on ${focus}. Click to choose.`,
    );
    const waits = describeWaits(status?.ranks ?? []);
    show(
      waitItem,
      'watch',
      waits.join('; '),
      `${waits.join('\n')}\n\nLet those ranks go on, or pause the waiting ones.`,
    );
  };
  shell.own(
    rankItem,
    focusItem,
    waitItem,
    shell.onDidRefresh(update),
    shell.onDidChangeJobs(update),
    vscode.debug.onDidChangeActiveStackItem(update),
  );
}

function show(
  item: vscode.StatusBarItem,
  icon: string,
  text: string | null | undefined,
  tooltip: string,
): void {
  const short = text && text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;
  const label = short ? `$(${icon}) ${withoutIcons(short)}` : '';
  if (label === item.text) return;
  Object.assign(item, { text: label, tooltip });
  if (label) item.show();
  else item.hide();
}

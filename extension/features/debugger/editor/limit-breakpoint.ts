import * as vscode from 'vscode';
import {
  formatBreakCondition,
  formatRankSet,
  parseBreakCondition,
  parseRankSet,
  requireRanks,
} from '../../../core/debugging';
import { errorMessageOf, UserError } from '../../../core/user-error';

/** The argument that the line number's context menu passes. */
export type LineArgument = { readonly uri?: vscode.Uri; readonly lineNumber?: number } | undefined;

/** Writes the ranks into the condition of a line's breakpoint, where VS Code shows and keeps them. `jobSize` is 0 outside a session. */
export async function limitBreakpoint(argument: LineArgument, jobSize: number): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const uri = argument?.uri ?? editor?.document.uri;
  const line = argument?.lineNumber === undefined ? editor?.selection.active.line : argument.lineNumber - 1;
  if (!uri || line === undefined) {
    throw new UserError('No source file is in front.', 'Put the cursor on the line of the breakpoint.');
  }
  const old = vscode.debug.breakpoints
    .filter((breakpoint) => breakpoint instanceof vscode.SourceBreakpoint)
    .find(({ location }) => location.uri.toString() === uri.toString() && location.range.start.line === line);
  const { ranks, expression } = parseBreakCondition(old?.condition);
  const ranksOf = (text: string): number[] | null => (text.trim() === '' ? null : parseRankSet(text));
  const typed = await vscode.window.showInputBox({
    title: 'Limit Breakpoint to Ranks',
    prompt: `The ranks that stop at line ${line + 1}. Leave it empty for all.`,
    placeHolder: '0,4-7',
    value: ranks ? formatRankSet(ranks) : '',
    ignoreFocusOut: true,
    validateInput: (text) => errorMessageOf(() => requireRanks(ranksOf(text) ?? [], jobSize)),
  });
  if (typed === undefined) return;
  const condition = formatBreakCondition({ ranks: ranksOf(typed), expression }) || undefined;
  const location = old?.location ?? new vscode.Location(uri, new vscode.Position(line, 0));
  if (old) vscode.debug.removeBreakpoints([old]);
  vscode.debug.addBreakpoints([
    new vscode.SourceBreakpoint(location, old?.enabled, condition, old?.hitCondition, old?.logMessage),
  ]);
}

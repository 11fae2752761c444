import * as vscode from 'vscode';
import { UserError } from '../../../core/user-error';
import type { Question } from '../inspection/requests';
import type { JobDebugger } from './job-debugger';

/** A name with its members, in C, C++ or Fortran. */
const NAME = /[A-Za-z_]\w*(?:(?:\.|->|%|::)[A-Za-z_]\w*)*/;

/** The argument from the Variables view's menu or from a panel. The editor's menu passes its file instead. */
export type QuestionArgument =
  | {
      readonly variable?: { readonly name: string; readonly evaluateName?: string };
      readonly question?: Question;
    }
  | undefined;

/** The expression that a command applies to, in the selected frame. Prompts for one if none was given. */
export async function questionFor(
  jobDebugger: JobDebugger,
  argument: QuestionArgument,
  title: string,
): Promise<Question | undefined> {
  if (jobDebugger.stopped.length === 0) {
    throw new UserError('No rank is stopped.', 'Pause the job, or set a breakpoint.');
  }
  if (argument?.question) return argument.question;
  const item = vscode.debug.activeStackItem;
  const isOwnFrame =
    item instanceof vscode.DebugStackFrame && item.session.id === jobDebugger.connection?.session.id;
  const scope = isOwnFrame ? await jobDebugger.ask('rankscope/scope', { frameId: item.frameId }) : null;
  const pointedAt = argument instanceof vscode.Uri ? textAtCursor() : '';
  const expression =
    argument?.variable?.evaluateName ??
    argument?.variable?.name ??
    (pointedAt ||
      (await vscode.window.showInputBox({
        title,
        prompt: `An expression${scope ? ` in ${scope.function}` : ''}, for every stopped rank.`,
        value: textAtCursor(),
        ignoreFocusOut: true,
      })));
  if (!expression?.trim()) return undefined;
  return { expression: expression.trim(), scope };
}

function textAtCursor(): string {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return '';
  const { document, selection } = editor;
  const range = selection.isEmpty ? document.getWordRangeAtPosition(selection.active, NAME) : selection;
  return range?.isSingleLine ? document.getText(range) : '';
}

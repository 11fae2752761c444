import * as v from 'valibot';
import * as vscode from 'vscode';
import type { CodeRules } from '../core/source';
import { UserError } from '../core/user-error';
import { resolveRules } from '../recording/debug-info/own-code';

const SETTINGS = ['rankscope.ownCode', 'rankscope.libraryCode'];

/** What the settings take as the user's own code, and as a library's. */
export function codeSettings(): CodeRules {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? '/';
  const [own = [], library = []] = SETTINGS.map((name) => {
    const entries = v.safeParse(v.array(v.string()), vscode.workspace.getConfiguration().get(name));
    if (entries.success)
      return entries.output.map((entry) => entry.replace('${workspaceFolder}', () => folder));
    throw new UserError(
      `The setting ${name} is not a list of texts.`,
      'Set it like this: ["src/comm.f90", "libfoo"].',
    );
  });
  return resolveRules({ own, library }, folder);
}

export function onDidChangeCodeSettings(listener: () => unknown): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((change) => {
    if (SETTINGS.some((name) => change.affectsConfiguration(name))) listener();
  });
}

import * as vscode from 'vscode';
import type { Focus } from '../../../core/debugging';
import { UserError } from '../../../core/user-error';
import type { Shell, TargetArgument } from '../../../shell/shell';
import type { Library, Runner } from '../../jobs/editor';
import { registerCompare } from './compare';
import { attachTo, registerConfigurations } from './configurations';
import { askForFocus, NamedSets } from './focus';
import { registerInspect } from './inspect';
import { activeDebugger, requireDebugger } from './job-debugger';
import { limitBreakpoint, type LineArgument } from './limit-breakpoint';
import { LineMarks } from './line-marks';
import { RowButtons } from './row-buttons';
import { selectRank } from './select-rank';
import { registerSessions } from './sessions';
import { registerStatusBar } from './status-bar';

export function registerDebugging(shell: Shell, library: Library, runner: Runner): void {
  registerConfigurations(shell);
  registerSessions(shell, library, runner);
  registerStatusBar(shell);
  registerCompare(shell);
  registerInspect(shell);
  shell.own(new LineMarks(shell), new RowButtons());
  shell.command('limitBreakpoint', (argument: LineArgument) =>
    limitBreakpoint(argument, activeDebugger(shell)?.job.debugging?.size ?? 0),
  );

  shell.command('selectRank', () => selectRank(requireDebugger(shell)));

  const named = new NamedSets(shell.context.workspaceState);
  shell.command('chooseFocus', async (argument: (TargetArgument & { focus?: Focus | null }) | undefined) => {
    const jobDebugger = requireDebugger(shell, argument);
    const status = jobDebugger.job.debugging;
    const focus = argument?.focus ?? (status && (await askForFocus(status, named)));
    if (focus) await jobDebugger.setFocus(focus);
  });
  for (const [command, show] of Object.entries({ showThreads: true, hideThreads: false })) {
    shell.command(command, () => requireDebugger(shell).ask('rankscope/showThreads', { show }));
  }

  shell.command('attachDebugger', async (argument: TargetArgument) => {
    await vscode.debug.startDebugging(
      vscode.workspace.workspaceFolders?.[0],
      attachTo(shell.targetOf(argument).job),
    );
  });
  shell.command('detachDebugger', async (argument: TargetArgument) => {
    const session = requireDebugger(shell, argument).connection?.session;
    if (session?.configuration.request !== 'attach') {
      throw new UserError(
        'The debugger started this job, which ends with it.',
        'Remove the breakpoints and continue instead.',
      );
    }
    await vscode.debug.stopDebugging(session);
  });
}

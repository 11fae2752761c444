import * as vscode from 'vscode';
import { describeStopped } from '../../../core/debug-wording';
import { countOf } from '../../../core/wording';
import { type Shell, withoutIcons } from '../../../shell/shell';
import { countFindings, countSuppressed, summaryOf } from './describe';

export function registerStatusBar(shell: Shell): void {
  const item = vscode.window.createStatusBarItem('job', vscode.StatusBarAlignment.Left);
  item.name = 'RankScope Job';
  item.command = 'rankscope.showJob';
  item.tooltip = 'Show the Job panel';
  const update = (): void => {
    const job = shell.activeJob;
    if (!job) {
      item.text = '';
      item.hide();
      return;
    }
    const { snapshot } = job.recording;
    const { errors, warnings } = countFindings(job.analysis);
    const stopped = describeStopped(job.debugging?.ranks);
    const parts = [
      `${withoutIcons(job.name)}: ${job.failure ? 'unreadable' : (stopped ?? summaryOf(snapshot))}`,
      snapshot.processes.length > 0 && !stopped && countOf(snapshot.processes.length, 'rank'),
      errors > 0 && countOf(errors, 'error'),
      warnings > 0 && countOf(warnings, 'warning'),
      countSuppressed(job.analysis),
    ];
    const text = `$(${stopped ? 'debug-pause' : job.isRunning ? 'play-circle' : 'server-process'}) ${parts.filter(Boolean).join(', ')}`;
    if (text === item.text) return;
    item.text = text;
    const alarm = errors > 0 ? 'error' : warnings > 0 ? 'warning' : undefined;
    item.backgroundColor = alarm && new vscode.ThemeColor(`statusBarItem.${alarm}Background`);
    item.show();
  };
  shell.own(item, shell.onDidChangeJobs(update), shell.onDidRefresh(update));
}

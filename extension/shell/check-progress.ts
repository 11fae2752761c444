import * as vscode from 'vscode';
import type { Analyser, Analysis } from '../core/checks/analyser';

const SHOWN_AFTER_MS = 2000;
const UPDATE_MS = 250;

interface CheckedJob {
  readonly isRunning: boolean;
}

/**
 * Runs the checks once. If they go on for long after the job's end, a notification shows their progress, and its
 * Cancel button aborts `stop`.
 */
export async function analyseWithProgress(
  job: CheckedJob,
  analyse: Analyser,
  stop: AbortController,
): Promise<Analysis> {
  let message = '';
  const analysis = analyse({ signal: stop.signal, onProgress: (text) => (message = text) });
  let progress: vscode.Progress<{ message: string }> | undefined;
  let waited = 0;
  const timer = setInterval(() => {
    if (!job.isRunning) waited += UPDATE_MS;
    progress?.report({ message });
    if (waited !== SHOWN_AFTER_MS) return;
    const options = { location: vscode.ProgressLocation.Notification, title: 'RankScope', cancellable: true };
    void vscode.window.withProgress(options, (shown, cancellation) => {
      progress = shown;
      cancellation.onCancellationRequested(() => stop.abort());
      return analysis;
    });
  }, UPDATE_MS);
  return analysis.finally(() => clearInterval(timer));
}

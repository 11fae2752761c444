import type * as vscode from 'vscode';
import { registerBuffers } from './buffers/register';
import { registerDebugging } from './debug/register';
import { registerFindings } from './findings/register';
import { registerJobs } from './jobs/register';
import type { Runner } from './jobs/runner';
import { registerKernel } from './kernel/register';
import { registerOpenCl } from './opencl/register';
import { registerReductions } from './reductions/register';
import { Shell } from './shell/shell';
import { openSource } from './shell/source';
import { registerTimeline } from './timeline/register';
import { registerWaits } from './waits/register';

let runner: Runner | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const shell = new Shell(context);
  shell.command('openSource', openSource);
  const jobs = registerJobs(shell);
  ({ runner } = jobs);
  registerDebugging(shell, jobs.library, jobs.runner);
  registerFindings(shell);
  registerBuffers(shell);
  registerReductions(shell);
  registerOpenCl(shell);
  registerKernel(shell);
  registerWaits(shell);
  registerTimeline(shell);
}

/** Jobs end with the host in any case; stopping them first lets their recordings say so. */
export async function deactivate(): Promise<void> {
  await runner?.stopAll();
}

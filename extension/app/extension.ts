import type * as vscode from 'vscode';
import type { SourceLocation } from '../core/source';
import { registerBuffers } from '../features/buffers/editor';
import { registerDebugging } from '../features/debugger/editor';
import { registerFindings } from '../features/findings/editor';
import { suppress } from '../features/findings/io';
import { registerWaits } from '../features/hangs/editor';
import { registerJobs, type Runner } from '../features/jobs/editor';
import { registerKernel, registerOpenCl } from '../features/opencl/editor';
import { registerReductions } from '../features/reductions/editor';
import { registerTimeline } from '../features/timeline/editor';
import { Shell } from '../shell/shell';
import { followEdits, openSource } from '../shell/source';
import { CHECKS } from './checks';

let runner: Runner | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const shell = new Shell(context, { checks: CHECKS, suppress });
  followEdits(shell);
  shell.command('openSource', (location: SourceLocation) => openSource(location, { job: shell.activeJob }));
  const jobs = registerJobs(shell);
  ({ runner } = jobs);
  registerDebugging(shell, jobs.library, jobs.runner);
  registerFindings(shell);
  registerBuffers(shell);
  registerReductions(shell, jobs.library);
  registerOpenCl(shell);
  registerKernel(shell);
  registerWaits(shell);
  registerTimeline(shell);
}

export async function deactivate(): Promise<void> {
  await runner?.stopDebuggedJobs();
}

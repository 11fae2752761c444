import type * as vscode from 'vscode';
import { registerBuffers } from './buffers/register';
import { registerOpenCl } from './opencl/register';
import { registerReductions } from './reductions/register';
import { Shell } from './shell/shell';
import { openSource } from './shell/source';

export function activate(context: vscode.ExtensionContext): void {
  const shell = new Shell(context);
  shell.command('openSource', openSource);
  registerBuffers(shell);
  registerReductions(shell);
  registerOpenCl(shell);
}

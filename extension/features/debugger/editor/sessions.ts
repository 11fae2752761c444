import { homedir } from 'node:os';
import type { DebugProtocol } from '@vscode/debugprotocol';
import * as vscode from 'vscode';
import { type DebugStatus, STATUS_EVENT } from '../../../core/debugging';
import type { Job } from '../../../shell/job';
import { makeRoomForSource } from '../../../shell/panel';
import { chosenPython } from '../../../shell/python-extension';
import type { Shell } from '../../../shell/shell';
import { type Library, requireTrust, type Runner } from '../../jobs/editor';
import { DebugAdapter } from '../io/adapter';
import { debuggerOf } from './job-debugger';

const RESUMING = new Set(['continue', 'next', 'stepIn', 'stepOut', 'goto']);
const WRITING = new Set(['setVariable', 'setExpression', 'writeMemory']);

/** Runs the debug adapter inside the extension, and passes each session's status to its job. */
export function registerSessions(shell: Shell, library: Library, runner: Runner): void {
  const adapters = new Map<string, DebugAdapter>();
  const jobAt = async (directory: string): Promise<Job> =>
    library.jobAt(directory) ?? library.open(directory);

  const createAdapter = async ({
    id,
    workspaceFolder,
    configuration,
  }: vscode.DebugSession): Promise<vscode.DebugAdapterDescriptor> => {
    requireTrust();
    if (!configuration.noDebug) await makeRoomForSource();
    const again = (): Thenable<boolean> => vscode.debug.startDebugging(workspaceFolder, configuration);
    const adapter = new DebugAdapter({
      folder: (workspaceFolder ?? vscode.workspace.workspaceFolders?.[0])?.uri.fsPath ?? homedir(),
      showsTerminal: true,
      detachesJobs: true,
      chosenPython,
      startJob: (request) => runner.start(request, configuration.noDebug ? undefined : again),
      readRecording: async (directory) => (await jobAt(directory)).recording,
      explain: (error) => shell.explain(error),
    });
    adapters.set(id, adapter);
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- made for this use
    return new vscode.DebugAdapterInlineImplementation(adapter);
  };

  const track = (session: vscode.DebugSession): vscode.DebugAdapterTracker => {
    let job: Job | undefined;
    /** Sequence numbers of pending debug console requests, which may assign to any variable. */
    const typed = new Set<number>();
    const show = (status: DebugStatus): void => {
      const adapter = adapters.get(session.id);
      job ??= library.jobAt(status.directory);
      if (!job || !adapter) return;
      debuggerOf(job).show({ session, ask: (...request) => adapter.ask(...request) }, status);
    };
    return {
      onWillReceiveMessage({ seq, command, arguments: args }: DebugProtocol.EvaluateRequest) {
        if (command === 'evaluate' && args.context === 'repl') typed.add(seq);
      },
      onDidSendMessage(message: DebugProtocol.Event | DebugProtocol.Response) {
        if ('event' in message) {
          if (job && message.event === 'stopped') debuggerOf(job).rankStopped();
          if (message.event === STATUS_EVENT && !session.configuration.noDebug)
            show(message.body as DebugStatus);
        } else if (job && RESUMING.has(message.command) && message.success) {
          debuggerOf(job).noteResumed();
        } else if (job && (WRITING.has(message.command) || typed.delete(message.request_seq))) {
          debuggerOf(job).memoryChanged();
        }
      },
      onWillStopSession() {
        adapters.delete(session.id);
        if (job) debuggerOf(job).disconnect(session);
      },
    };
  };

  shell.own(
    vscode.debug.registerDebugAdapterDescriptorFactory('rankscope', {
      createDebugAdapterDescriptor: createAdapter,
    }),
    vscode.debug.registerDebugAdapterTrackerFactory('rankscope', { createDebugAdapterTracker: track }),
  );
}

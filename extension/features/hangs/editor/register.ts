import * as vscode from 'vscode';
import { Panel, type ShowOptions } from '../../../shell/panel';
import type { Shell, TargetArgument } from '../../../shell/shell';
import { standingStalls } from '../check-stall';
import { StackSampler } from '../io/stack-sampler';
import type { WaitsApi, WaitsSelection, WaitsTab } from '../protocol';
import { readQueues } from '../queues';
import { standingDeadlocks } from '../standing';
import { buildWaitGraph } from '../wait-graph';

const COMMANDS: Record<string, WaitsTab> = {
  showWaits: 'graph',
  showMessages: 'messages',
  showStacks: 'stacks',
};

export function registerWaits(shell: Shell): void {
  const panel = new Panel<WaitsApi, WaitsSelection>(shell, {
    name: 'hangs',
    title: 'Waits',
    handlers: (job) => {
      const { recording } = job;
      const sampler = new StackSampler(recording, () => job.debugging);
      return {
        graph: () =>
          buildWaitGraph(
            recording.snapshot,
            standingDeadlocks(recording),
            Date.now(),
            standingStalls(recording),
            (process) => job.debuggedAs(process),
          ),
        queues: (rank) => readQueues(recording, rank),
        stacks: ({ libraries }) => sampler.merged(libraries),
        attachDebugger: () => void vscode.commands.executeCommand('rankscope.attachDebugger', { job }),
        detachDebugger: () => void vscode.commands.executeCommand('rankscope.detachDebugger', { job }),
      };
    },
  });
  for (const [command, tab] of Object.entries(COMMANDS)) {
    shell.command(command, (argument: TargetArgument, options?: ShowOptions) =>
      panel.show({ job: shell.targetOf(argument).job, tab }, options),
    );
  }
}

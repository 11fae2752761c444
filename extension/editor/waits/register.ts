import { standingDeadlocks } from '../../analysis/hangs/checks';
import { readQueues } from '../../analysis/hangs/queues';
import { buildWaitGraph } from '../../analysis/hangs/wait-graph';
import type { WaitsApi, WaitsSelection, WaitsTab } from '../../protocol/waits';
import { StackSampler } from '../../recording/stack-sampler';
import { Panel } from '../shell/panel';
import type { Shell, TargetArgument } from '../shell/shell';

const COMMANDS: Record<string, WaitsTab> = {
  showWaits: 'graph',
  showMessages: 'messages',
  showStacks: 'stacks',
};

export function registerWaits(shell: Shell): void {
  const panel = new Panel<WaitsApi, WaitsSelection>(shell, {
    name: 'waits',
    title: 'Waits',
    handlers: ({ recording }) => {
      const sampler = new StackSampler(recording);
      return {
        graph: () => buildWaitGraph(recording.snapshot, standingDeadlocks(recording), Date.now()),
        queues: (rank) => readQueues(recording, rank),
        stacks: ({ libraries }, { signal, report }) =>
          sampler.merged(libraries, signal, (fraction) => report({ message: 'Reading stacks…', fraction })),
      };
    },
  });
  for (const [command, tab] of Object.entries(COMMANDS)) {
    shell.command(command, (argument: TargetArgument) =>
      panel.show({ job: shell.targetOf(argument).job, tab }),
    );
  }
}

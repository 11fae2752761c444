import { Panel } from '../../../shell/panel';
import type { Shell, TargetArgument } from '../../../shell/shell';
import type { TimelineApi, TimelineSelection, TimelineTab } from '../protocol';
import { askAndExport } from './export';
import { timelineHandlers } from './handlers';

const COMMANDS: Record<string, TimelineTab> = {
  showTimeline: 'timeline',
  showMatrix: 'matrix',
  showWaitingTime: 'waiting',
};

export function registerTimeline(shell: Shell): void {
  const panel = new Panel<TimelineApi, TimelineSelection>(shell, {
    name: 'timeline',
    title: 'Timeline',
    handlers: (job) => timelineHandlers(shell, job),
  });
  for (const [command, tab] of Object.entries(COMMANDS)) {
    shell.command(command, (argument: TargetArgument) =>
      panel.show({ job: shell.targetOf(argument).job, tab }),
    );
  }
  shell.command('exportTrace', (argument: TargetArgument) => askAndExport(shell.targetOf(argument).job));
}

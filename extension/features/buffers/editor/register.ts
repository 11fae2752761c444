import { Panel } from '../../../shell/panel';
import type { Shell, TargetArgument } from '../../../shell/shell';
import type { BufferApi } from '../protocol';
import { bufferHandlers } from './handlers';
import { CallLenses } from './lenses';
import { foreseeNewestRows } from './prefetch';
import { ViewAsMemory } from './view-as-store';

export function registerBuffers(shell: Shell): void {
  const memory = new ViewAsMemory(shell.context.workspaceState);
  const panel = new Panel<BufferApi>(shell, {
    name: 'buffers',
    title: 'Buffers',
    handlers: (job) => bufferHandlers(shell, job, memory),
    foresee: foreseeNewestRows,
  });
  shell.own(memory, new CallLenses(shell, memory));
  shell.command('showBuffers', (argument: TargetArgument) => panel.show(shell.targetOf(argument)));
}

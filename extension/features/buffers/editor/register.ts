import { Panel } from '../../../shell/panel';
import type { Shell, TargetArgument } from '../../../shell/shell';
import type { BufferApi, BufferSelection } from '../protocol';
import { bufferHandlers } from './handlers';
import { CallLenses } from './lenses';
import { prefetchNewestRows } from './prefetch';
import { ViewAsStore } from './view-as-store';

export function registerBuffers(shell: Shell): void {
  const viewAsStore = new ViewAsStore(shell.context.workspaceState);
  const panel = new Panel<BufferApi, BufferSelection>(shell, {
    name: 'buffers',
    title: 'Buffers',
    handlers: (job) => bufferHandlers(shell, job, viewAsStore),
    prefetch: prefetchNewestRows,
  });
  shell.own(viewAsStore, new CallLenses(shell, viewAsStore));
  shell.command('showBuffers', (argument: TargetArgument) => panel.show(shell.targetOf(argument)));
  shell.command('findFirstNaN', (argument: TargetArgument) =>
    panel.show({ job: shell.targetOf(argument).job, findsNaN: true }),
  );
}

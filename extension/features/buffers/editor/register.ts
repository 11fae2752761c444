import { callAt } from '../../../core/wording';
import { LastingWatches } from '../../../shell/lasting-watches';
import { Panel } from '../../../shell/panel';
import type { Shell, TargetArgument } from '../../../shell/shell';
import type { BufferApi, BufferSelection } from '../protocol';
import { bufferHandlers } from './handlers';
import { CallLenses } from './lenses';
import { prefetchNewestRows } from './prefetch';
import { ViewAsStore } from './view-as-store';

export function registerBuffers(shell: Shell): void {
  const viewAsStore = new ViewAsStore(shell.context.workspaceState);
  const watches = new LastingWatches(shell, {
    stateKey: 'watched calls',
    apply: ({ recording }, siteKey, watched) => recording.watch(siteKey, watched),
    nameIn({ recording }, siteKey) {
      const sites = recording.snapshot.processes.flatMap((process) => process.sites);
      const site = sites.find((totals) => totals.site.key === siteKey)?.site;
      return site && callAt(site);
    },
  });
  const panel = new Panel<BufferApi, BufferSelection>(shell, {
    name: 'buffers',
    title: 'Buffers',
    handlers(job) {
      const handlers = bufferHandlers(shell, job, viewAsStore);
      return {
        ...handlers,
        async site(choice, context) {
          const shown = await handlers.site(choice, context);
          return (
            shown && { ...shown, watched: watches.has(shown.siteKey) || (job.isRunning && shown.watched) }
          );
        },
        watch: ({ siteKey, watched }) => shell.attempt(() => watches.set(siteKey, watched)).then(() => null),
      };
    },
    prefetch: prefetchNewestRows,
  });
  shell.own(
    viewAsStore,
    new CallLenses(shell, viewAsStore),
    watches.onDidChange(() => panel.changed()),
  );
  shell.command('showBuffers', (argument: TargetArgument) => panel.show(shell.targetOf(argument)));
  shell.command('findFirstNaN', (argument: TargetArgument) =>
    panel.show({ job: shell.targetOf(argument).job, findsNaN: true }),
  );
}

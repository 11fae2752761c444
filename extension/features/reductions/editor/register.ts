import { Panel } from '../../../shell/panel';
import type { Shell, TargetArgument } from '../../../shell/shell';
import type { Library } from '../../jobs/editor';
import type { ReducerApi, ReducerSelection } from '../protocol';
import { chooseJob, Comparisons } from './comparisons';
import { reductionHandlers } from './reduction-handlers';
import { askForWatch, type WatchRequest } from './watch-prompts';
import { Watches } from './watches';

export function registerReductions(shell: Shell, library: Library): void {
  const watches = new Watches(shell.context.workspaceState);
  const comparisons = new Comparisons(library);
  const panel: Panel<ReducerApi, ReducerSelection> = new Panel<ReducerApi, ReducerSelection>(shell, {
    name: 'reductions',
    title: 'Reductions',
    handlers: (job) => ({
      ...reductionHandlers(job.recording),
      ...watches.handlers(job, () => panel.changed()),
      ...comparisons.handlers(job),
      addWatch: () => void shell.attempt(() => addWatch({ directory: job.recording.directory })),
      chooseComparison: () => void shell.attempt(() => compare({ job })),
    }),
  });

  async function addWatch(argument?: WatchRequest | TargetArgument): Promise<void> {
    const request = argument && 'directory' in argument ? argument : undefined;
    const named = shell.jobs.find(({ recording }) => recording.directory === request?.directory);
    const target = named
      ? { job: named }
      : shell.targetOf(request ? undefined : (argument as TargetArgument));
    const watch = await askForWatch(target.job.recording, request ?? { siteKey: target.siteKey });
    if (!watch) return;
    await watches.add(watch);
    panel.show({ job: target.job, tab: 'watches' });
    panel.changed();
  }

  async function compare(argument?: TargetArgument): Promise<void> {
    // A new window may not have listed its earlier runs yet.
    await library.load();
    const job = argument ? shell.targetOf(argument).job : await chooseJob(library, 'Recording A');
    const other = job && (await chooseJob(library, 'Recording B, to compare it with', job));
    if (!job || !other) return;
    comparisons.set(job, other);
    panel.show({ job, tab: 'compare' });
    panel.changed();
  }

  shell.command('showReductions', (argument: TargetArgument) => panel.show(shell.targetOf(argument)));
  shell.command('addWatchReducer', addWatch);
  shell.command('compareRecordings', compare);
}

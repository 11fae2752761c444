import { Pacer } from '../../../core/pacer';
import type { Job } from '../../../shell/job';
import type { Handlers } from '../../../shell/panel';
import type { ReducerApi, WatchView } from '../protocol';
import { Watch, type WatchSettings, type WatchSource } from '../watch';

export interface NewWatch {
  readonly label: string;
  readonly source: WatchSource;
  readonly settings: WatchSettings;
}

type WatchApi = Pick<ReducerApi, 'watches' | 'changeWatch' | 'removeWatch' | 'keepWhole'>;
type WatchList = Map<number, { readonly label: string; watch: Watch }>;

/** Each job's watch reducers. They last as long as the job is open, and are updated only while they are shown. */
export class Watches {
  private readonly lists = new WeakMap<Job, WatchList>();
  private added = 0;

  add(job: Job, { label, source, settings }: NewWatch): void {
    this.listOf(job).set(++this.added, { label, watch: new Watch(job.recording, source, settings) });
  }

  handlers(job: Job, changed: () => void): Handlers<WatchApi> {
    const { recording } = job;
    const list = this.listOf(job);
    return {
      async watches(_, { signal }) {
        const pacer = new Pacer(signal);
        const views: WatchView[] = [];
        for (const [id, { label, watch }] of list) {
          const state = await watch.update(pacer);
          const canKeepWhole = state.cut && job.isRunning && !recording.isWatched(watch.source.siteKey);
          views.push({ ...state, id, label, settings: watch.settings, canKeepWhole });
        }
        if (views.some(({ behind }) => behind)) changed();
        return views;
      },
      changeWatch({ id, settings }) {
        const entry = list.get(id);
        if (entry) entry.watch = new Watch(recording, entry.watch.source, settings);
        changed();
      },
      removeWatch({ id }) {
        list.delete(id);
        changed();
      },
      async keepWhole({ id }) {
        const entry = list.get(id);
        if (entry) await recording.watch(entry.watch.source.siteKey, true);
        changed();
      },
    };
  }

  private listOf(job: Job): WatchList {
    const list: WatchList = this.lists.get(job) ?? (new Map() as WatchList);
    this.lists.set(job, list);
    return list;
  }
}

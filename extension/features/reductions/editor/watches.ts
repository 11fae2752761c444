import type * as vscode from 'vscode';
import { Pacer } from '../../../core/pacer';
import type { Recording } from '../../../core/recording';
import { findMarked } from '../../../core/site-mark';
import type { Job } from '../../../shell/job';
import type { Handlers } from '../../../shell/panel';
import { fieldSource } from '../io/watch-source';
import type { ReducerApi, WatchView } from '../protocol';
import { placeInJob, type SavedWatch, titleOfWatch } from '../saved-watch';
import { Watch, type WatchState } from '../watch';

const STATE_KEY = 'watch reducers';

type WatchApi = Pick<ReducerApi, 'watches' | 'changeWatch' | 'removeWatch' | 'keepWhole'>;
type Listed = SavedWatch & { readonly id: number };

/** The workspace's watch reducers. A job has those whose calls it makes, and updates them only while they are shown. */
export class Watches {
  /** What each job has reduced so far, by the watch's id. `made` says for which site and settings. */
  private readonly folds = new WeakMap<Job, Map<number, { readonly made: string; readonly watch: Watch }>>();

  constructor(private readonly state: vscode.Memento) {}

  async add(watch: SavedWatch): Promise<void> {
    await this.save([...this.listed, { ...watch, id: Math.max(0, ...this.listed.map(({ id }) => id)) + 1 }]);
  }

  handlers(job: Job, changed: () => void): Handlers<WatchApi> {
    const { recording } = job;
    return {
      watches: async (_, { signal }) => {
        const pacer = new Pacer(signal);
        const views: WatchView[] = [];
        for (const saved of this.listed) {
          const { id, settings } = saved;
          const site = findMarked(recording.snapshot, saved.site);
          if (!site && !callsFrom(recording, saved.file)) continue;
          const state = site ? await this.watchOf(job, saved, site.key).update(pacer) : unreached(job);
          const label = titleOfWatch(saved, site ? placeInJob(recording.snapshot, site) : saved.place);
          const canKeepWhole = state.cut && job.isRunning && !recording.isWatched(site?.key ?? '');
          views.push({ ...state, id, label, settings, canKeepWhole });
        }
        if (views.some(({ behind }) => behind)) changed();
        return views;
      },
      changeWatch: async ({ id, settings }) => {
        await this.save(this.listed.map((saved) => (saved.id === id ? { ...saved, settings } : saved)));
        changed();
      },
      removeWatch: async ({ id }) => {
        await this.save(this.listed.filter((saved) => saved.id !== id));
        this.folds.get(job)?.delete(id);
        changed();
      },
      keepWhole: async ({ id }) => {
        const watch = this.folds.get(job)?.get(id)?.watch;
        if (watch) await recording.watch(watch.source.siteKey, true);
        changed();
      },
    };
  }

  private get listed(): readonly Listed[] {
    return this.state.get<Listed[]>(STATE_KEY) ?? [];
  }

  private save(watches: readonly Listed[]): Thenable<void> {
    return this.state.update(STATE_KEY, watches);
  }

  private watchOf(job: Job, saved: Listed, siteKey: string): Watch {
    const folds = this.folds.get(job) ?? new Map<number, { made: string; watch: Watch }>();
    this.folds.set(job, folds);
    const made = JSON.stringify([siteKey, saved]);
    const known = folds.get(saved.id);
    if (known?.made === made) return known.watch;
    const source = fieldSource(job.recording, { siteKey, direction: saved.direction }, saved.field, saved);
    const watch = new Watch(job.recording, source, saved.settings);
    folds.set(saved.id, { made, watch });
    return watch;
  }
}

function callsFrom({ snapshot }: Recording, file: string | null): boolean {
  return snapshot.processes.some(({ sites }) => sites.some(({ site }) => site.location?.file === file));
}

function unreached({ isRunning }: Job): WatchState {
  const note = isRunning
    ? 'The job has not made this call yet.'
    : 'This run did not make the call. If an edit has changed it, add the watch again.';
  return { ranks: [], combined: null, notes: [note], cut: false, behind: false };
}

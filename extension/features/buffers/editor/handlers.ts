import * as vscode from 'vscode';
import { architectureOf } from '../../../core/architecture';
import { UserError } from '../../../core/user-error';
import { countOf } from '../../../core/wording';
import { parseType } from '../../../layout/declarations/parse-type';
import type { Job } from '../../../shell/job';
import type { Handlers, RequestContext } from '../../../shell/panel';
import type { Shell } from '../../../shell/shell';
import { CaptureCache } from '../capture-cache';
import { RankComparer } from '../io/rank-comparer';
import { histogramOf, summariseField, type ScanOptions } from '../io/scans';
import { TableReader } from '../io/table-reader';
import { showFirstNaN } from '../nan/show';
import { objectRows } from '../pickle/tree';
import type { BufferApi } from '../protocol';
import { showLayouts, showSite } from '../show';
import { rowRange } from '../table';
import { exportBuffer } from './export';
import type { ViewAsStore } from './view-as-store';

const LINE_BUCKETS = 1500;
const STATUS_MS = 3000;

export function bufferHandlers(
  shell: Shell,
  source: Pick<Job, 'recording'> & { readonly cache?: CaptureCache },
  viewAsStore: Pick<ViewAsStore, 'get' | 'set'>,
): Handlers<BufferApi> {
  const { recording, cache = new CaptureCache(recording) } = source;
  const reader = new TableReader(cache);
  const comparer = new RankComparer(cache);
  /** Runs an action whose failure the panel has no place to show, and reports it as a notification. */
  const act = async (action: () => Promise<unknown>): Promise<null> => shell.attempt(action).then(() => null);

  return {
    site: (choice) => showSite(cache, choice, (site) => viewAsStore.get(site)),
    page: (request, context) => reader.page(request, scanOptionsOf(context, 'Filtering and sorting…')),
    position: ({ ref, order, row }, context) =>
      reader.positionOf(ref, order, row, scanOptionsOf(context, 'Searching…')),
    statistics: (ref, context) => reader.statistics(ref, scanOptionsOf(context)),
    async layouts(ref) {
      const opened = await cache.table(ref);
      return { layouts: showLayouts(opened), note: opened.description.note };
    },
    firstNaN: () => showFirstNaN(cache, (site) => viewAsStore.get(site)),
    async object({ ref, toggled }) {
      const pickled = await cache.pickled(await cache.table(ref));
      return pickled ? objectRows(pickled, new Set(toggled)) : [];
    },

    ranks: ({ ref, path }, context) => comparer.across(ref, path, scanOptionsOf(context)),
    sideBySide: (request, context) => comparer.sideBySide(request, scanOptionsOf(context)),
    async line({ ref, path, first, end }, context) {
      const table = rowRange((await cache.table(ref)).table, first, end);
      return {
        first,
        envelope: (await summariseField(table, path, LINE_BUCKETS, scanOptionsOf(context))).envelope,
      };
    },
    async histogram({ ref, path, bins }, context) {
      const { table } = await cache.table(ref);
      const summary = await summariseField(table, path, 1, scanOptionsOf(context, 'Finding the range…'));
      const histogram = await histogramOf(table, path, summary, bins, scanOptionsOf(context, 'Counting…'));
      return { ...histogram, notFinite: summary.nans + summary.infinities };
    },
    heatMap: ({ ref, path, choice, stitched }, context) =>
      comparer.heatMap(ref, path, choice, stitched, scanOptionsOf(context)),

    async programTypes(ref) {
      const types = await recording.types.list((await cache.capture(ref)).site);
      return { types: types.map(({ name, size }) => ({ name, size })), problems: recording.types.problems };
    },
    declaredTypes: ({ text, dialect }) =>
      parseType(text, dialect, architectureOf(recording.snapshot.processes)).map(({ name }) => name),
    async viewAs({ ref, choice }) {
      const { capture } = await cache.table({ ...ref, viewAs: choice });
      await viewAsStore.set(capture.site, choice);
      return null;
    },

    watch: ({ siteKey, watched }) => act(() => recording.watch(siteKey, watched)),
    addWatchReducer: ({ ref, path }) =>
      act(async () => {
        const capture = await cache.capture(ref);
        const watch = {
          directory: recording.directory,
          siteKey: capture.site.key,
          direction: capture.direction,
          field: path,
          viewAs: ref.viewAs,
          part: ref.part,
        };
        await vscode.commands.executeCommand('rankscope.addWatchReducer', watch);
      }),
    copy: (request, context) =>
      act(async () => {
        await vscode.env.clipboard.writeText(await reader.text(request, scanOptionsOf(context)));
        vscode.window.setStatusBarMessage(`Copied ${countOf(request.count, 'row')}`, STATUS_MS);
      }),
    export: (rows) => act(() => exportBuffer(cache, rows)),
    snapshot() {
      throw new UserError('Only device memory has snapshots.', 'Choose a buffer in OpenCL Objects.');
    },
    put() {
      throw new UserError('A recorded buffer cannot be changed.', 'Stop a rank, and use Inspect as Buffer.');
    },
  };
}

function scanOptionsOf({ signal, report }: RequestContext, message = 'Reading the buffer…'): ScanOptions {
  let reported = 0;
  const onProgress = (fraction: number): void => {
    if (fraction - reported < 0.05) return;
    reported = fraction;
    report({ message, fraction });
  };
  return { signal, onProgress };
}

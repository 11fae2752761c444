import { callOf, isBroadcast } from '../../../core/calls';
import type { Capture } from '../../../core/capture';
import { isMember } from '../../../core/handles';
import type { JobSnapshot, Process } from '../../../core/job';
import { inPages, nameRanks, RANKS_PER_PAGE } from '../../../core/rank-set';
import { UserError } from '../../../core/user-error';
import type { NumberFormat } from '../../../layout/format';
import { type MeasuredRank, showAcross } from '../across-ranks';
import { orErrorMessage, type OpenTable, type CaptureCache } from '../capture-cache';
import { findField } from '../columns';
import { tileGridOf, type GridChoice } from '../grid';
import { callersOf, counterpartOf, instanceOn, isSameInstance, seriesOf } from '../history';
import { LruCache } from '../lru-cache';
import { findOutliers } from '../outliers';
import { readPage } from '../page';
import { cartesianOf } from '../show';
import type { AcrossRanks, HeatMap, SideBySide, TableRef } from '../shown';
import { rankLabel } from '../sites';
import type { FieldSummary } from '../summary';
import { summariseField, tileOf, type ScanOptions } from './scans';
import { SPARKLINE_BUCKETS, statisticsOf } from './table-reader';

/** The whole heat map has about this many cells a side. */
const HEAT_MAP_CELLS = 192;
/** Small buffers are read this many at a time, to keep the addon's reader threads busy. */
const SMALL_BATCH_SIZE = 16;
const SMALL_BYTES = 64 * 1024;

/** Compares one field of the same call across ranks. */
export class RankComparer {
  private readonly summaries = new LruCache<FieldSummary>(2048);
  private last: { snapshot: JobSnapshot; question: string; ranks: MeasuredRank[] } | undefined;

  constructor(private readonly cache: CaptureCache) {}

  /** The result is cached, so selecting another rank of the same call reads nothing again. */
  async across(ref: TableRef, path: string, work: ScanOptions = {}): Promise<AcrossRanks> {
    const { snapshot } = this.cache.recording;
    const { site, direction, callNumber, sequence, communicator, process } = await this.cache.capture(ref);
    const call = [site.key, direction, callNumber, sequence, communicator?.id, process.world];
    const question = JSON.stringify([call, ref.part, ref.viewAs, path]);
    const isKnown = ({ process, callNumber: own }: MeasuredRank): boolean =>
      process === ref.process && own === callNumber;
    if (this.last?.snapshot !== snapshot || this.last.question !== question || !this.last.ranks.some(isKnown))
      this.last = { snapshot, question, ranks: await this.statistics(ref, path, work) };
    return showAcross(this.last.ranks, ref.process);
  }

  async statistics(ref: TableRef, path: string, work: ScanOptions = {}): Promise<MeasuredRank[]> {
    const processes = await this.callersOf(ref);
    const ranks = await this.mapRanks(ref, path, processes, work, async (opened, share) => {
      const { capture, table } = opened;
      const summary = await this.summaries.getOrCreate(
        [capture.process.id, capture.id, ref.part, ref.viewAs, path],
        () => summariseField(table, path, SPARKLINE_BUCKETS, share),
      );
      return { ...opened, summary };
    });
    const summaries = ranks.flatMap(({ found }) =>
      found?.summary.envelope.low.length ? [found.summary] : [],
    );
    const outliers = new Map(findOutliers(summaries).map((reason, index) => [summaries[index], reason]));
    return ranks.map(({ process, found, missing }) => ({
      process: process.id,
      label: rankLabel(process),
      statistics: found ? statisticsOf(found.table, path, found.summary) : null,
      missing,
      callNumber: found?.capture.callNumber ?? null,
      cut: found !== null && found.table.data.keptSize < found.table.data.size,
      outlier: outliers.get(found?.summary) ?? null,
      summary: found?.summary ?? null,
    }));
  }

  /** The same rows on several ranks. For a large job, only the range of ranks that contains `ref`. */
  async sideBySide(
    {
      ref,
      path,
      format,
      first,
      count,
    }: { ref: TableRef; path: string; format: NumberFormat; first: number; count: number },
    work: ScanOptions = {},
  ): Promise<SideBySide> {
    const callers = await this.callersOf(ref);
    const own = callers.findIndex(({ id }) => id === ref.process);
    const start = Math.floor(own / RANKS_PER_PAGE) * RANKS_PER_PAGE;
    const processes = callers.slice(start, start + RANKS_PER_PAGE);
    const ranks = await this.mapRanks(ref, path, processes, work, async ({ table }) => {
      const { offset = 0, scalar } = findField(table.row, path) ?? {};
      const columns = scalar ? [{ path, offset, layout: scalar, kind: 'scalar' } as const] : [];
      const indices = Array.from(
        { length: Math.min(count, table.shownRows - first) },
        (_, step) => first + step,
      );
      const rows = await readPage(table, indices, { columns, format });
      return { rows: table.shownRows, cells: rows.map(({ cells }) => cells[0] ?? '') };
    });
    return {
      first,
      rows: Math.max(0, ...ranks.map(({ found }) => found?.rows ?? 0)),
      ranks: ranks.map(({ process, found }) => ({ label: rankLabel(process), cells: found?.cells ?? [] })),
    };
  }

  /** The rank's own matrix, or with `stitched` those of its whole Cartesian grid. */
  async heatMap(
    ref: TableRef,
    path: string,
    choice: GridChoice,
    stitched: boolean,
    work: ScanOptions = {},
  ): Promise<HeatMap> {
    const { capture, table } = await this.cache.table(ref);
    const communicator = stitched ? cartesianOf(capture) : null;
    const grid = communicator?.cartesianDimensions && tileGridOf(communicator.cartesianDimensions);
    if (!communicator || !grid) {
      const tile = await tileOf(table, path, choice, HEAT_MAP_CELLS, work);
      return {
        height: 1,
        width: 1,
        tiles: [{ label: rankLabel(capture.process), tile, missing: '' }],
        notes: [],
      };
    }
    const cells = Math.ceil(HEAT_MAP_CELLS / Math.sqrt(grid.height * grid.width));
    const world = this.cache.recording.snapshot.processes.filter(
      (one) => one.world === capture.process.world,
    );
    const memberRanks = new Set(communicator.members);
    const members = world.filter(({ rank, mpi }) => mpi && memberRanks.has(rank));
    const ranks = await this.mapRanks(ref, path, members, work, async (opened, share) => ({
      tile: await tileOf(opened.table, path, choice, cells, share),
      isSameCall: opened.capture.callNumber === capture.callNumber,
    }));
    const reason = ranks.find(({ process }) => process.id === ref.process)?.missing;
    if (reason && ranks.every(({ found }) => !found)) throw new UserError(reason, '');
    const others = ranks
      .filter(({ found }) => found?.isSameCall === false)
      .map(({ process }) => process.rank);
    const byRank = new Map(ranks.map((one) => [one.process.rank, one]));
    const tiles = communicator.members.map((rank) => {
      const { found, missing = 'It was not observed.' } = byRank.get(rank) ?? {};
      return { label: `${rank}`, tile: found?.tile ?? null, missing };
    });
    const notes = [
      ...(others.length > 0
        ? [`This call was not kept on ${nameRanks(others)}; the nearest one is drawn.`]
        : []),
      ...tiles
        .flatMap(({ label, tile, missing }) => (tile ? [] : [`Rank ${label} is left out. ${missing}`]))
        .slice(0, 3),
    ];
    return { ...grid, tiles, notes };
  }

  private async callersOf(ref: TableRef): Promise<Process[]> {
    return callersOf(this.cache.recording.snapshot, await this.cache.capture(ref));
  }

  /** Another rank's buffer of the same call. A broadcast's root has sent what the others received. */
  private async counterpartOn(process: Process, own: Capture): Promise<Capture> {
    const { recording } = this.cache;
    const reason = whyRootOnly(own, process);
    if (reason) throw new UserError(reason, '');
    const series = { ...seriesOf(own), process: process.id };
    const nearest = await counterpartOf(recording, own, series);
    if (nearest && isSameInstance(nearest, own)) return nearest;
    const instance = await instanceOn(recording, own, process);
    const capture =
      instance.find(({ direction }) => direction === (series.direction ?? direction)) ?? nearest;
    if (capture) return capture;
    throw new UserError('No buffer of this call was kept.', '');
  }

  /** Calls `use` on each rank's buffer. Large buffers are read one at a time, to bound memory use. */
  private async mapRanks<Found extends object>(
    ref: TableRef,
    path: string,
    processes: readonly Process[],
    { signal, onProgress }: ScanOptions,
    use: (opened: OpenTable, share: ScanOptions) => Promise<Found>,
  ): Promise<{ process: Process; found: Found | null; missing: string }[]> {
    const own = await this.cache.table(ref);
    const visit = async (process: Process, share: ScanOptions): Promise<Found> => {
      if (process.id === ref.process) return use(own, share);
      const opened = await this.cache.tableOf(await this.counterpartOn(process, own.capture), ref);
      if (opened.id === own.id && findField(opened.table.row, path)) return use(opened, share);
      throw new UserError(`Its buffer has no field ${path}.`, '');
    };
    const results: { process: Process; found: Found | null; missing: string }[] = [];
    for (const batch of inPages(processes, own.capture.size <= SMALL_BYTES ? SMALL_BATCH_SIZE : 1)) {
      signal?.throwIfAborted();
      const share = {
        signal,
        onProgress: (part: number) => onProgress?.((results.length + part) / processes.length),
      };
      const outcomes = batch.map(async (process) => {
        const outcome = await orErrorMessage(visit(process, share));
        const failed = typeof outcome === 'string';
        return { process, found: failed ? null : outcome, missing: failed ? outcome.trim() : '' };
      });
      results.push(...(await Promise.all(outcomes)));
    }
    return results;
  }
}

/** Why a member of a collective has no buffer like this one, which is its root's alone. */
function whyRootOnly({ site, direction, communicator }: Capture, { rank }: Process): string | null {
  const pattern = callOf(site).collective?.pattern;
  const isRoots = pattern === (direction === 'send' ? 'one-to-all' : 'all-to-one') && !isBroadcast(site);
  if (!isRoots || !communicator || !isMember(communicator, rank)) return null;
  return `Only the root ${direction}s in ${site.call}.`;
}

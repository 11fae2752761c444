import type { JobSnapshot } from '../../../core/job';
import { Pacer } from '../../../core/pacer';
import type { Recording } from '../../../core/recording';
import type { Handlers } from '../../../shell/panel';
import { rankLabel, callsAt, latestIn } from '../../buffers';
import { nameCall, reductionSites } from '../calls';
import { cellTypeOf, readWindow, type Window } from '../cells';
import { callNear, newestReduction, seriesAt } from '../choose';
import { foldSteps, type GridColumn, gridOf } from '../grid';
import { headingOf } from '../heading';
import { progressOf } from '../progress';
import {
  PAGE_CELLS,
  PAGE_RANKS,
  type ReducerApi,
  type ReductionRequest,
  type ReductionSite,
  type ReductionView,
} from '../protocol';
import { captureOf, isWhole, type Reduction } from '../reduction';
import { reductionsOf } from '../search';
import { spreadOf } from '../spread';
import { TrendReader } from '../trend';

export function reductionHandlers(
  recording: Recording,
): Handlers<Pick<ReducerApi, 'sites' | 'reduction' | 'trend'>> {
  let trend: TrendReader | undefined;
  /** The chunk last shown, so that a chosen call stays on screen after the running job has overwritten it. */
  let held: { choice: string; window: Window } | undefined;

  async function windowFor(request: ReductionRequest): Promise<Window | null> {
    const { siteKey, process, call, cell } = request;
    const choiceOf = (number: number): string => `${siteKey} ${process} ${number}`;
    const kept = call && held?.choice === choiceOf(call.number) ? held.window : undefined;
    if (kept && cell >= kept.first && cell < kept.end) return kept;
    const reduction = kept?.reduction ?? (await find(recording, request));
    if (!reduction) return null;
    const last = Math.max(0, reduction.count * cellTypeOf(reduction).perElement - 1);
    const window = await readWindow(
      recording,
      reduction,
      pageStart(Math.min(cell, last), PAGE_CELLS),
      PAGE_CELLS,
    );
    if (isWhole(reduction)) held = { choice: choiceOf(callNumberOf(reduction, process)), window };
    return window;
  }

  return {
    sites: () => sitesOf(recording.snapshot),
    async reduction(request) {
      const window = await windowFor(request);
      return window && viewOf(recording, window, request);
    },
    trend(subject, { signal, report }) {
      if (JSON.stringify(trend?.subject) !== JSON.stringify(subject) || !trend)
        trend = new TrendReader(recording, subject);
      const onProgress = (fraction: number): void => report({ message: 'Reading the calls', fraction });
      return trend.read({ pacer: new Pacer(signal), onProgress });
    },
  };
}

function sitesOf(snapshot: JobSnapshot): ReductionSite[] {
  const worlds = new Set(snapshot.processes.map(({ world }) => world)).size;
  const callers = new Map(
    reductionSites(snapshot).map((site) => [
      site.key,
      { site, processes: [] as ReductionSite['processes'][number][] },
    ]),
  );
  for (const process of snapshot.processes) {
    const { id, sites } = process;
    const label = rankLabel(process);
    for (const key of new Set(sites.map(({ site }) => site.key)))
      callers.get(key)?.processes.push({ id, label });
  }
  const rankMatters =
    worlds > 1 ||
    snapshot.processes.some(({ communicators }) => communicators.some(({ createdAt }) => createdAt));
  return [...callers.values()].map(({ site, processes }) => ({
    key: site.key,
    label: nameCall(site),
    processes,
    rankMatters,
  }));
}

async function find(
  recording: Recording,
  { siteKey, process, call }: ReductionRequest,
): Promise<Reduction | null> {
  const series = await seriesAt(recording, siteKey, process);
  if (!call) return newestReduction(recording, series);
  const capture = await callNear(recording, series, call.number, call.side);
  return capture && ((await reductionsOf(recording, [capture]))[0] ?? null);
}

async function viewOf(
  recording: Recording,
  window: Window,
  request: ReductionRequest,
): Promise<ReductionView> {
  const { reduction } = window;
  const members = reduction.members.length;
  const cell = Math.max(window.first, Math.min(request.cell, window.end - 1));
  const firstRow = pageStart(Math.min(request.firstRow, members - 1), PAGE_RANKS);
  const page = <Item>(items: readonly Item[]): Item[] => items.slice(firstRow, firstRow + PAGE_RANKS);
  const progress = await progressOf(recording, reduction);
  const grid = gridOf(window, page(window.rows));
  const soFar = ({ cell: column }: GridColumn): string | null => {
    const last = window.rows.filter(({ input }) => input.has(column)).slice(-1);
    return foldSteps(window, column, last)[0]?.value ?? null;
  };
  const awaitsInput =
    progress.status === 'in-progress' && window.rows.some(({ member }) => member.contributes && !member.send);
  const foldable = reduction.capture.operator?.kind === 'predefined' && !reduction.communicator.remoteMembers;
  const latest = await latestIn(recording, await seriesAt(recording, request.siteKey, request.process));
  const callNumber = callNumberOf(reduction, request.process);
  const caller = recording.snapshot.processes.find(({ id }) => id === request.process);
  return {
    heading: headingOf(reduction),
    callNumber,
    // A persistent request is set up once and started many times.
    calls: Math.max(
      caller ? callsAt(caller, request.siteKey) : 0,
      ...[latest?.capture.callNumber ?? 0, callNumber].filter(Number.isFinite),
    ),
    cell,
    cells: reduction.count * window.perElement,
    firstRow,
    members,
    grid,
    spread: members > PAGE_RANKS ? spreadOf(window, cell) : [],
    progress: { ...progress, attendance: page(progress.attendance) },
    partial: awaitsInput && foldable ? grid.columns.map(soFar) : null,
    replayFailed: window.replayFailed,
    steps: foldSteps(window, cell, page(window.rows)),
  };
}

function callNumberOf({ members, capture }: Reduction, process: number): number {
  const member = members.find((each) => each.process?.id === process);
  return ((member && captureOf(member)) ?? capture).callNumber;
}

function pageStart(index: number, size: number): number {
  return Math.max(0, index - (index % size));
}

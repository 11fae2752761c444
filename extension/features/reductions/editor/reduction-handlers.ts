import type { JobSnapshot } from '../../../core/job';
import { Pacer } from '../../../core/pacer';
import { namePaths } from '../../../core/path-names';
import type { Recording } from '../../../core/recording';
import type { Handlers } from '../../../shell/panel';
import { rankLabel, callsAt, latestIn } from '../../buffers';
import { reductionSites } from '../calls';
import { cellTypeOf, readChunk, type Chunk } from '../cells';
import { callNear, newestReduction, seriesAt } from '../choose';
import { foldSteps, type GridColumn, gridOf } from '../grid';
import { headingOf } from '../heading';
import { memberCallsOf } from '../member-calls';
import { progressOf } from '../progress';
import {
  CELLS_PER_PAGE,
  ROWS_PER_PAGE,
  type ReducerApi,
  type ReductionRequest,
  type ReductionSite,
  type ReductionView,
} from '../protocol';
import { captureOf, hasAllBuffers, type Reduction } from '../reduction';
import { reductionsOf } from '../search';
import { spreadOf } from '../spread';
import { TrendReader } from '../trend';

export function reductionHandlers(
  recording: Recording,
): Handlers<Pick<ReducerApi, 'sites' | 'reduction' | 'trend'>> {
  let trend: TrendReader | undefined;
  /** The chunk last shown, so that a chosen call stays on screen after the running job has overwritten it. */
  let held: { choice: string; chunk: Chunk } | undefined;

  async function chunkFor(request: ReductionRequest): Promise<Chunk | null> {
    const { siteKey, process, call, cell } = request;
    const choiceOf = (number: number): string => `${siteKey} ${process} ${number}`;
    const kept = call && held?.choice === choiceOf(call.number) ? held.chunk : undefined;
    if (kept && cell >= kept.first && cell < kept.end) return kept;
    const reduction = kept?.reduction ?? (await find(recording, request));
    if (!reduction) return null;
    const last = Math.max(0, reduction.count * cellTypeOf(reduction).perElement - 1);
    const chunk = await readChunk(
      recording,
      reduction,
      pageStart(Math.min(cell, last), CELLS_PER_PAGE),
      CELLS_PER_PAGE,
    );
    if (hasAllBuffers(reduction)) held = { choice: choiceOf(callNumberOf(reduction, process)), chunk };
    return chunk;
  }

  return {
    sites: () => sitesOf(recording.snapshot),
    async reduction(request) {
      const chunk = await chunkFor(request);
      return chunk && viewOf(recording, chunk, request);
    },
    trend(query, { signal, report }) {
      if (JSON.stringify(trend?.query) !== JSON.stringify(query) || !trend)
        trend = new TrendReader(recording, query);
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
  const names = namePaths(reductionSites(snapshot));
  const rankMatters =
    worlds > 1 ||
    snapshot.processes.some(({ communicators }) => communicators.some(({ createdAt }) => createdAt));
  return [...callers.values()].map(({ site, processes }) => ({
    key: site.key,
    label: `${site.call} at ${names.get(site.key) ?? ''}`,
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

async function viewOf(recording: Recording, chunk: Chunk, request: ReductionRequest): Promise<ReductionView> {
  const { reduction } = chunk;
  const members = reduction.members.length;
  const cell = Math.max(chunk.first, Math.min(request.cell, chunk.end - 1));
  const firstRow = pageStart(Math.min(request.firstRow, members - 1), ROWS_PER_PAGE);
  const page = <Item>(items: readonly Item[]): Item[] => items.slice(firstRow, firstRow + ROWS_PER_PAGE);
  const progress = await progressOf(recording, reduction);
  const grid = gridOf(chunk, page(chunk.rows));
  const soFar = ({ cell: column }: GridColumn): string | null => {
    const last = chunk.rows.filter(({ input }) => input.has(column)).slice(-1);
    return foldSteps(chunk, column, last)[0]?.value ?? null;
  };
  const awaitsInput =
    progress.status === 'in-progress' && chunk.rows.some(({ member }) => member.contributes && !member.send);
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
    cells: reduction.count * chunk.perElement,
    firstRow,
    members,
    grid,
    memberCalls: await memberCallsOf(recording, reduction, page(reduction.members)),
    spread: members > ROWS_PER_PAGE ? spreadOf(chunk, cell) : [],
    progress: { ...progress, memberStates: page(progress.memberStates) },
    partial: awaitsInput && foldable ? grid.columns.map(soFar) : null,
    replayFailed: chunk.replayFailed,
    steps: foldSteps(chunk, cell, page(chunk.rows)),
  };
}

function callNumberOf({ members, capture }: Reduction, process: number): number {
  const member = members.find((each) => each.process?.id === process);
  return ((member && captureOf(member)) ?? capture).callNumber;
}

function pageStart(index: number, size: number): number {
  return Math.max(0, index - (index % size));
}

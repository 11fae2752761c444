import * as vscode from 'vscode';
import { memoized } from '../../../core/collections';
import { causesOfStops, describeStopped, describeWaits } from '../../../core/debug-wording';
import type { RankStatus } from '../../../core/debugging';
import { type Finding, keyOfFinding } from '../../../core/finding';
import type { CurrentCall, JobSnapshot, PendingRequest, Process } from '../../../core/job';
import { describeLaunches, titleOfProcess } from '../../../core/launches';
import { countOf, formatSeconds } from '../../../core/wording';
import type { Job } from '../../../shell/job';
import { Panel } from '../../../shell/panel';
import type { Shell } from '../../../shell/shell';
import { dataLinkOf } from '../../findings';
import {
  ACTIVITIES,
  type Activity,
  type JobApi,
  type JobSelection,
  type ListedFinding,
  type Operation,
  type Overview,
  type RankDetails,
  type RankTile,
} from '../protocol';
import { callTreeRows } from './call-tree-rows';
import { activityOf, detailOf, limitsOf, showCommand, statusOf, summaryOf, verdictOf } from './describe';
import type { Library } from './library';
import { rankSetsOf } from './rank-sets';
import { placeFor, siteTable } from './site-table';
import { slowTableHandler } from './slow-ranks';

const MAX_FINDINGS = 50;
const MAX_OPERATIONS = 50;
const MAX_LAUNCHES = 8;
const MAX_WAITS = 5;

export function createJobPanel(shell: Shell, library: Library): Panel<JobApi, JobSelection> {
  return new Panel<JobApi, JobSelection>(shell, {
    name: 'jobs',
    title: 'Job',
    handlers: (job) => {
      const processes = (): readonly Process[] => job.recording.snapshot.processes;
      const run = (command: string, details = {}): void =>
        void vscode.commands.executeCommand(`rankscope.${command}`, { job, ...details });
      return {
        overview: (finding) => overviewOf(job, library.entryOf(job)?.run !== undefined, finding),
        explain: ({ kind }) => void vscode.commands.executeCommand('rankscope.findings.explain', kind),
        suppress: (finding) => run('findings.suppress', { finding }),
        rankSets: () => rankSetsOf(processes()),
        tiles: ({ first, count }) => ({
          first,
          tiles: processes()
            .slice(first, first + count)
            .map((process) => tileOf(process, job.debuggedAs(process))),
        }),
        rank: (id) => {
          const process = processes().find((candidate) => candidate.id === id);
          return process ? detailsOf(process, job.debuggedAs(process)) : null;
        },
        sites: (query) => siteTable(processes(), query),
        slowRanks: slowTableHandler(job.recording),
        callTree: (query) => callTreeRows(job.recording.snapshot, query),
        stop: () => run('stopJob'),
        runAgain: () => run('runAgain'),
        attachDebugger: () => run('attachDebugger'),
        detachDebugger: () => run('detachDebugger'),
        focus: (focus) => run('chooseFocus', { focus }),
      };
    },
  });
}

/** The search goes through every rank's sites, so it is done once for a finding. */
const withDataLink = memoized(({ recording }: Job) =>
  memoized((finding: Finding) => ({ ...finding, data: dataLinkOf(finding, recording.snapshot.processes) })),
);

function overviewOf(job: Job, canStop: boolean, chosen: string | null): Overview {
  const { snapshot } = job.recording;
  const { description, processes } = snapshot;
  const { findings = [], suppressed = [], suppressionFaults = [] } = job.analysis ?? {};
  const listed = (all: readonly Finding[]): ListedFinding[] =>
    all
      .filter(
        (finding, index) => index < MAX_FINDINGS || (chosen !== null && keyOfFinding(finding) === chosen),
      )
      .map(withDataLink(job));
  const activities = processes.map((process) => activityOf(process, job.debuggedAs(process)));
  const libraries = new Set(processes.map(({ mpi }) => mpi?.library));
  const launches = [...describeLaunches(processes).values()];
  const stops = causesOfStops(job.debugging?.ranks ?? []);
  const verdict = verdictOf(snapshot, job.analysis, job.settled);
  const details = [
    processes.length > 0 ? countOf(processes.length, 'rank') : undefined,
    launches.length > 0 ? countOf(launches.length, 'launch', 'launches') : undefined,
    durationOf(snapshot),
    ...libraries,
    `${description.capture} capture`,
  ];
  return {
    command: showCommand(description),
    outcome: describeStopped(job.debugging?.ranks) ?? summaryOf(snapshot),
    details: details.filter((detail) => detail !== undefined),
    canStop,
    debuggerAction: job.debuggerAction,
    focus: job.debugging?.focus ?? null,
    debuggerWaits: describeWaits(job.debugging?.ranks ?? []).slice(0, MAX_WAITS),
    debuggerStops: stops.slice(0, MAX_WAITS),
    processCount: processes.length,
    launches: launches.slice(0, MAX_LAUNCHES),
    launchesLeftOut: Math.max(0, launches.length - MAX_LAUNCHES),
    activities: (Object.keys(ACTIVITIES) as Activity[])
      .map((activity) => ({ activity, count: activities.filter((other) => other === activity).length }))
      .filter(({ count }) => count > 0),
    findings: listed(findings),
    findingsLeftOut: findings.length - listed(findings).length,
    suppressed: listed(suppressed),
    suppressedCount: suppressed.length,
    verdict: verdict && stops.some(({ isFault }) => isFault) ? 'None besides the fault above.' : verdict,
    gaps: [...snapshot.gaps, ...job.sources.warnings, ...suppressionFaults],
    limits: [...limitsOf(snapshot, job.analysis), ...job.recording.symbolProblems, ...job.sources.doubts],
    failure: job.failure,
  };
}

function durationOf({ description: { startedAt, end }, phase }: JobSnapshot): string | undefined {
  const start = Date.parse(startedAt);
  if (end) return formatSeconds(Math.max(0, Date.parse(end.endedAt) - start) / 1000);
  return phase === 'running' ? `${Math.floor((Date.now() - start) / 1000)} s` : undefined;
}

function tileOf(process: Process, debugged: RankStatus | undefined): RankTile {
  const { id, rank } = process;
  return {
    process: id,
    rank,
    name: titleOfProcess(process),
    label: process.mpi && process.oneOfSeveral ? `${process.world}/${rank}` : `${rank}`,
    activity: activityOf(process, debugged),
    status: statusOf(process, debugged),
  };
}

function detailsOf(process: Process, debugged: RankStatus | undefined): RankDetails {
  const operationOf = (call: CurrentCall | PendingRequest): Operation => ({
    ...placeFor(call.site),
    detail: detailOf(call),
  });
  return {
    name: titleOfProcess(process),
    details: [`pid ${process.pid} on ${process.host}`, statusOf(process, debugged)],
    currentCalls: process.currentCalls.slice(0, MAX_OPERATIONS).map(operationOf),
    pendingRequests: process.pendingRequests.slice(0, MAX_OPERATIONS).map(operationOf),
    pendingCount: process.pendingRequests.length,
  };
}

import * as vscode from 'vscode';
import type { CurrentCall, JobSnapshot, PendingRequest, Process } from '../../model/job';
import { countOf, formatSeconds } from '../../model/wording';
import {
  ACTIVITIES,
  type Activity,
  type JobApi,
  type Operation,
  type Overview,
  type RankDetails,
  type RankTile,
} from '../../protocol/job';
import type { Job } from '../shell/job';
import { Panel } from '../shell/panel';
import type { Shell } from '../shell/shell';
import {
  activityOf,
  detailOf,
  limitsOf,
  nameProcess,
  showCommand,
  statusOf,
  summaryOf,
  verdictOf,
} from './describe';
import type { Library } from './library';
import { placeFor, siteTable } from './site-table';

const MOST_FINDINGS = 50;
const MOST_OPERATIONS = 50;

export function createJobPanel(shell: Shell, library: Library): Panel<JobApi> {
  return new Panel<JobApi>(shell, {
    name: 'job',
    title: 'Job',
    handlers: (job) => {
      const processes = (): readonly Process[] => job.recording.snapshot.processes;
      return {
        overview: () => overviewOf(job, library.entryOf(job)?.run !== undefined),
        tiles: ({ first, count }) => ({
          first,
          tiles: processes()
            .slice(first, first + count)
            .map(tileOf),
        }),
        rank: (id) => {
          const process = processes().find((candidate) => candidate.id === id);
          return process ? detailsOf(process) : null;
        },
        sites: (query) => siteTable(processes(), query),
        stop: () => void vscode.commands.executeCommand('rankscope.stopJob', { job }),
        runAgain: () => void vscode.commands.executeCommand('rankscope.runAgain', { job }),
      };
    },
  });
}

function overviewOf(job: Job, canStop: boolean): Overview {
  const { snapshot } = job.recording;
  const { description, processes } = snapshot;
  const findings = job.analysis?.findings ?? [];
  const activities = processes.map(activityOf);
  const libraries = new Set(processes.map(({ mpi }) => mpi?.library));
  const facts = [
    processes.length > 0 ? countOf(processes.length, 'rank') : undefined,
    durationOf(snapshot),
    ...libraries,
    `${description.capture} capture`,
  ];
  return {
    command: showCommand(description),
    outcome: summaryOf(snapshot),
    facts: facts.filter((fact) => fact !== undefined),
    canStop,
    processCount: processes.length,
    activities: (Object.keys(ACTIVITIES) as Activity[])
      .map((activity) => ({ activity, count: activities.filter((other) => other === activity).length }))
      .filter(({ count }) => count > 0),
    findings: findings.slice(0, MOST_FINDINGS),
    findingsLeftOut: Math.max(0, findings.length - MOST_FINDINGS),
    verdict: verdictOf(snapshot, job.analysis, job.settled),
    gaps: snapshot.gaps,
    limits: [...limitsOf(snapshot, job.analysis), ...job.recording.symbolProblems],
    failure: job.failure,
  };
}

function durationOf({ description: { startedAt, end }, phase }: JobSnapshot): string | undefined {
  const start = Date.parse(startedAt);
  if (end) return formatSeconds(Math.max(0, Date.parse(end.endedAt) - start) / 1000);
  return phase === 'running' ? `${Math.floor((Date.now() - start) / 1000)} s` : undefined;
}

function tileOf(process: Process): RankTile {
  const { id, rank } = process;
  return {
    process: id,
    rank,
    name: nameProcess(process),
    activity: activityOf(process),
    status: statusOf(process),
  };
}

function detailsOf(process: Process): RankDetails {
  const operationOf = (call: CurrentCall | PendingRequest): Operation => ({
    ...placeFor(call.site),
    detail: detailOf(call),
  });
  return {
    name: nameProcess(process),
    facts: [`pid ${process.pid} on ${process.host}`, statusOf(process)],
    currentCalls: process.currentCalls.slice(0, MOST_OPERATIONS).map(operationOf),
    pendingRequests: process.pendingRequests.slice(0, MOST_OPERATIONS).map(operationOf),
    pendingCount: process.pendingRequests.length,
  };
}

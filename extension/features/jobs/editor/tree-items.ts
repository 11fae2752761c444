import * as vscode from 'vscode';
import type { RankStatus } from '../../../core/debugging';
import type { Process } from '../../../core/job';
import { commandOf, launchesOf, titleOfProcess } from '../../../core/launches';
import { countOf, formatCount, placeOf } from '../../../core/wording';
import type { Job } from '../../../shell/job';
import { icon, type TreeRow } from '../../../shell/tree-row';
import { ACTIVITIES, type Activity } from '../protocol';
import {
  activityOf,
  countFindings,
  countSuppressed,
  detailOf,
  outcomeOf,
  showCommand,
  statusOf,
  summaryOf,
} from './describe';
import type { Entry } from './library';

const COLORS: Record<Activity, string> = {
  running: 'charts.green',
  'in-call': 'charts.blue',
  stopped: 'editorWarning.foreground',
  faulted: 'errorForeground',
  exited: 'descriptionForeground',
  failed: 'errorForeground',
  killed: 'errorForeground',
  interrupted: 'descriptionForeground',
  unknown: 'charts.yellow',
};

/** The row of the active job has this, and so gets its mark. */
export const ACTIVE_JOB = vscode.Uri.from({ scheme: 'rankscope-job', path: '/active' });

export function isRunning({ job, running }: Entry): boolean {
  return job?.isRunning ?? running ?? false;
}

/** `14:03:27` today, else `Jan 31, 14:03:27`. Runs may be only seconds apart. */
export function startOf({ description }: Entry): string {
  const started = new Date(description.startedAt);
  const today = started.toDateString() === new Date().toDateString();
  return started.toLocaleString(vscode.env.language, {
    ...(!today && { month: 'short', day: 'numeric' }),
    ...{ hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' },
  });
}

/** What tells it from other runs of the same job: `14:03:27 · 4 ranks · finished`. */
export function describeRun(entry: Entry): string {
  const ranks = entry.job?.recording.snapshot.processes.length ?? entry.ranks;
  const suppressed = countSuppressed(entry.job?.analysis ?? null);
  return [startOf(entry), ranks && countOf(ranks, 'rank'), outcomeOfRun(entry), suppressed]
    .filter(Boolean)
    .join(' · ');
}

function outcomeOfRun({ job, description, running }: Entry): string {
  if (!job) return outcomeOf(description, running ? 'running' : 'ended');
  return job.failure ? 'unreadable' : summaryOf(job.recording.snapshot);
}

export function jobItem(entry: Entry, isNewest: boolean, isActive: boolean): TreeRow {
  const { job, description, stored, saved, run } = entry;
  const { name, cwd } = description;
  const running = isRunning(entry);
  const flags = [
    run && 'stoppable',
    !running && 'ended',
    job?.debuggerAction,
    !stored ? 'foreign' : saved ? 'saved' : 'unsaved',
  ];
  const details = `${describeRun(entry)}${saved ? ' · saved' : ''}`;
  return {
    label: name,
    description: details,
    tooltip: [details, showCommand(description), `in ${cwd}`, job?.failure].filter(Boolean).join('\n'),
    icon: jobIcon(entry),
    ...(isActive && { resourceUri: ACTIVE_JOB, accessibleLabel: `${name}, ${details}, active` }),
    expanded: running || isNewest,
    contextValue: ['job', job && 'open', ...flags].filter(Boolean).join(' '),
  };
}

function jobIcon(entry: Entry): vscode.ThemeIcon {
  const { job } = entry;
  const outcome = outcomeOfRun(entry);
  const { errors, warnings } = countFindings(job?.analysis ?? null);
  if (job?.failure || errors > 0 || outcome.startsWith('failed')) return icon('error', 'errorForeground');
  if (isRunning(entry)) return icon('play-circle', COLORS.running);
  if (warnings > 0) return icon('warning', 'editorWarning.foreground');
  if (!outcome.startsWith('finished')) return icon('stop-circle');
  if (job?.analysis?.suppressed.length) return icon('eye-closed');
  // Until it is opened and checked, it may have findings.
  return icon(job ? 'pass' : 'history');
}

export function rangeItem(processes: readonly Process[], job: Job | undefined): TreeRow {
  const [first, last] = [processes[0], processes.at(-1)];
  const activities = processes.map((process) => activityOf(process, job?.debuggedAs(process)));
  // The worst first, since the end of a row is often cut off.
  const counts = Object.entries(ACTIVITIES)
    .reverse()
    .map(([activity, { label }]) => ({
      label,
      count: activities.filter((other) => other === activity).length,
    }))
    .filter(({ count }) => count > 0);
  const states = counts.map(({ label, count }) => `${formatCount(count)} ${label}`).join(', ');
  const launch = first && launchesOf(job?.recording.snapshot.processes ?? []).get(first.world);
  const isLaunch = first?.oneOfSeveral && first.world === last?.world && launch?.length === processes.length;
  if (isLaunch) {
    return {
      label: `Launch ${first.world}`,
      description: commandOf(launch),
      totals: states,
      tooltip: `${commandOf(launch)}\nin ${first.mpi?.cwd ?? ''}`,
      icon: icon('layers'),
    };
  }
  return {
    label: titleOfRange(processes),
    totals: states,
    icon: icon('layers'),
  };
}

function titleOfRange(processes: readonly Process[]): string {
  const [first, last] = [processes[0], processes.at(-1)];
  if (first && last && first.world === last.world) return `Ranks ${first.rank}–${last.rank}`;
  return first?.oneOfSeveral && last?.mpi
    ? `Launches ${first.world}–${last.world}`
    : countOf(processes.length, 'process', 'processes');
}

export function rankItem(process: Process, debugged: RankStatus | undefined): TreeRow {
  const activity = activityOf(process, debugged);
  const status = statusOf(process, debugged);
  const site = process.currentCalls[0]?.site;
  const calls = process.currentCalls.map(
    (call) => `${call.site.call} at ${placeOf(call.site)} ${detailOf(call)}`,
  );
  const where = `pid ${process.pid} on ${process.host}`;
  const description = [status, site && !debugged?.location && placeOf(site), where]
    .filter(Boolean)
    .join(' · ');
  return {
    label: titleOfProcess(process),
    description,
    tooltip: [
      `${titleOfProcess(process)}: ${status}`,
      ...calls,
      where,
      process.oneOfSeveral ? commandOf([process]) : process.executable,
    ].join('\n'),
    icon: icon(ACTIVITIES[activity].icon, COLORS[activity]),
    contextValue: 'rank',
  };
}

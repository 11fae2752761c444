import * as vscode from 'vscode';
import type { Verdict } from '../../../core/checks/verdict';
import { type Finding, keyOfFinding } from '../../../core/finding';
import type { Process } from '../../../core/job';
import { describeFailure } from '../../../core/job-end';
import { launchesOf, nameLaunches } from '../../../core/launches';
import { nameRanks } from '../../../core/rank-set';
import { foldStack, type RankStack, tellingStacks, titleOfStack } from '../../../core/stack';
import { countOf, formatLocation } from '../../../core/wording';
import type { Job } from '../../../shell/job';
import type { Shell } from '../../../shell/shell';
import { Tree } from '../../../shell/tree';
import { icon, type TreeRow } from '../../../shell/tree-row';
import { dataLinkOf } from '../data-link';

/** What fits in a side bar of the usual width. */
const ROW_LENGTH = 26;
const FINDINGS_OPENED = 3;
const ICONS = {
  error: icon('error', 'problemsErrorIcon.foreground'),
  warning: icon('warning', 'problemsWarningIcon.foreground'),
  info: icon('info', 'problemsInfoIcon.foreground'),
};

export interface Row extends TreeRow {
  readonly finding?: Finding;
}

/** The active job's findings, then what was suppressed and what could not be checked. */
export function registerFindingsTree(shell: Shell): void {
  const tree = new Tree(shell, 'findings', { roots: () => rowsOf(shell.activeJob), showCollapseAll: true });
  const showHeading = (): void => {
    const job = shell.activeJob;
    const serious = job?.analysis?.findings.filter(({ severity }) => severity !== 'info').length ?? 0;
    tree.showHeading(job?.name, messageFor(job));
    tree.view.badge = { value: serious, tooltip: countOf(serious, 'finding') };
  };
  shell.own(shell.onDidChangeJobs(showHeading), shell.onDidRefresh(showHeading));
  showHeading();
}

function rowsOf(job: Job | undefined): Row[] {
  if (!job?.analysis) return [];
  const { findings, suppressed, suppressionsFile, unfinished } = job.analysis;
  const file = suppressionsFile
    ? [link('Edit Suppressions', 'edit', 'vscode.open', vscode.Uri.file(suppressionsFile))]
    : [];
  return [
    ...job.sources.warnings.map((warning) => textRow(warning, 'history', { job })),
    ...findings.map((finding, index) => ({
      ...findingRow(job, finding, index < FINDINGS_OPENED && finding.severity !== 'info'),
      contextValue: 'finding',
    })),
    ...group(
      `${suppressed.length} suppressed`,
      'eye-closed',
      suppressed.length > 0 ? [...suppressed.map((finding) => findingRow(job, finding, false)), ...file] : [],
    ),
    ...group(
      'Not everything was checked',
      'question',
      noticesOf(job, job.analysis).map((notice) => textRow(notice, 'info', { job })),
    ),
    ...(job.settled && unfinished.length > 0
      ? [link('Check Again', 'refresh', 'rankscope.findings.checkAgain', job)]
      : []),
  ];
}

function messageFor(job: Job | undefined): string | undefined {
  if (!job) return 'Run a job or open a recording to see its findings.';
  if (job.failure !== null) return `The recording can no longer be read: ${job.failure}`;
  if (!job.analysis) return 'Checking…';
  const { findings, suppressed, unfinished } = job.analysis;
  if (job.settled && unfinished.length > 0)
    return `Findings may be missing: ${countOf(unfinished.length, 'check')} did not finish.`;
  if (findings.length > 0) return undefined;
  const failure = job.settled && describeFailure(job.recording.snapshot);
  if (failure) return failure;
  if (suppressed.length > 0) return undefined;
  if (!job.settled) return 'No findings so far.';
  return noticesOf(job, job.analysis).length > 0 ? 'No findings in what was checked.' : 'No findings.';
}

function noticesOf(job: Job, { unchecked, suppressionFaults }: Verdict): string[] {
  return [...suppressionFaults, ...job.recording.snapshot.gaps, ...unchecked];
}

function findingRow(job: Job, finding: Finding, opened: boolean): Row {
  const { kind, severity, message, locations, ranks, stacks = [], details = [] } = finding;
  const launches = finding.worlds && nameLaunches(processesOf(job, finding));
  const where = [
    ...locations.slice(0, 1).map(formatLocation),
    ...(launches ? [launches] : []),
    ...(ranks.length > 0 ? [nameRanks(ranks)] : []),
  ].join(' · ');
  const text = textRow(message, 'note', { job, finding: keyOfFinding(finding) });
  return {
    key: `${job.id} ${keyOfFinding(finding)}`,
    label: kind,
    description: where,
    tooltip: message,
    accessibleLabel: `${severity} ${kind}, ${where}: ${message}`,
    icon: ICONS[severity],
    command: text.command,
    expanded: opened,
    finding,
    children: () => [
      { ...text },
      ...tellingStacks(stacks).map((stack) => stackRow(titleOfStack(stack, stacks), stack)),
      ...group(
        'Details',
        'list-flat',
        details.map((label) => ({ label })),
      ),
      ...locations.map((location, index) => ({
        ...link(endOf(formatLocation(location)), 'go-to-file', 'rankscope.openSource', location),
        description: index > 0 ? 'also involved' : '',
        tooltip: `${location.file}:${location.line}`,
      })),
      ...dataLinks(job, finding),
      link('Cause and Remedy', 'book', 'rankscope.findings.explain', kind),
    ],
  };
}

/** A row loses its end, which is the line's number. */
function endOf(place: string): string {
  return place.length > ROW_LENGTH ? `…${place.slice(1 - ROW_LENGTH)}` : place;
}

function stackRow(label: string, { frames, cut }: RankStack): Row {
  const children = (): Row[] => [
    ...foldStack(frames).map(({ text, location }) => ({
      ...(location
        ? link(text, 'debug-stackframe-dot', 'rankscope.openSource', location)
        : { label: text, icon: icon('library') }),
      tooltip: text,
    })),
    ...(cut ? [{ label: 'The outer callers are not known' }] : []),
  ];
  return { label, description: 'innermost first', icon: icon('call-incoming'), expanded: true, children };
}

/** The processes of the launches that the finding is about. */
function processesOf({ recording: { snapshot } }: Job, { worlds }: Finding): readonly Process[] {
  return worlds?.flatMap((world) => launchesOf(snapshot.processes).get(world) ?? []) ?? snapshot.processes;
}

function dataLinks(job: Job, finding: Finding): Row[] {
  if (finding.kind === 'deadlock' || finding.kind === 'stall')
    return [link('Show Waits', 'type-hierarchy', 'rankscope.showWaits', { job })];
  const data = dataLinkOf(finding, job.recording.snapshot.processes);
  if (!data) return [link('Show Job', 'server-process', 'rankscope.showJob', { job })];
  const target = { job, ...data.selection };
  return data.command === 'showReductions'
    ? [link('Show Reductions', 'symbol-operator', 'rankscope.showReductions', target)]
    : [link('Show Buffers', 'table', 'rankscope.showBuffers', target)];
}

function group(label: string, iconName: string, rows: readonly Row[]): Row[] {
  const children = (): Row[] => rows.map((row) => ({ ...row }));
  return rows.length > 0 ? [{ key: iconName, label, icon: icon(iconName), children }] : [];
}

function link(label: string, iconName: string, command: string, argument: unknown): Row {
  return {
    label,
    icon: icon(iconName),
    command: { title: label, command, arguments: [argument] },
  };
}

/** A row does not wrap, so it shows the start of a text and leads to the whole in the Job panel. */
function textRow(text: string, iconName: string, target: object): Row {
  return { ...link(text, iconName, 'rankscope.showJob', target), key: iconName, tooltip: text };
}

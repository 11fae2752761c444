import * as vscode from 'vscode';
import type { Finding } from '../../../core/finding';
import type { Process } from '../../../core/job';
import { describeFailure } from '../../../core/job-end';
import { launchesOf, nameLaunches } from '../../../core/launches';
import { nameRanks } from '../../../core/rank-set';
import type { SourceLocation } from '../../../core/source';
import { baseName, countOf } from '../../../core/wording';
import type { Job } from '../../../shell/job';
import type { Shell } from '../../../shell/shell';
import type { Verdict } from '../../../core/checks/verdict';

/** A tree row does not wrap, so a sentence is spread over rows that fit a side bar. */
const ROW_LENGTH = 34;
const FINDINGS_OPENED = 3;
const ICONS = {
  error: new vscode.ThemeIcon('error', new vscode.ThemeColor('problemsErrorIcon.foreground')),
  warning: new vscode.ThemeIcon('warning', new vscode.ThemeColor('problemsWarningIcon.foreground')),
  info: new vscode.ThemeIcon('info', new vscode.ThemeColor('problemsInfoIcon.foreground')),
};

export interface Row extends Partial<Pick<vscode.TreeItem, keyof vscode.TreeItem>> {
  readonly children?: readonly Row[];
  readonly finding?: Finding;
}

/** The active job's findings, then what was suppressed and what could not be checked. */
export class FindingsTree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('rankscope.findings', {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  private shown = '';

  constructor(private readonly shell: Shell) {
    const update = (): void => this.update();
    shell.own(this.changed, this.view, shell.onDidChangeJobs(update), shell.onDidRefresh(update));
    update();
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return Object.assign(new vscode.TreeItem(''), row);
  }

  getChildren(parent?: Row): Row[] {
    if (parent) return [...(parent.children ?? [])];
    const job = this.shell.activeJob;
    if (!job?.analysis) return [];
    const { findings, suppressed, suppressionsFile, unfinished } = job.analysis;
    const file = suppressionsFile
      ? [link('Edit Suppressions', 'edit', 'vscode.open', vscode.Uri.file(suppressionsFile))]
      : [];
    return [
      ...findings.map((finding, index) => ({
        ...findingRow(job, finding, index < FINDINGS_OPENED && finding.severity !== 'info'),
        contextValue: 'finding',
      })),
      ...group(
        `${suppressed.length} suppressed`,
        'eye-closed',
        suppressed.length > 0
          ? [...suppressed.map((finding) => findingRow(job, finding, false)), ...file]
          : [],
      ),
      ...group('Not everything was checked', 'question', noticesOf(job, job.analysis).flatMap(textRows)),
      ...(job.settled && unfinished.length > 0
        ? [link('Check Again', 'refresh', 'rankscope.findings.checkAgain', job)]
        : []),
    ];
  }

  private update(): void {
    const job = this.shell.activeJob;
    const message = messageFor(job);
    // A redraw closes the hover that the user may be reading.
    const state = JSON.stringify([job?.id, job?.analysis, job?.recording.snapshot.gaps, message]);
    if (state === this.shown) return;
    this.shown = state;
    const serious = job?.analysis?.findings.filter(({ severity }) => severity !== 'info').length ?? 0;
    this.view.description = job?.name;
    this.view.message = message;
    this.view.badge = { value: serious, tooltip: countOf(serious, 'finding') };
    this.changed.fire(undefined);
  }
}

function messageFor(job: Job | undefined): string | undefined {
  if (!job) return 'Run a job or open a recording to see its findings.';
  if (job.failure !== null) return `The recording can no longer be read: ${job.failure}`;
  if (!job.analysis) return 'Checking…';
  const { findings, unfinished } = job.analysis;
  if (job.settled && unfinished.length > 0)
    return `Findings may be missing: ${countOf(unfinished.length, 'check')} did not finish.`;
  if (findings.length > 0) return undefined;
  if (!job.settled) return 'No findings so far.';
  const failure = describeFailure(job.recording.snapshot);
  if (failure) return failure;
  return noticesOf(job, job.analysis).length > 0 ? 'No findings in what was checked.' : 'No findings.';
}

function noticesOf(job: Job, { unchecked, suppressionFaults }: Verdict): string[] {
  return [...suppressionFaults, ...job.recording.snapshot.gaps, ...unchecked];
}

function findingRow(job: Job, finding: Finding, opened: boolean): Row {
  const { kind, severity, message, locations, ranks, details = [] } = finding;
  const launches = finding.worlds && nameLaunches(processesOf(job, finding));
  const where = [
    ...locations.slice(0, 1).map(placeOf),
    ...(launches ? [launches] : []),
    ...(ranks.length > 0 ? [nameRanks(ranks)] : []),
  ].join(' · ');
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  return {
    label: kind,
    description: where,
    tooltip: message,
    accessibilityInformation: { label: `${severity} ${kind}, ${where}: ${message}` },
    iconPath: ICONS[severity],
    collapsibleState: opened ? Expanded : Collapsed,
    finding,
    children: [
      ...textRows(message),
      ...group(
        'Details',
        'list-flat',
        details.map((label) => ({ label })),
      ),
      ...locations.map((location, index) => ({
        ...link(placeOf(location), 'go-to-file', 'rankscope.openSource', location),
        description: index > 0 ? 'also involved' : '',
        tooltip: `${location.file}:${location.line}`,
      })),
      ...dataLinks(job, finding),
      link('Cause and Remedy', 'book', 'rankscope.findings.explain', kind),
    ],
  };
}

/** The processes of the launches that the finding is about. */
function processesOf({ recording: { snapshot } }: Job, { worlds }: Finding): readonly Process[] {
  return worlds?.flatMap((world) => launchesOf(snapshot.processes).get(world) ?? []) ?? snapshot.processes;
}

function dataLinks(job: Job, finding: Finding): Row[] {
  const {
    kind,
    siteKey,
    locations: [place],
  } = finding;
  const processes = processesOf(job, finding);
  const site = processes
    .flatMap(({ sites }) => sites)
    .find(({ site: { key, location }, bytesSent, bytesReceived }) => {
      const isThere = siteKey
        ? key === siteKey
        : place && location?.file === place.file && location.line === place.line;
      return isThere && bytesSent + bytesReceived > 0;
    })?.site;
  if (kind === 'deadlock') return [link('Show Waits', 'type-hierarchy', 'rankscope.showWaits', { job })];
  if (!site) return [link('Show Job', 'server-process', 'rankscope.showJob', { job })];
  const caller =
    finding.worlds && processes.find(({ sites }) => sites.some((totals) => totals.site.key === site.key));
  const target = { job, siteKey: site.key, ...(caller && { process: caller.id }) };
  return kind.startsWith('reduction-')
    ? [link('Show Reductions', 'symbol-operator', 'rankscope.showReductions', target)]
    : [link('Show Buffers', 'table', 'rankscope.showBuffers', target)];
}

function group(label: string, icon: string, children: readonly Row[]): Row[] {
  const collapsibleState = vscode.TreeItemCollapsibleState.Collapsed;
  return children.length > 0
    ? [{ label, iconPath: new vscode.ThemeIcon(icon), collapsibleState, children }]
    : [];
}

function link(label: string, icon: string, command: string, argument: unknown): Row {
  return {
    label,
    iconPath: new vscode.ThemeIcon(icon),
    command: { title: label, command, arguments: [argument] },
  };
}

function textRows(text: string): Row[] {
  const lines = text.match(new RegExp(`\\S.{0,${ROW_LENGTH - 1}}(?=\\s|$)|\\S+`, 'g')) ?? [];
  return lines.map((label) => ({ label, tooltip: text }));
}

function placeOf({ file, line }: SourceLocation): string {
  return `${baseName(file)}:${line}`;
}

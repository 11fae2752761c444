import * as vscode from 'vscode';
import { listPlatforms } from '../../../launch/opencl/platforms';
import type { Job } from '../../../shell/job';
import { selectedRow } from '../../../shell/selected-row';
import type { Shell } from '../../../shell/shell';
import { openClProcessesOf, type OpenClProcess } from '../processes';
import { storeOf } from './contents';
import { machineRows, type MachineState } from './machine-rows';
import { rankRow } from './object-rows';
import { inRankRanges } from './rank-ranges';
import { RedrawPace } from './redraw-pace';
import { icon, Row, type RowOptions } from './row';

/** The objects of the active job, rank by rank, and below them what this machine offers. */
export class ObjectTree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('rankscope.opencl', {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  private readonly clProcesses = new WeakMap<Job, readonly OpenClProcess[]>();
  private readonly pace = new RedrawPace();
  /** By the id of their parent, how the rows that VS Code has fetched look. */
  private readonly onScreen = new Map<string, string>();
  private drawn = '';
  private filterText = '';
  private withReleased = false;
  private machine: MachineState | undefined;
  private survey: AbortController | undefined;
  private following = false;
  private behind = false;

  constructor(private readonly shell: Shell) {
    const follow = (): void => void shell.attempt(() => this.follow());
    shell.own(
      this.changed,
      this.view,
      shell.refreshWhileVisible(this.view),
      shell.onDidRefresh(follow),
      shell.onDidChangeJobs(() => {
        this.redraw();
        follow();
      }),
      this.view.onDidChangeVisibility(follow),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.surveyAgain()),
      new vscode.Disposable(() => this.survey?.abort()),
    );
  }

  selection(): Promise<Row | undefined> {
    return selectedRow(this.view);
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  getChildren(parent?: Row): Row[] {
    this.pace.noteFetch();
    const rows = this.rowsUnder(parent);
    this.onScreen.set(parent?.id ?? '', lookOf(rows));
    return rows;
  }

  /** A row's buttons are dead while it is being redrawn, so it is left alone unless something shown differs. */
  private differs(parent?: Row): boolean {
    const shown = this.onScreen.get(parent?.id ?? '');
    if (shown === undefined) return !parent;
    const rows = this.rowsUnder(parent);
    return shown !== lookOf(rows) || rows.some((row) => this.differs(row));
  }

  private rowsUnder(parent?: Row): Row[] {
    if (parent) return parent.children();
    const job = this.shell.activeJob;
    const machine: RowOptions = {
      // Two keys, so that it starts out open only when it is all there is to see.
      key: job ? 'machine' : 'machine alone',
      label: 'This Machine',
      icon: icon('device-desktop'),
      expanded: !job,
      children: () => machineRows(this.machine ?? this.startSurvey()),
    };
    return [...(job ? this.rankRows(job) : []), machine].map((options) => new Row(options));
  }

  showReleased(shown: boolean): void {
    this.withReleased = shown;
    void vscode.commands.executeCommand('setContext', 'rankscope.opencl.releasedShown', shown);
    this.redraw();
  }

  surveyAgain(): void {
    this.survey?.abort();
    this.machine = undefined;
    this.redraw();
  }

  get filter(): string {
    return this.filterText;
  }

  set filter(text: string) {
    this.filterText = text.trim();
    void vscode.commands.executeCommand('setContext', 'rankscope.opencl.filtered', this.filterText !== '');
    this.redraw();
  }

  private rankRows(job: Job): RowOptions[] {
    const clProcesses = this.clProcesses.get(job) ?? [];
    const withPid = new Set(clProcesses.map(({ process }) => process.rank)).size < clProcesses.length;
    const { withReleased, filter } = this;
    const isWatched = (kernel: string): boolean => storeOf(job).isWatched(kernel);
    const rowOf = (clProcess: OpenClProcess): RowOptions =>
      rankRow({ job, clProcess, withReleased, filter, isWatched }, clProcess === clProcesses[0], withPid);
    return inRankRanges(clProcesses, rowOf).map((row) => ({ ...row, key: `job ${job.id} ${row.key}` }));
  }

  /** Says whether anything has changed since the last time. */
  private async catchUp(job: Job): Promise<boolean> {
    const clProcesses = await openClProcessesOf(job.recording);
    this.clProcesses.set(job, clProcesses);
    const before = this.drawn;
    // A process that used OpenCL before MPI_Init learns its rank later.
    this.drawn = `${job.id} ${clProcesses.map(({ process, registry }) => `${process.rank}:${registry.version}`).join()}`;
    return this.drawn !== before;
  }

  /** Brings the active job's objects up to date, for as long as there is news and the tree is on screen. */
  private async follow(): Promise<void> {
    this.behind = true;
    if (this.following) return;
    this.following = true;
    try {
      while (this.behind && this.view.visible) {
        this.behind = false;
        const job = this.shell.activeJob;
        if (job && (await this.catchUp(job)) && this.differs()) {
          this.redraw();
          await this.pace.untilDrawn();
        }
        this.view.message = this.message();
      }
    } finally {
      this.following = false;
    }
  }

  redraw(): void {
    this.view.description = this.shell.activeJob?.name;
    this.view.message = this.message();
    this.onScreen.clear();
    this.changed.fire(undefined);
  }

  private message(): string | undefined {
    const job = this.shell.activeJob;
    if (!job)
      return typeof this.machine === 'object' && 'failure' in this.machine ? this.machine.failure : undefined;
    if (job.failure !== null) return `The recording can no longer be read: ${job.failure}`;
    const clProcesses = this.clProcesses.get(job);
    if (!clProcesses) return 'Reading the recording…';
    if (clProcesses.length > 0) return this.filter ? `Objects that match "${this.filter}":` : undefined;
    return job.isRunning ? 'No OpenCL call so far.' : 'No OpenCL call was observed in this job.';
  }

  private startSurvey(): MachineState {
    if (!vscode.workspace.isTrusted) return { failure: 'Trust this workspace to load the OpenCL drivers.' };
    const { signal } = (this.survey = new AbortController());
    void listPlatforms({ signal })
      .catch((error: unknown) => ({ failure: signal.aborted ? '' : this.shell.explain(error) }))
      .then((state) => {
        if (signal.aborted) return;
        this.machine = state;
        this.redraw();
      });
    return (this.machine = 'loading');
  }
}

function lookOf(rows: readonly Row[]): string {
  return JSON.stringify(
    rows.map((row) => [
      row.id,
      row.label,
      row.description,
      row.tooltip,
      row.contextValue,
      row.collapsibleState,
    ]),
  );
}

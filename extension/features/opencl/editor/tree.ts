import * as vscode from 'vscode';
import { listPlatforms } from '../../../launch/opencl/platforms';
import type { Job } from '../../../shell/job';
import type { LastingWatches } from '../../../shell/lasting-watches';
import type { Shell } from '../../../shell/shell';
import { Tree } from '../../../shell/tree';
import { icon } from '../../../shell/tree-row';
import { openClProcessesOf, type OpenClProcess } from '../processes';
import { machineRows, type MachineState } from './machine-rows';
import { rankRow } from './object-rows';
import { inRankRanges } from './rank-ranges';
import { type Row, withMenus } from './row';

/** The objects of the active job, rank by rank, and below them what this machine offers. */
export class ObjectTree {
  private readonly tree: Tree;
  private readonly clProcesses = new WeakMap<Job, readonly OpenClProcess[]>();
  private filterText = '';
  private withReleased = false;
  private machine: MachineState | undefined;
  private survey: AbortController | undefined;

  constructor(
    private readonly shell: Shell,
    private readonly watches: LastingWatches,
  ) {
    this.tree = new Tree(shell, 'opencl', {
      roots: () => this.roots().map(withMenus),
      prepare: () => this.catchUp(),
      showCollapseAll: true,
    });
    shell.own(
      shell.onDidChangeJobs(() => this.showHeading()),
      watches.onDidChange(() => this.redraw()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.surveyAgain()),
      new vscode.Disposable(() => this.survey?.abort()),
    );
  }

  selection(): Promise<Row | undefined> {
    return this.tree.selection();
  }

  private roots(): Row[] {
    const job = this.shell.activeJob;
    const machine: Row = {
      label: 'This Machine',
      icon: icon('device-desktop'),
      expanded: !job,
      children: () => machineRows(this.machine ?? this.startSurvey()),
    };
    return [...(job ? this.rankRows(job) : []), machine];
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

  private rankRows(job: Job): Row[] {
    const clProcesses = this.clProcesses.get(job) ?? [];
    const withPid = new Set(clProcesses.map(({ process }) => process.rank)).size < clProcesses.length;
    const { withReleased, filter } = this;
    const isWatched = (kernel: string): boolean => this.watches.has(kernel);
    const rowOf = (clProcess: OpenClProcess): Row =>
      rankRow({ job, clProcess, withReleased, filter, isWatched }, clProcess === clProcesses[0], withPid);
    return inRankRanges(clProcesses, rowOf).map((row) => ({ ...row, key: `job ${job.id} ${row.key ?? ''}` }));
  }

  private async catchUp(): Promise<void> {
    const job = this.shell.activeJob;
    if (job) this.clProcesses.set(job, await openClProcessesOf(job.recording));
    this.showHeading();
  }

  redraw(): void {
    this.showHeading();
    this.tree.update();
  }

  private showHeading(): void {
    this.tree.showHeading(this.shell.activeJob?.name, this.message());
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

import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { listPlatforms } from '../../native/opencl-platforms';
import type { Job } from '../shell/job';
import type { Shell } from '../shell/shell';
import { JobObjects } from './job-objects';
import { machineRows, type MachineState } from './machine-rows';
import { rankRow } from './object-rows';
import { icon, Row, type RowOptions } from './row';

/** A redraw closes the hover that the user may be reading. */
const REDRAW_PAUSE_MS = 500;

/** The objects of the active job, rank by rank, and below them what this machine offers. */
export class ObjectTree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('rankscope.opencl', {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  private readonly objects = new WeakMap<Job, JobObjects>();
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

  get selection(): Row | undefined {
    return this.view.selection[0];
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  getChildren(parent?: Row): Row[] {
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

  private rankRows(job: Job): RowOptions[] {
    const owners = this.objectsOf(job).owners ?? [];
    const withPid = new Set(owners.map(({ process }) => process.rank)).size < owners.length;
    return owners.map(({ process, registry }, index) => {
      const row = rankRow(process, registry, {
        withReleased: this.withReleased,
        expanded: index === 0,
        withPid,
      });
      return { ...row, key: `job ${job.id} ${row.key}` };
    });
  }

  private objectsOf(job: Job): JobObjects {
    const objects = this.objects.get(job) ?? new JobObjects(job.recording);
    this.objects.set(job, objects);
    return objects;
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
        if (job && (await this.objectsOf(job).catchUp())) {
          this.redraw();
          await sleep(REDRAW_PAUSE_MS);
        }
        this.view.message = this.message();
      }
    } finally {
      this.following = false;
    }
  }

  private redraw(): void {
    this.view.description = this.shell.activeJob?.name;
    this.view.message = this.message();
    this.changed.fire(undefined);
  }

  private message(): string | undefined {
    const job = this.shell.activeJob;
    if (!job)
      return typeof this.machine === 'object' && 'failure' in this.machine ? this.machine.failure : undefined;
    if (job.failure !== null) return `The recording can no longer be read: ${job.failure}`;
    const { owners } = this.objectsOf(job);
    if (owners === null) return 'Reading the recording…';
    if (owners.length > 0) return undefined;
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

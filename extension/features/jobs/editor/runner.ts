import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { withoutLinks } from '../../../core/printable';
import { UserError } from '../../../core/user-error';
import { DetachedJob } from '../../../launch/detached/detached-job';
import { type Job as Run, startJob } from '../../../launch/job';
import { jobName } from '../../../launch/launch-line';
import { newRecordingPath } from '../../../launch/store';
import type { Job } from '../../../shell/job';
import type { Shell } from '../../../shell/shell';
import { keepWhereRanksAre } from '../../hangs';
import type { Entry, JobRequest, Library } from './library';
import { readSettings } from './settings';
import { Terminals } from './terminal';

/** Used until the terminal is on screen and reports its real size. */
const FIRST_SIZE = { columns: 120, rows: 30 };

export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new UserError(
    'RankScope starts no job in Restricted Mode.',
    'If you trust this folder, say so with "Workspaces: Manage Workspace Trust".',
  );
}

/** The one place where the editor starts jobs, and finds those that other windows have started. */
export class Runner {
  readonly terminals: Terminals;
  /** The recordings of the jobs that this window has started. */
  private readonly launched = new Set<string>();
  private readonly mutex = pLimit(1);

  constructor(
    private readonly shell: Shell,
    private readonly library: Library,
    private readonly present: (job: Job) => void,
  ) {
    this.terminals = new Terminals(shell, (run) => this.answerClosedTerminal(run));
  }

  /**
   * `debugAgain` restarts the job under the debugger, if that is how it was started. Only such a job ends with the
   * window, as its gdb does.
   */
  async start(request: JobRequest, debugAgain?: Entry['debugAgain']): Promise<Run> {
    requireTrust();
    const run = await this.launch(request, debugAgain !== undefined);
    this.follow(run, debugAgain ? { debugAgain } : { request });
    this.terminals.open(run).show(true);
    // A recording that cannot be shown is no reason to end the user's job.
    await this.shell.attempt(async () => this.present(await this.library.open(run.directory)));
    return run;
  }

  /** Lists the store anew, and connects to the jobs that run in it. Resolves to those, newest first. */
  findJobs(): Promise<Run[]> {
    return this.mutex(async () => {
      await this.library.load();
      const found: Run[] = [];
      for (const { directory, running, run: known } of this.library.entries) {
        const run = running && !known && !this.launched.has(directory) && (await DetachedJob.find(directory));
        if (!run) continue;
        this.follow(run, { request: run.request });
        found.push(run);
      }
      return found;
    });
  }

  /** For a new window: brings back the terminals of the jobs that still run, and shows the newest. */
  async resume(): Promise<void> {
    const found = await this.findJobs();
    const [terminal] = found.map((run) => this.terminals.open(run));
    if (!found[0] || this.shell.activeJob) return;
    terminal?.show(true);
    this.present(await this.library.open(found[0].directory));
  }

  /** These end with the window in any case; stopping them first lets their recordings say so. */
  async stopDebuggedJobs(): Promise<void> {
    await Promise.all(
      this.library.entries.flatMap(({ run, debugAgain }) => (debugAgain && run ? [run.stop()] : [])),
    );
  }

  private async launch(request: JobRequest, isDebugged: boolean): Promise<Run> {
    const settings = readSettings();
    const name = request.name ?? jobName(request.command);
    // First, so that the space is free for the new recording.
    const pruned = await this.shell.attempt(() => this.library.prune(settings.keepRecordings));
    if (pruned) this.shell.mention(`${pruned} "Save Recording" keeps one.`);
    const directory = newRecordingPath(this.library.root, name);
    this.launched.add(directory);
    const options = {
      ...request,
      name,
      capture: request.capture ?? settings.capture,
      replayUserOps: request.replayUserOps ?? settings.replayUserOps,
      checkKernels: request.checkKernels ?? settings.checkKernels,
      budgetMiB: settings.diskBudgetMiB ?? undefined,
      networkInterface: settings.networkInterface,
      directory,
    };
    if (!isDebugged) return DetachedJob.start({ options, size: FIRST_SIZE, request });
    const beforeStop = (since: number): Promise<void> => this.keepWhereRanksAre(directory, since);
    return startJob({ ...options, beforeStop, streams: { terminal: FIRST_SIZE } });
  }

  private follow(run: Run, again: Pick<Entry, 'request' | 'debugAgain'>): void {
    const { directory, description } = run;
    const entry = this.library.enter(directory, description);
    this.library.update(entry, { run, running: true, ...again });
    void run.ended.then((end) =>
      this.library.update(entry, { run: undefined, running: false, description: { ...description, end } }),
    );
  }

  /** A terminal that the window opened by itself may be closed as clutter, which must not cost the job. */
  private async answerClosedTerminal(run: Run): Promise<void> {
    const goesOn = withoutLinks(`${run.description.name} goes on without its terminal.`);
    if (this.launched.has(run.directory) || (await vscode.window.showInformationMessage(goesOn, 'Stop Job')))
      await run.stop();
  }

  private async keepWhereRanksAre(directory: string, since: number): Promise<void> {
    const recording = this.library.jobAt(directory)?.recording;
    await recording?.refresh();
    if (recording) await keepWhereRanksAre(recording, since);
  }
}

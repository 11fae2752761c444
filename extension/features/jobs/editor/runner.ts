import * as vscode from 'vscode';
import { UserError } from '../../../core/user-error';
import { type Job as Run, startJob } from '../../../launch/job';
import { jobName } from '../../../launch/launch-line';
import { newRecordingPath } from '../../../launch/store';
import type { Job } from '../../../shell/job';
import type { Shell } from '../../../shell/shell';
import { keepWhereRanksAre } from '../../hangs';
import type { Entry, JobRequest, Library } from './library';
import { readSettings } from './settings';
import { openTerminal } from './terminal';

/** Used until the terminal is on screen and reports its real size. */
const FIRST_SIZE = { columns: 120, rows: 30 };

export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new UserError(
    'RankScope starts no job in Restricted Mode.',
    'If you trust this folder, say so with "Workspaces: Manage Workspace Trust".',
  );
}

/** The one place where the editor starts jobs. */
export class Runner {
  constructor(
    private readonly shell: Shell,
    private readonly library: Library,
    private readonly present: (job: Job) => void,
  ) {}

  /** `debugAgain` restarts the job under the debugger, if that is how it was started. */
  async start(request: JobRequest, debugAgain?: Entry['debugAgain']): Promise<Run> {
    requireTrust();
    const settings = readSettings();
    const name = request.name ?? jobName(request.command);
    // First, so that the space is free for the new recording.
    const pruned = await this.shell.attempt(() => this.library.prune(settings.keepRecordings));
    if (pruned) this.shell.mention(`${pruned} "Save Recording" keeps one.`);
    const directory = newRecordingPath(this.library.root, name);
    const run = await startJob({
      ...request,
      name,
      capture: request.capture ?? settings.capture,
      replayUserOps: request.replayUserOps ?? settings.replayUserOps,
      checkKernels: request.checkKernels ?? settings.checkKernels,
      budgetMiB: settings.diskBudgetMiB ?? undefined,
      networkInterface: settings.networkInterface,
      directory,
      beforeStop: (since) => this.keepWhereRanksAre(directory, since),
      streams: { terminal: FIRST_SIZE },
    });
    const entry = this.library.enter(run.directory, run.description);
    const terminal = openTerminal(run);
    terminal.show(true);
    this.library.update(entry, { run, terminal, ...(debugAgain ? { debugAgain } : { request }) });
    void run.ended.then(() => this.library.update(entry, { run: undefined }));
    // A recording that cannot be shown is no reason to end the user's job.
    await this.shell.attempt(async () => this.present(await this.library.open(run.directory)));
    return run;
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.library.entries.flatMap(({ run }) => (run ? [run.stop()] : [])));
  }

  private async keepWhereRanksAre(directory: string, since: number): Promise<void> {
    const recording = this.library.jobAt(directory)?.recording;
    await recording?.refresh();
    if (recording) await keepWhereRanksAre(recording, since);
  }
}

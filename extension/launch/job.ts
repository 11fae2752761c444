import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { CaptureMode, JobDescription, JobEnd } from '../core/job';
import type { CodeRules } from '../core/source';
import { messageOf, UserError } from '../core/user-error';
import { countOf } from '../core/wording';
import { createBudget } from '../recording/budget';
import { reserveManifest, writeManifest } from '../recording/manifest';
import { OutputWriter, outputShareOf } from '../recording/output-files';
import { type EnvironmentChanges, type Place, userEnvironment } from './environment';
import { isFolder } from './files';
import { explainFailure, explainUnobserved } from './hints';
import { jobName, readLaunchLine } from './launch-line';
import { Hub } from './nodes/hub';
import { KillWatch } from './outside-kill';
import { replaceRecordingFolder } from './overwrite';
import { withProbes } from './probe-environment';
import { withRankMarks } from './rank-marks';
import {
  countProcesses,
  createRecordingFolder,
  explainFolderFailure,
  isDiskFull,
  livingProcesses,
  type RecordingFolder,
} from './recording-folder';
import { type Outcome, supervise, type Supervised } from './supervisor';
import { type JobTerminal, PseudoTerminal, type TerminalSize } from './terminal';

export const DEFAULT_BUDGET_MIB: Readonly<Record<CaptureMode, number>> = { sampled: 512, full: 0 };
/** The longest delay that a Node timer supports: 24 days. */
export const MAX_TIMEOUT_SECONDS = 24 * 24 * 3600;
export const MAX_BUDGET_MIB = 2 ** 30;
const BEFORE_STOP_MILLISECONDS = 2000;
export const EXIT_KILLED = 137;
const DISK_FULL = 'The disk that holds the recording is full. Free some space, or record to another disk.';

export interface JobOptions {
  readonly command: readonly string[];
  readonly cwd: string;
  /** Changes to this process's environment. */
  readonly env?: EnvironmentChanges;
  readonly capture: CaptureMode;
  /** Disk space for the whole recording; 0 for no limit. */
  readonly budgetMiB?: number;
  /** Lets the probe call the program's own reduction operators on copies of their inputs. */
  readonly replayUserOps?: boolean;
  /** Runs OpenCL kernels on Oclgrind, which checks their accesses. */
  readonly checkKernels?: boolean;
  /** Kept in the recording, for all who read it. */
  readonly code?: CodeRules;
  /** By name or address: where other nodes reach this one. */
  readonly networkInterface?: string;
  /** A new or empty folder for the recording. */
  readonly directory: string;
  /** The folder may hold a recording, which is replaced. */
  readonly overwrite?: boolean;
  readonly name?: string;
  readonly timeoutSeconds?: number;
  /**
   * Called once, to note where the ranks are, with the time of the stop or the signal in Unix milliseconds. The job
   * is stopped after two seconds at the latest.
   */
  readonly beforeStop?: (since: number) => Promise<unknown>;
  readonly streams: 'inherit' | { readonly terminal: TerminalSize };
}

export interface Job {
  readonly directory: string;
  readonly description: JobDescription;
  readonly terminal: JobTerminal | null;
  /** Resolves when the command has ended, its output is delivered and the end is recorded. Never rejects. */
  readonly ended: Promise<JobEnd>;
  /** What the user should be told once the job has ended. */
  readonly notices: readonly string[];
  /** Ends every process of the job. */
  stop(): Promise<JobEnd>;
}

/** A job that this process hosts, and that ends if this process does. */
export interface OwnJob extends Job {
  readonly terminal: PseudoTerminal | null;
  /** `signal` is the one from outside that asked for it. */
  stop(signal?: NodeJS.Signals): Promise<JobEnd>;
  /** Notes a key such as Ctrl+C, whose signal the terminal has already sent to the job. */
  noteKey(signal: NodeJS.Signals): void;
  /** Sends a signal to the command alone. */
  signal(name: NodeJS.Signals): void;
}

/** Runs a command under the probes. If it cannot start, this throws a `UserError` and leaves no recording. */
export async function startJob(options: JobOptions): Promise<OwnJob> {
  const {
    command,
    capture,
    streams,
    replayUserOps = false,
    checkKernels = false,
    budgetMiB = defaultBudgetMiB(options),
  } = options;
  const directory = path.resolve(options.directory);
  const cwd = path.resolve(options.cwd);
  await validate(options, budgetMiB);
  const place: Place = {
    cwd,
    environment: userEnvironment({ ...defaultsFor(streams, cwd), ...options.env }),
  };
  const budgetBytes = Math.ceil(budgetMiB * 2 ** 20);
  const description: JobDescription = {
    name: options.name ?? jobName(command),
    command,
    cwd,
    capture,
    code: options.code,
    hints: [],
    startedAt: new Date().toISOString(),
  };

  const unwritable = (error: unknown): never => {
    throw explainFolderFailure(directory, error);
  };
  const prepare = options.overwrite ? replaceRecordingFolder : createRecordingFolder;
  const folder = await prepare(directory).catch(unwritable);
  let terminal: PseudoTerminal | null = null;
  let hub: Hub | undefined;
  try {
    hub = await Hub.open(directory, place.environment, options.networkInterface);
    await writeManifest(directory, description).catch(unwritable);
    const outputShare = streams === 'inherit' ? 0 : outputShareOf(budgetBytes);
    await createBudget(directory, budgetBytes, outputShare).catch(unwritable);
    // Without the reserved space the job's end is still written, unless the disk is full by then.
    await reserveManifest(directory, description).catch(() => undefined);
    const settings = {
      directory,
      capture,
      budgetBytes,
      replayUserOps,
      checkKernels,
      link: await hub.start(),
    };
    const environment = await withProbes(place.environment, settings);
    let marked: string[] | undefined;
    if (streams === 'inherit') {
      openOwnStreams();
    } else {
      marked = await withRankMarks(command, place);
      const log = await OutputWriter.create(directory, outputShare).catch(unwritable);
      terminal = new PseudoTerminal(streams.terminal, log, marked !== undefined);
    }
    const processes = await supervise(
      marked ?? command,
      { cwd, environment },
      folder.lock.fd,
      terminal?.ends.job,
    );
    return new RunningJob(directory, description, terminal, { folder, hub, processes, options, place });
  } catch (error) {
    terminal?.close();
    await hub?.close();
    await folder.discard();
    throw error;
  }
}

class RunningJob implements OwnJob {
  readonly ended: Promise<JobEnd>;
  readonly notices: string[] = [];
  private reason: JobEnd['reason'] | undefined;
  private stoppedAt: string | undefined;
  private lastLook: Promise<unknown> | undefined;
  private readonly kills = new KillWatch();

  constructor(
    readonly directory: string,
    readonly description: JobDescription,
    readonly terminal: PseudoTerminal | null,
    private readonly parts: {
      folder: RecordingFolder;
      hub: Hub;
      processes: Supervised;
      options: JobOptions;
      place: Place;
    },
  ) {
    if (terminal) terminal.onKey = (signal) => this.noteKey(signal);
    this.ended = this.awaitEnd();
  }

  stop(signal?: NodeJS.Signals): Promise<JobEnd> {
    if (signal && !this.reason) this.kills.noteSignal(signal);
    this.reason ??= 'stopped';
    this.stoppedAt ??= new Date().toISOString();
    const { processes } = this.parts;
    // A second request does not wait. After a SIGTERM to every process, a late first one would pass for a second,
    // and cut the job's grace period short.
    if (this.lastLook ?? processes.wasKilled()) processes.stop();
    else void this.look().then(() => processes.wasKilled() || processes.stop());
    return this.ended;
  }

  signal(name: NodeJS.Signals): void {
    this.parts.processes.signal(name);
  }

  noteKey(signal: NodeJS.Signals): void {
    if (!this.reason) this.kills.noteKey(signal);
  }

  private timeOut(): void {
    this.reason ??= 'timeout';
    void this.stop();
  }

  private look(): Promise<unknown> {
    const { cause } = this.kills;
    return (this.lastLook ??= Promise.race([
      this.parts.options.beforeStop?.(cause ? Date.parse(cause.at) : Date.now()).catch(() => undefined),
      delay(BEFORE_STOP_MILLISECONDS, undefined, { ref: false }),
    ]));
  }

  /** Explains a job that failed or was not observed. It runs only after the end, so a healthy job pays nothing. */
  private async diagnose(end: JobEnd): Promise<string[]> {
    const { options, place } = this.parts;
    if (end.diskFull) return [DISK_FULL];
    if ((await countProcesses(this.directory)) === 0) return explainUnobserved(options.command, place, end);
    if (end.reason === 'exited' && end.exitCode !== 0 && !end.killed) {
      this.notices.push(...(await explainFailure(options.command, place, end, this.directory)));
    }
    return [];
  }

  private async describeEnd(outcome: Outcome | null): Promise<JobEnd> {
    if (outcome?.killed) this.kills.noteSignalNumber(outcome.killed.signal, outcome.killed.time);
    if (outcome) this.kills.noteExitCode(outcome.exitCode);
    const killed = this.kills.cause;
    return {
      reason: this.reason ?? (outcome ? 'exited' : 'stopped'),
      exitCode: outcome?.exitCode ?? EXIT_KILLED,
      endedAt: new Date().toISOString(),
      ...(this.stoppedAt && { stoppedAt: this.stoppedAt }),
      ...(killed && { killed }),
      ...(outcome?.orphans.length && { orphans: outcome.orphans }),
      // After `endedAt`, so that a process is either listed or has started later.
      ...(outcome?.leftRunning && { outlivedBy: await livingProcesses(this.directory).catch(() => []) }),
      ...((await isDiskFull(this.directory).catch(() => false)) && { diskFull: true }),
    };
  }

  private async awaitEnd(): Promise<JobEnd> {
    const { folder, hub, processes, options } = this.parts;
    const timer = options.timeoutSeconds && setTimeout(() => this.timeOut(), options.timeoutSeconds * 1000);
    const committed = folder.commit?.().catch((error: unknown) => {
      this.notices.push(`Not all of the earlier recording was removed (${messageOf(error)}).`);
    });
    const outcome = await processes.ended;
    clearTimeout(timer);
    const ending = await this.describeEnd(outcome);
    if (this.stoppedAt ?? ending.killed) await this.look();
    if (!outcome) {
      this.notices.push(
        "The job's supervisor was killed and the command told to end. Check for ranks that are left.",
      );
    } else if (outcome.leftRunning > 0) {
      this.notices.push(
        `The command has ended and left ${countOf(outcome.leftRunning, 'process', 'processes')} running, which ` +
          'RankScope no longer follows. If that is part of the job, end the script with "wait".',
      );
    }
    if (outcome?.leftRunning) this.terminal?.leaveOpen();
    else this.terminal?.close();
    const end = { ...ending, ...(this.terminal && { outputBytes: this.terminal.outputBytes }) };
    this.notices.push(...(await hub.close()));
    const hints = await this.diagnose(end).catch(() => []);
    // The lock is released after this write, so no reader sees a job that is neither running nor ended.
    await writeManifest(this.directory, { ...this.description, hints, end }).catch((error: unknown) => {
      this.notices.push(`The job's end could not be recorded (${messageOf(error)}).`);
    });
    await committed;
    await folder.lock.close().catch(() => undefined);
    return end;
  }
}

/** A large launch gets 1 MiB a rank, or some of its ranks would go unrecorded. */
function defaultBudgetMiB({ capture, command, env }: JobOptions): number {
  const usual = DEFAULT_BUDGET_MIB[capture];
  const ranks = readLaunchLine(command).ranks ?? Number(userEnvironment({ ...env }).SLURM_NTASKS);
  return usual > 0 && ranks > usual ? Math.min(ranks, MAX_BUDGET_MIB) : usual;
}

async function validate({ command, cwd, timeoutSeconds = 0 }: JobOptions, budgetMiB: number): Promise<void> {
  if (!command[0]) throw new UserError('The command is empty.', 'Name a program to run.');
  if (!(await isFolder(cwd))) {
    throw new UserError(`The working folder ${cwd} does not exist.`, 'Create it, or choose another.');
  }
  if (!(timeoutSeconds >= 0 && timeoutSeconds <= MAX_TIMEOUT_SECONDS)) {
    throw new UserError(`The time limit is ${timeoutSeconds} s.`, 'Give one of at most 24 days.');
  }
  if (!(budgetMiB >= 0 && budgetMiB <= MAX_BUDGET_MIB)) {
    throw new UserError(`The disk budget is ${budgetMiB} MiB.`, 'Give a size in MiB, or 0 for no limit.');
  }
}

/** The variables that a shell in a terminal would have set. */
function defaultsFor(streams: JobOptions['streams'], cwd: string): EnvironmentChanges {
  return streams === 'inherit' ? {} : { TERM: 'xterm-256color', PWD: cwd };
}

/**
 * On first use Node makes a standard stream non-blocking, which affects the job too. Using the streams now
 * lets the supervisor make them blocking again for good.
 */
function openOwnStreams(): void {
  for (const stream of [process.stdout, process.stderr]) stream.write('');
}

import { type Command, InvalidArgumentError, Option } from 'commander';
import { constants } from 'node:os';
import { type CodeFlags, codeRulesOf, libraryCodeOption, ownCodeOption } from '../../../cli/code-options';
import { quietenEngine } from '../../../cli/engine';
import { say } from '../../../cli/output';
import type { FeatureChecks } from '../../../core/checks/check';
import type { CaptureMode, JobEnd } from '../../../core/job';
import { messageOf, UserError } from '../../../core/user-error';
import { launchBinding } from '../../../launch/binding';
import { DEFAULT_BUDGET_MIB, MAX_BUDGET_MIB, MAX_TIMEOUT_SECONDS, startJob } from '../../../launch/job';
import { jobName } from '../../../launch/launch-line';
import { CannotRunError } from '../../../launch/programs';
import {
  DEFAULT_KEEP,
  defaultRecordingRoot,
  describePruning,
  newRecordingPath,
  pruneRecordings,
} from '../../../launch/store';
import { DeadlockResponse } from './deadlocks';
import { applyFailOn, EXIT_UNDECIDED, type FailOn, failOnOption } from './fail-on';
import { printFinalChecks } from './final-checks';
import { LiveReader } from './live-reader';
import { relaySignals } from './signals';
import { refuseAsRank } from './wrong-way-round';

const EXIT_DEADLOCK = 123;
const EXIT_TIMEOUT = 124;

interface RunFlags extends CodeFlags {
  readonly out?: string;
  readonly overwrite?: true;
  readonly failOn?: FailOn;
  readonly capture: CaptureMode;
  readonly timeout?: number;
  readonly onDeadlock: 'stop' | 'wait';
  readonly budget?: number;
  readonly keep: number;
  readonly interface?: string;
  readonly replayUserOps?: true;
  readonly checkKernels?: true;
}

export function registerRun(program: Command, checks: readonly FeatureChecks[]): void {
  program
    .command('run')
    .description('Run a command and record its MPI and OpenCL calls.')
    .usage('[options] -- COMMAND...')
    .argument('<command...>', 'your own line, such as: mpirun -n 4 ./solver in.txt')
    .option(
      '--out <dir>',
      'a new or empty folder for the recording (default: one in ~/.local/state/rankscope)',
    )
    .option('--overwrite', 'replace the recording that --out names; a folder with any other file is refused')
    .addOption(failOnOption())
    .addOption(
      new Option('--capture <mode>', 'sampled thins busy call sites; full keeps everything and slows the job')
        .choices(['sampled', 'full'])
        .default('sampled'),
    )
    .option(
      '--timeout <seconds>',
      'report where each rank is after this long, stop the job and exit 124',
      numberWhere(
        (seconds) => seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS,
        'seconds, above 0 and up to 24 days',
      ),
    )
    .addOption(
      new Option(
        '--on-deadlock <action>',
        'on a certain deadlock, stop the launch that is stuck and exit 123, or report it and wait',
      )
        .choices(['stop', 'wait'])
        .default('stop'),
    )
    .option(
      '--budget <MiB>',
      `disk space for the recording, 0 for no limit (default: ${DEFAULT_BUDGET_MIB.sampled}, or 1 a rank if that is more; 0 if full)`,
      numberWhere((size) => size <= MAX_BUDGET_MIB, 'MiB, or 0 for no limit'),
    )
    .option(
      '--keep <count>',
      'without --out, how many earlier recordings to keep',
      numberWhere(Number.isInteger, 'recordings'),
      DEFAULT_KEEP,
    )
    .option('--replay-user-ops', 'replay user-defined reduction operators on copies, for an expected value')
    .option(
      '--check-kernels',
      'run OpenCL kernels on Oclgrind, slowly, to find accesses outside their buffers',
    )
    .option(
      '--interface <name>',
      'the network interface, or its address, at which other nodes reach this one',
    )
    .addOption(ownCodeOption())
    .addOption(libraryCodeOption())
    .passThroughOptions()
    .action(async (command: string[], flags: RunFlags) => {
      process.exitCode = await run(command, flags, checks).catch((error: unknown) => {
        if (!(error instanceof CannotRunError)) throw error;
        say(error.message);
        return error.exitCode;
      });
    });
}

function numberWhere(accepts: (value: number) => boolean, unit: string): (text: string) => number {
  return (text) => {
    if (/^\d*\.?\d+$/.test(text) && accepts(Number(text))) return Number(text);
    throw new InvalidArgumentError(`Give a number of ${unit}.`);
  };
}

async function run(
  command: readonly string[],
  flags: RunFlags,
  checks: readonly FeatureChecks[],
): Promise<number> {
  // A closed standard error, as under "2>&1 | head", must not end this process and with it the job.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const refusal = await refuseAsRank(command);
  if (refusal !== undefined) return refusal;
  if (flags.overwrite && flags.out === undefined) {
    throw new UserError('"--overwrite" needs a folder.', 'Name it with "--out DIR".');
  }
  const directory = flags.out ?? newRecordingPath(defaultRecordingRoot(), jobName(command));
  if (flags.out === undefined) await prune(flags.keep);
  const binding = launchBinding();
  binding.waitForJobOnCrash(flags.timeout ?? 0, flags.failOn ? EXIT_UNDECIDED : 0);
  const starting = startJob({
    command,
    cwd: process.cwd(),
    capture: flags.capture,
    budgetMiB: flags.budget,
    replayUserOps: flags.replayUserOps,
    checkKernels: flags.checkKernels,
    code: codeRulesOf(flags),
    networkInterface: flags.interface,
    directory,
    overwrite: flags.overwrite,
    timeoutSeconds: flags.timeout,
    beforeStop: (since) => reader.keepWhereRanksAre(since),
    streams: 'inherit',
  });
  const restoreSignals = relaySignals(starting, binding);
  const job = await starting;
  quietenEngine();
  const deadlocks = new DeadlockResponse(job, flags.onDeadlock, () => reader.current());
  const reader: LiveReader = new LiveReader(job, checks, (deadlock, recording) =>
    deadlocks.respond(deadlock, recording),
  );
  // By default a stray error in the reader would end this process, and with it the job.
  process.on('uncaughtException', (error) => say(`Internal error; the job goes on: ${messageOf(error)}`));
  const end = await job.ended;
  const lastPlaces = end.reason === 'timeout' || end.killed ? await reader.whereRanksWere() : [];
  const stoppedBy = restoreSignals();
  if (end.reason === 'timeout') say([`The time limit of ${flags.timeout ?? 0} s ran out.`, ...lastPlaces]);
  else if (lastPlaces.length > 0) say([`When ${end.killed?.signal} came:`, ...lastPlaces]);
  job.notices.forEach(say);
  const exitCode = exitCodeOf(end, deadlocks.hasStopped, stoppedBy);
  binding.setExitCodeOnCrash(exitCode);
  const secondsLeft = stoppedBy ? 0 : (flags.timeout ?? Infinity) - process.uptime();
  const { checked, interrupted } = await printFinalChecks(reader, job.directory, secondsLeft);
  let finalCode = exitCode;
  if (flags.failOn && exitCode === 0) {
    finalCode = checked ? applyFailOn(flags.failOn, checked.job, checked.verdict) : EXIT_UNDECIDED;
  }
  if (interrupted) process.exit(finalCode);
  return finalCode;
}

function exitCodeOf(end: JobEnd, deadlocked: boolean, stoppedBy?: NodeJS.Signals): number {
  if (end.reason === 'timeout') return EXIT_TIMEOUT;
  if (deadlocked) return EXIT_DEADLOCK;
  return end.reason === 'stopped' && stoppedBy ? 128 + constants.signals[stoppedBy] : end.exitCode;
}

async function prune(keep: number): Promise<void> {
  try {
    const pruned = await describePruning(await pruneRecordings(defaultRecordingRoot(), keep));
    if (pruned) say(`${pruned} "--keep" sets how many stay.`);
  } catch (error) {
    say(`Not all old recordings were removed: ${messageOf(error)}`);
  }
}

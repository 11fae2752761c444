import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import type { JobEnd } from '../core/job';
import { loaderProblem } from '../core/opencl-machine';
import { messageOf } from '../core/user-error';
import { openRecording } from '../recording/recording';
import type { Place } from './environment';
import { isFile } from './files';
import { type LaunchLine, readLaunchLine, scriptOf } from './launch-line';
import { familyOfLauncher } from './launchers';
import { CHOOSE_INTERFACE } from './nodes/interface';
import { listPlatforms } from './opencl/platforms';
import { classifyProgram, type ProgramKind, staticMpiOf } from './program-kind';
import { cannotRun, findProgram } from './programs';

const EXIT_CANNOT_RUN = 126;
const EXIT_NOT_FOUND = 127;
/** Commands and options that change where programs and libraries are looked up. */
const CHANGES_LOOKUP = /(^|[\s;&(])(cd|pushd|source|\.|module|conda|spack|--?wd(ir)?|--chdir)[\s=]|PATH\b/;
const OPENCL_TIME_LIMIT_SECONDS = 10;

/** What can be learned about a command without running it. */
interface Launch {
  readonly place: Place;
  readonly line: LaunchLine;
  /** The command, and the scripts that it runs. */
  readonly text: string;
  /** The program that the line names, if it exists. */
  readonly program: (ProgramKind & { readonly file: string }) | undefined;
  /** Whether the command looks files up as RankScope does, so that a file not found here is missing for it too. */
  readonly sameLookup: boolean;
  /** The exit code of a command that ended by itself; else 0. */
  readonly failure: number;
}

type Explanation = (launch: Launch) => Promise<string | undefined> | string | undefined;

/** Why nothing of a job was observed, as a cause and its remedy; nothing if that cannot be told. */
export async function explainUnobserved(
  command: readonly string[],
  place: Place,
  end: JobEnd,
): Promise<string[]> {
  const launch = await examine(command, place, end);
  for (const explain of EXPLANATIONS) {
    const hint = await explain(launch);
    if (hint) return [hint];
  }
  if (end.reason === 'exited' && !end.killed) return [];
  return ['The job was stopped before its first call. If it starts slowly, let it run longer.'];
}

/** Why a job that was observed may have failed, where the machine is the cause. */
export async function explainFailure(
  command: readonly string[],
  place: Place,
  end: JobEnd,
  directory: string,
): Promise<string[]> {
  const hint = await openClUnusable(await examine(command, place, end));
  return hint && !(await foundPlatform(directory)) ? [hint] : [];
}

/** A job may load a driver that Node cannot, such as one that needs a newer C++ library than Node has loaded. */
function foundPlatform(directory: string): Promise<boolean> {
  return openRecording(directory).then(
    ({ snapshot }) => snapshot.processes.some(({ metadata }) => metadata.about('opencl.created').length > 0),
    () => false,
  );
}

async function examine(command: readonly string[], place: Place, end: JobEnd): Promise<Launch> {
  let line = readLaunchLine(command);
  let program = await programOf(line, place);
  let text = command.join(' ');
  if (program?.format === 'script') {
    text += `\n${program.text ?? ''}`;
    const inner = readLaunchLine(['sh', '-c', program.text ?? '']);
    if (inner.launcher) [line, program] = [inner, await programOf(inner, place)];
  }
  return {
    place,
    line,
    text,
    program,
    sameLookup: !CHANGES_LOOKUP.test(text),
    failure: end.reason === 'exited' && !end.killed ? end.exitCode : 0,
  };
}

async function programOf({ program, launcher }: LaunchLine, place: Place): Promise<Launch['program']> {
  const script = scriptOf(program);
  const [word = ''] = program;
  // Open MPI also looks in the working folder.
  const file = script
    ? path.resolve(place.cwd, script)
    : ((await findProgram(word, place)) ?? (launcher && (await findProgram(`./${word}`, place))));
  return file && (await isFile(file)) ? { file, ...(await classifyProgram(file, place)) } : undefined;
}

async function isOpenMpi({ line, place }: Launch): Promise<boolean> {
  const launcher = line.launcher && (await findProgram(line.launcher, place));
  return Boolean(launcher && (await familyOfLauncher(launcher)) === 'openmpi');
}

const missingLauncher: Explanation = async ({ line: { launcher }, place, sameLookup, failure }) =>
  failure === EXIT_NOT_FOUND &&
  sameLookup &&
  launcher &&
  !launcher.includes('$') &&
  !(await findProgram(launcher, place))
    ? (await cannotRun(launcher, 'ENOENT', place)).message
    : undefined;

const openMpiAsRoot: Explanation = async (launch) => {
  const allowed =
    /allow[-_]run[-_]as[-_]root/i.test(launch.text) ||
    launch.place.environment.OMPI_ALLOW_RUN_AS_ROOT_CONFIRM;
  if (!launch.failure || process.getuid?.() !== 0 || allowed || !(await isOpenMpi(launch))) return undefined;
  return 'Open MPI refuses to run as root. Run as another user, or give mpirun --allow-run-as-root.';
};

const missingProgram: Explanation = async ({ line, program, place, sameLookup, failure }) => {
  const script = scriptOf(line.program);
  const word = script === undefined ? line.program[0] : path.resolve(place.cwd, script);
  // Launchers and interpreters have exit codes of their own; in a shell the word may be a built-in.
  const fits =
    line.launcher !== undefined || script !== undefined
      ? failure !== 0
      : [EXIT_CANNOT_RUN, EXIT_NOT_FOUND].includes(failure);
  // An option that was misread leaves a number or a variable where the program should be.
  if (!fits || !sameLookup || program || !word || /^\d|[$`*~]/.test(word)) return undefined;
  return (await cannotRun(word, 'ENOENT', place)).message;
};

const missingLibraries: Explanation = ({ program, sameLookup, failure }) =>
  failure && sameLookup && program?.missingLibraries?.length
    ? `${program.file} needs ${program.missingLibraries.join(', ')}, which the loader does not find. ` +
      'Load the modules that it was built with, or set LD_LIBRARY_PATH.'
    : undefined;

const tooFewSlots: Explanation = async (launch) => {
  const { ranks = 0 } = launch.line;
  const settings = `${launch.text} ${Object.entries(launch.place.environment).join(' ')}`;
  if (!launch.failure || /(?<!no)oversubscribe/i.test(settings)) return undefined;
  if (!(await isOpenMpi(launch)) || usesOtherHosts(launch) || ranks <= (await coreCount())) return undefined;
  return (
    `Open MPI starts one rank a core, and this machine has too few for ${ranks}. ` +
    'Give mpirun --oversubscribe, or ask for fewer ranks.'
  );
};

const staticMpi: Explanation = async ({ program }) =>
  program?.format === 'binary' && !program.mpi && (await staticMpiOf(program.file))
    ? `${program.file} has MPI linked statically, where no probe can reach it. ` +
      'Link it against the shared MPI library, as plain mpicc does.'
    : undefined;

const probeReplaced: Explanation = ({ text }) =>
  /\bLD_PRELOAD[= ](?!\S*\$\{?LD_PRELOAD)/.test(text)
    ? "The command sets LD_PRELOAD itself, which takes RankScope's probe out. Set it in the job's environment " +
      'instead (before "rankscope run", or under "env"), where RankScope adds to it, or keep $LD_PRELOAD in the new value.'
    : undefined;

const environmentCleared: Explanation = ({ text }) => {
  const clearing =
    /\b(env -i|env -u LD_PRELOAD|unset LD_PRELOAD|sudo|docker|podman|singularity|apptainer|g?envnone|export=NONE)\b/.exec(
      text,
    )?.[1];
  return clearing
    ? `"${clearing}" keeps the probe's variables from the program. Leave it out, or run RankScope inside it.`
    : undefined;
};

const otherHosts: Explanation = (launch) =>
  !launch.failure && usesOtherHosts(launch)
    ? `The ranks may have run on other machines. These need RankScope at the same path, and a way to this one. ${CHOOSE_INTERFACE}`
    : undefined;

async function openClUnusable({ program, place }: Launch): Promise<string | undefined> {
  if (!program?.opencl) return undefined;
  const survey = listPlatforms({ env: place.environment, timeLimitSeconds: OPENCL_TIME_LIMIT_SECONDS });
  return survey.then((machine) => loaderProblem(machine) ?? undefined, messageOf);
}

const failedEarly: Explanation = ({ failure }) =>
  failure
    ? `The command failed with exit code ${failure} before its first call. Its own output should say why.`
    : undefined;

const usesNeither: Explanation = ({ program }) =>
  program?.format === 'binary' && !program.mpi && !program.opencl
    ? `${program.file} is linked against neither MPI nor OpenCL. Check that it is the program you meant, ` +
      'and that it was built with them.'
    : undefined;

/**
 * The first that applies is used, so reasons why a job did not start come before reasons why it was not
 * observed.
 */
const EXPLANATIONS: readonly Explanation[] = [
  missingLauncher,
  openMpiAsRoot,
  missingProgram,
  tooFewSlots,
  missingLibraries,
  staticMpi,
  probeReplaced,
  environmentCleared,
  openClUnusable,
  otherHosts,
  failedEarly,
  usesNeither,
];

function usesOtherHosts({ line: { launcher = '', launcherOptions } }: Launch): boolean {
  return (
    launcher.endsWith('srun') ||
    launcherOptions.some((word) => /^--?(H|f|hosts?|hostfile|machinefile)\b/.test(word))
  );
}

async function coreCount(): Promise<number> {
  const processors = await readFile('/proc/cpuinfo', 'utf8');
  const cores = new Set(
    processors.split('\n\n').flatMap((entry) => entry.match(/^(physical|core) id.*/gm)?.join() ?? []),
  );
  return Math.min(cores.size || Infinity, availableParallelism());
}

import path from 'node:path';
import { UserError } from '../core/user-error';
import { type EnvironmentChanges, type Place, userEnvironment } from './environment';
import { findAsync, isExecutable, isFile } from './files';
import { MAX_RANKS } from './launch-configuration';
import { readLaunchLine } from './launch-line';
import { familyOfLauncher, LAUNCHER_PACKAGES, launcherFor, MPI_NAMES } from './launchers';
import type { MpiLibrary } from './mpi-library';
import {
  bindingsIn,
  classifyProgram,
  mpiOfPython,
  type ProgramKind,
  scriptSearch,
  staticMpiOf,
} from './program-kind';
import { cannotRun, findProgram } from './programs';
import { type ChosenPython, interpretersFor } from './python/interpreters';
import { simpleCommands } from './shell-line';
import { outputOf } from './tool';

const ANY_MPI: MpiLibrary = { family: undefined, file: undefined };

export interface ProgramLaunch {
  readonly program: string;
  readonly args?: readonly string[];
  readonly ranks?: number;
  /** By default, the launcher of the MPI that the program uses. */
  readonly launcher?: string;
  readonly launcherArgs?: readonly string[];
}

/** The command that runs a program on some ranks. */
export async function composeCommand(
  launch: ProgramLaunch,
  {
    cwd,
    env,
    chosenPython,
  }: { readonly cwd: string; readonly env?: EnvironmentChanges; readonly chosenPython?: ChosenPython },
): Promise<string[]> {
  const { ranks, args = [], launcherArgs = [] } = launch;
  if (ranks !== undefined && !(Number.isInteger(ranks) && ranks >= 1 && ranks <= MAX_RANKS)) {
    throw new UserError(`The number of ranks is ${ranks}.`, `Give a whole number from 1 to ${MAX_RANKS}.`);
  }
  const place: Place = { cwd, environment: userEnvironment(env) };
  const file = await locate(launch.program, place);
  const kind = await classifyProgram(file, place, scriptSearch(place, chosenPython));
  const program = await invocationOf(file, kind, place);
  const wantsLauncher = Boolean(launch.launcher) || launcherArgs.length > 0 || (ranks ?? 1) > 1;
  if (!wantsLauncher && !kind.mpi) return [...program, ...args];
  if (kind.format === 'script' && readLaunchLine(['sh', '-c', kind.text ?? '']).launcher) {
    throw new UserError(`${file} starts its own launcher.`, 'Run it with no rank count and no launcher.');
  }

  const launcher = launch.launcher
    ? await locateLauncher(launch.launcher, place)
    : await ownLauncher(file, await mpiOf(program, kind, place), place);
  const count = ranks ?? (launcherArgs.length > 0 ? undefined : 1);
  return [
    (await findProgram(path.basename(launcher), place)) === launcher ? path.basename(launcher) : launcher,
    ...((await familyOfLauncher(launcher)) === 'openmpi' ? openMpiPermissions(launcherArgs) : []),
    ...launcherArgs,
    ...(count === undefined ? [] : ['-n', `${count}`]),
    ...program,
    ...args,
  ];
}

/** By default Open MPI refuses to oversubscribe or to run as root, but the user has asked for this launch. */
function openMpiPermissions(given: readonly string[]): string[] {
  const wanted = ['oversubscribe', ...(process.getuid?.() === 0 ? ['allow-run-as-root'] : [])];
  return wanted
    .filter((option) => !given.some((word) => word.toLowerCase().includes(option)))
    .map((option) => `--${option}`);
}

async function locate(program: string, place: Place): Promise<string> {
  const local = path.resolve(place.cwd, program);
  const file = (await isFile(local)) ? local : await findProgram(program, place);
  if (!file) throw await cannotRun(program, 'ENOENT', place);
  return file;
}

async function locateLauncher(launcher: string, place: Place): Promise<string> {
  const file = await findProgram(launcher, place);
  if (!file) throw await cannotRun(launcher, 'ENOENT', place);
  return file;
}

async function invocationOf(file: string, kind: ProgramKind, place: Place): Promise<string[]> {
  if (kind.format === 'python') return [await pythonFor(kind, place), file];
  if (await isExecutable(file)) return [file];
  if (kind.format === 'script' && file.endsWith('.sh')) return ['bash', file];
  throw await cannotRun(file, 'EACCES', place);
}

/** The first interpreter that has the script's mpi4py or pyopencl. The one in its first line is taken on trust. */
async function pythonFor({ text = '', interpreter: likely }: ProgramKind, place: Place): Promise<string> {
  const { name, named, candidates } = await interpretersFor(text, place, likely);
  const modules = bindingsIn(text);
  const check = 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))';
  const interpreter = await findAsync(
    candidates,
    async (file) => file === named || (await outputOf(file, ['-c', check, ...modules], place)) !== undefined,
  );
  if (interpreter) return interpreter;
  throw new UserError(
    `No ${name}${modules.length > 0 ? ` with ${modules.join(' and ')}` : ''} was found on PATH.`,
    `Install it (Debian and Ubuntu: ${['python3', ...modules.map((module) => `python3-${module}`)].join(' ')}), or give the whole command.`,
  );
}

async function mpiOf([first = '']: readonly string[], kind: ProgramKind, place: Place): Promise<MpiLibrary> {
  if (kind.format === 'python') return (await mpiOfPython(first, place)) ?? kind.mpiLibrary ?? ANY_MPI;
  if (kind.format === 'binary') return kind.mpiLibrary ?? { ...ANY_MPI, family: await staticMpiOf(first) };
  return (await mpiOfWrapped(kind.text ?? '', place)) ?? ANY_MPI;
}

/** The MPI of the first program that a wrapper script runs by a literal name. */
async function mpiOfWrapped(script: string, place: Place): Promise<MpiLibrary | undefined> {
  for (const name of new Set(simpleCommands(script).map((words) => readLaunchLine(words).program[0]))) {
    const file = name && (await findProgram(name, place));
    const library = file && (await classifyProgram(file, place)).mpiLibrary;
    if (library) return library;
  }
  return undefined;
}

async function ownLauncher(program: string, library: MpiLibrary, place: Place): Promise<string> {
  const launcher = await launcherFor(library, place);
  if (launcher) return launcher;
  const { family } = library;
  throw new UserError(
    family
      ? `${program} uses ${MPI_NAMES[family]}, whose launcher was not found.`
      : 'No MPI launcher was found.',
    `Load its module, install it (Debian and Ubuntu: ${LAUNCHER_PACKAGES[family ?? 'openmpi']}), or name a launcher such as srun.`,
  );
}

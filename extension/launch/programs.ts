import { open } from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/user-error';
import type { Place } from './environment';
import { findAsync, isExecutable, isFile, isFolder } from './files';
import { quote } from './shell-line';

const DEFAULT_PATH = '/usr/local/bin:/usr/bin:/bin';
const PACKAGES: readonly (readonly [RegExp, string])[] = [
  [/^mpi(run|exec)\.(mpich|hydra)$/, 'mpich'],
  [/^(mpi(run|exec)\.openmpi|orterun)$/, 'openmpi-bin'],
  [/^mpi(run|exec)$/, 'openmpi-bin or mpich'],
  [/^srun$/, 'slurm-client'],
];

/** A command that could not be started, with the exit code that a shell gives for it. */
export class CannotRunError extends UserError {
  constructor(
    cause: string,
    remedy: string,
    readonly exitCode: 126 | 127,
  ) {
    super(cause, remedy);
  }
}

export function searchPath({ cwd, environment }: Place): string[] {
  return (environment.PATH ?? DEFAULT_PATH).split(':').map((folder) => path.resolve(cwd, folder));
}

function candidatesFor(word: string, place: Place): string[] {
  return (word.includes('/') ? [place.cwd] : searchPath(place)).map((folder) => path.resolve(folder, word));
}

/** The file that a shell would run for `word`. */
export function findProgram(word: string, place: Place): Promise<string | undefined> {
  return findAsync(candidatesFor(word, place), isExecutable);
}

/** The first `length` bytes of a regular file as text; empty if it cannot be read. */
export async function readStart(file: string, length: number): Promise<string> {
  const handle = (await isFile(file)) && (await open(file).catch(() => undefined));
  if (!handle) return '';
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(length), 0, length, 0);
    return new TextDecoder().decode(buffer.subarray(0, bytesRead));
  } finally {
    await handle.close();
  }
}

/** Explains why running `word` failed with the system error `code`. */
export async function cannotRun(word: string, code: string, place: Place): Promise<CannotRunError> {
  const file = (await findProgram(word, place)) ?? (await findAsync(candidatesFor(word, place), isFile));
  if (!file) return notFound(word, place);
  if (!(await isExecutable(file))) {
    return new CannotRunError(`${file} is not executable.`, `Allow it with: chmod +x ${quote(file)}`, 126);
  }
  if (code !== 'ENOENT') {
    const remedy = 'Check that it was built for this machine and is not being written.';
    return new CannotRunError(`${file} cannot be run (${code}).`, remedy, 126);
  }
  const [, interpreter, carriageReturn] = /^#!\s*(\S+)(\r)?/.exec(await readStart(file, 256)) ?? [];
  const [cause, remedy] = carriageReturn
    ? [`${file} has Windows line ends.`, `Convert it with: sed -i 's/\\r$//' ${quote(file)}`]
    : interpreter
      ? [`${file} needs ${interpreter}, which is missing.`, "Install it, or correct the script's first line."]
      : [`${file} needs a loader that this machine lacks.`, 'Build it on this machine.'];
  return new CannotRunError(cause, remedy, 127);
}

async function notFound(word: string, place: Place): Promise<CannotRunError> {
  const local = path.resolve(place.cwd, word);
  if (word.includes('/') && (await isFolder(local))) {
    return new CannotRunError(`${local} is a folder.`, 'Name the program in it.', 126);
  }
  if (/^\w+=/.test(word) || (/\s/.test(word) && !/^[./]/.test(word))) {
    const remedy = 'Give the command as separate words, or run it with: sh -c LINE';
    return new CannotRunError(`"${word}" is shell syntax, not the name of a program.`, remedy, 127);
  }
  if (word.includes('/')) {
    return new CannotRunError(`${local} does not exist.`, 'Build it, or correct the path.', 127);
  }
  const debianPackage = PACKAGES.find(([name]) => name.test(word))?.[1];
  const remedy = (await isFile(local))
    ? `To run the one in ${place.cwd}, write ./${word}.`
    : debianPackage
      ? `Load your MPI's module, or install it (Debian and Ubuntu: ${debianPackage}).`
      : 'Install it, or give its path.';
  return new CannotRunError(`"${word}" was not found on PATH.`, remedy, 127);
}

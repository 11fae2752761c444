import { createReadStream } from 'node:fs';
import path from 'node:path';
import { mpiPartOf } from '../recording/mpi-files';
import { type Place, userEnvironment } from './environment';
import type { MpiFamily, MpiLibrary } from './mpi-library';
import { readStart } from './programs';
import type { ChosenPython } from './python/interpreters';
import { ScriptSearch } from './python/script-search';
import { outputOf } from './tool';

export interface ProgramKind {
  readonly format: 'binary' | 'python' | 'script' | 'other';
  readonly mpi: boolean;
  readonly opencl: boolean;
  /** For a binary, or a Python script that imports a compiled module. */
  readonly mpiLibrary?: MpiLibrary;
  /** For a binary. */
  readonly missingLibraries?: readonly string[];
  /** The start of a script. */
  readonly text?: string;
  /** For a Python script: the interpreter among whose modules its imports were sought. */
  readonly interpreter?: string;
}

const SCRIPT_BYTES = 1 << 16;
const STATIC_SEARCH_BYTES = 1 << 29;

/** What a file is and whether it uses MPI or OpenCL, directly or through a library. Does not run it. */
export async function classifyProgram(
  file: string,
  place: Place = { cwd: path.dirname(file), environment: userEnvironment() },
  scripts = scriptSearch(place),
): Promise<ProgramKind> {
  const text = await readStart(file, SCRIPT_BYTES);
  if (text.startsWith('\x7fELF')) return classifyBinary(file, place);
  if (file.endsWith('.py') || /^#!.*\bpython/.test(text)) {
    const [bindings, found] = [bindingsIn(text), await scripts.examine(file, text)];
    const [mpi, opencl] = [
      found.mpi || bindings.includes('mpi4py'),
      found.opencl || bindings.includes('pyopencl'),
    ];
    return { ...found, format: 'python', mpi, opencl, text };
  }
  if (text.startsWith('#!') || file.endsWith('.sh'))
    return { format: 'script', mpi: false, opencl: false, text };
  return { format: 'other', mpi: false, opencl: false };
}

/** Which of mpi4py and pyopencl a script imports itself. */
export function bindingsIn(text: string): string[] {
  return ['mpi4py', 'pyopencl'].filter((name) =>
    new RegExp(`^[ \\t]*(import|from)\\b[^#\\n]*\\b${name}\\b`, 'm').test(text),
  );
}

/** One search may serve many scripts, and then reads the modules that they share once. */
export function scriptSearch(place: Place, chosenPython?: ChosenPython): ScriptSearch {
  return new ScriptSearch(place, (module) => classifyBinary(module, place), chosenPython);
}

async function classifyBinary(file: string, place: Place): Promise<ProgramKind> {
  const listing = (await outputOf('/usr/bin/ldd', ['--', file], place)) ?? '';
  const libraries = [...listing.matchAll(/^\t(\S+) => (?:not found|(.+) \(0x\w+\))$/gm)].map(
    ([, name = '', found]) => ({ name, file: found && path.resolve(place.cwd, found) }),
  );
  const mpi = mpiAmong(libraries);
  return {
    format: 'binary',
    mpi: mpi !== undefined,
    opencl: libraries.some(({ name }) => name.startsWith('libOpenCL.so')),
    mpiLibrary: mpi,
    missingLibraries: libraries.filter((library) => !library.file).map(({ name }) => name),
  };
}

/** `file` is undefined for a library that the loader does not find. */
function mpiAmong(libraries: readonly { name: string; file: string | undefined }[]): MpiLibrary | undefined {
  for (const { name, file } of libraries) {
    const part = mpiPartOf(file ?? name);
    if (part !== 'none' && part !== 'binding') return { family: part === 'other' ? undefined : part, file };
  }
  return undefined;
}

/** The MPI inside a binary that loads none, known by strings that survive stripping. */
export async function staticMpiOf(file: string): Promise<MpiFamily | undefined> {
  const marks = { mpich: 'MPIR_CVAR_ASYNC_PROGRESS', openmpi: 'help-mpi-runtime.txt' };
  let overlap = '';
  for await (const chunk of createReadStream(file, { encoding: 'latin1', end: STATIC_SEARCH_BYTES })) {
    const text = overlap + String(chunk);
    if (text.includes(marks.mpich)) return 'mpich';
    if (text.includes(marks.openmpi)) return 'openmpi';
    overlap = text.slice(-marks.mpich.length);
  }
  return undefined;
}

const LOAD_MPI4PY =
  'import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; print(open("/proc/self/maps").read())';

/** The MPI that this interpreter's mpi4py loads; undefined if it has no mpi4py. */
export async function mpiOfPython(interpreter: string, place: Place): Promise<MpiLibrary | undefined> {
  const mappings = await outputOf(interpreter, ['-c', LOAD_MPI4PY], place);
  return mpiAmong([...new Set(mappings?.match(/\/.*/g))].map((file) => ({ name: file, file })));
}

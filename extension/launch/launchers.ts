import { realpath } from 'node:fs/promises';
import path from 'node:path';
import type { Place } from './environment';
import { findAsync, isExecutable, isFile } from './files';
import type { MpiFamily, MpiLibrary } from './mpi-library';
import { findProgram, searchPath } from './programs';
import { outputOf } from './tool';

export const MPI_NAMES: Readonly<Record<MpiFamily, string>> = { openmpi: 'Open MPI', mpich: 'MPICH' };
export const LAUNCHER_PACKAGES: Readonly<Record<MpiFamily, string>> = {
  openmpi: 'openmpi-bin',
  mpich: 'mpich',
};

/** Debian's suffixed names first, since its plain ones can be switched to the other MPI. */
const LAUNCHER_NAMES = ['mpirun.openmpi', 'mpirun.mpich', 'mpirun', 'mpiexec'];
/** How far below its prefix an MPI library may be: `PREFIX/lib/x86_64-linux-gnu/openmpi/lib`. */
const LIBRARY_DEPTH = 4;

export async function familyOfLauncher(file: string): Promise<MpiFamily | undefined> {
  const target = await realpath(file).catch(() => file);
  const name = path.basename(target);
  if (/orterun|prte|openmpi/.test(name)) return 'openmpi';
  if (/hydra|mpich/.test(name)) return 'mpich';
  if (!/^mpi(run|exec)$/.test(name)) return undefined;
  const hasSibling = (sibling: string): Promise<boolean> => isFile(path.join(path.dirname(target), sibling));
  if (await hasSibling('ompi_info')) return 'openmpi';
  return (await hasSibling('mpiexec.hydra')) ? 'mpich' : undefined;
}

/** Intel MPI has a Hydra of its own. Its `mpirun` is a script that starts it. */
export function isIntelLauncher(realFile: string): Promise<boolean> {
  return isFile(path.join(path.dirname(realFile), 'hydra_bstrap_proxy'));
}

/** The name of the MPI that a launcher belongs to. */
export async function mpiNameOfLauncher(file: string, place: Place): Promise<string> {
  const family = await familyOfLauncher(file);
  if (family !== 'mpich') return family ? MPI_NAMES[family] : 'MPI';
  const target = await realpath(file);
  if (await isIntelLauncher(target)) return 'Intel MPI';
  const version = await outputOf(path.join(path.dirname(target), 'mpichversion'), [], place);
  return version?.startsWith('MVAPICH') ? 'MVAPICH' : MPI_NAMES.mpich;
}

/** Intel's `mpirun` looks on PATH for its Hydra, where there may be none, or MPICH's. */
async function worksFrom(launcher: string, place: Place): Promise<boolean> {
  const target = await realpath(launcher);
  if (path.basename(target) !== 'mpirun' || !(await isIntelLauncher(target))) return true;
  const hydra = await findProgram('mpiexec.hydra', place);
  return hydra !== undefined && path.dirname(await realpath(hydra)) === path.dirname(target);
}

/** The launcher installed with this MPI, or else one of its family on PATH. */
export async function launcherFor({ family, file }: MpiLibrary, place: Place): Promise<string | undefined> {
  const library = file && (await realpath(file).catch(() => file));
  const beside = library
    ? Array.from({ length: LIBRARY_DEPTH }, (_, up) => path.join(library, '../'.repeat(up + 2), 'bin'))
    : [];
  const names = family ? LAUNCHER_NAMES : ['mpirun', 'mpiexec'];
  return findAsync(
    [...beside, ...searchPath(place)].flatMap((folder) => names.map((name) => path.join(folder, name))),
    async (launcher) =>
      (await isExecutable(launcher)) &&
      (!family || (await familyOfLauncher(launcher)) === family) &&
      (await worksFrom(launcher, place)),
  );
}

/** One launcher of each MPI on PATH. */
export async function installedLaunchers(place: Place): Promise<string[]> {
  const byTarget = new Map<string, string>();
  for (const folder of searchPath(place)) {
    for (const launcher of LAUNCHER_NAMES.map((name) => path.join(folder, name))) {
      if (!(await isExecutable(launcher))) continue;
      const target = await realpath(launcher);
      const key = (await isIntelLauncher(target)) ? path.dirname(target) : target;
      if (!byTarget.has(key)) byTarget.set(key, launcher);
    }
  }
  return [...byTarget.values()];
}

import { realpath } from 'node:fs/promises';
import path from 'node:path';
import type { Place } from './environment';
import { findAsync, isExecutable, isFile } from './files';
import type { MpiFamily, MpiLibrary } from './mpi-library';
import { searchPath } from './programs';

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
      (await isExecutable(launcher)) && (!family || (await familyOfLauncher(launcher)) === family),
  );
}

/** Each distinct launcher on PATH. */
export async function installedLaunchers(place: Place): Promise<string[]> {
  const byTarget = new Map<string, string>();
  for (const folder of searchPath(place)) {
    for (const launcher of LAUNCHER_NAMES.map((name) => path.join(folder, name))) {
      if (!(await isExecutable(launcher))) continue;
      const target = await realpath(launcher);
      if (!byTarget.has(target)) byTarget.set(target, launcher);
    }
  }
  return [...byTarget.values()];
}

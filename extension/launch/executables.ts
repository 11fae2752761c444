import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { userEnvironment } from './environment';
import { isExecutable } from './files';
import { readLaunchLine } from './launch-line';
import { classifyProgram, scriptSearch } from './program-kind';
import type { ChosenPython } from './python/interpreters';

const SKIPPED_FOLDER = /^(\..*|node_modules|CMakeFiles|__pycache__|site-packages|venv|conda-meta)$/;
const NEVER_A_PROGRAM = /\.(so(\.\d+)*|node|[aoch]|[ch]pp|cc|cxx|cl|f|f90|mod|txt|md|json|dat|csv|log|png)$/i;
/** The search is breadth-first, so these limits cut off only the deepest part of a very large tree. */
const MAX_ENTRIES = 100_000;
const MAX_CANDIDATES = 2000;
const AT_ONCE = 4;

export interface Executable {
  readonly path: string;
  /** Whether the program needs a launcher. A script that starts its own does not. */
  readonly mpi: boolean;
  readonly opencl: boolean;
}

/** The programs below a folder: users of MPI or OpenCL, then launch scripts, then the rest. */
export async function findExecutables(
  folder: string,
  signal?: AbortSignal,
  chosenPython?: ChosenPython,
): Promise<Executable[]> {
  const candidates = await findCandidates(folder, signal);
  const environment = userEnvironment();
  const scripts = scriptSearch({ cwd: folder, environment }, chosenPython);
  const tiers: [Executable[], Executable[], Executable[]] = [[], [], []];
  for (let next = 0; next < candidates.length; next += AT_ONCE) {
    signal?.throwIfAborted();
    const batch = candidates.slice(next, next + AT_ONCE);
    const kinds = await Promise.all(
      batch.map(async (file) => ({
        file,
        ...(await classifyProgram(file, { cwd: path.dirname(file), environment }, scripts)),
      })),
    );
    for (const { file, format, mpi, opencl, text = '' } of kinds) {
      const found = { path: file, mpi, opencl };
      if (mpi || opencl) tiers[0].push(found);
      else if (format === 'script' && readLaunchLine(['sh', '-c', text]).launcher) tiers[1].push(found);
      else if (format !== 'other' && (await isExecutable(file))) tiers[2].push(found);
    }
  }
  return tiers.flat();
}

async function findCandidates(root: string, signal: AbortSignal | undefined): Promise<string[]> {
  const candidates: string[] = [];
  const folders = [root];
  let seen = 0;
  for (const folder of folders) {
    signal?.throwIfAborted();
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      if (++seen > MAX_ENTRIES || candidates.length >= MAX_CANDIDATES) return candidates;
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) {
        if (!SKIPPED_FOLDER.test(entry.name)) folders.push(file);
      } else if (/\.(py|sh)$/.test(file) || (!NEVER_A_PROGRAM.test(file) && (await isExecutable(file)))) {
        candidates.push(file);
      }
    }
  }
  return candidates;
}

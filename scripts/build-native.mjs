import { existsSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { PORTABLE } from './lib/requirements.mjs';
import { CACHE } from './lib/setup.mjs';
import { main, ROOT, run } from './lib/shell.mjs';

const BUILD = path.join(ROOT, 'build', 'native');
const COMPILER = path.join(CACHE, 'compiler');
const ABI_INCLUDE = process.env.RANKSCOPE_MPI_ABI_INCLUDE ?? path.join(CACHE, 'mpich5', 'include');
const TOOLCHAIN = path.join(ROOT, 'native', 'portable.cmake');

await main(() => {
  const portable = existsSync(path.join(COMPILER, PORTABLE.compiler.file));
  // CMake cannot change the compiler of a folder that it has set up.
  const settings = path.join(BUILD, 'CMakeCache.txt');
  if (existsSync(settings) && readFileSync(settings, 'utf8').includes(TOOLCHAIN) !== portable) {
    rmSync(BUILD, { recursive: true });
  }
  const toolchain = portable && !existsSync(settings) ? [`-DCMAKE_TOOLCHAIN_FILE=${TOOLCHAIN}`] : [];
  const options = {
    env: { ...process.env, RANKSCOPE_COMPILER: COMPILER, RANKSCOPE_MPI_ABI_INCLUDE: ABI_INCLUDE },
  };
  run(['cmake', '-S', 'native', '-B', BUILD, '-G', 'Ninja', '--log-level=WARNING', ...toolchain], options);
  run(['cmake', '--build', BUILD, '--parallel', `${availableParallelism()}`], options);
});

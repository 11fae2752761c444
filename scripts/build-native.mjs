// Builds the native parts: build-native.mjs [TARGET]. Those for another processor go in build/TARGET.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { CACHE, systemOf } from './lib/setup.mjs';
import { main, ROOT, run } from './lib/shell.mjs';
import { targetNamed } from './lib/targets.mjs';

const ABI_INCLUDE = process.env.RANKSCOPE_MPI_ABI_INCLUDE ?? path.join(CACHE, 'mpich5', 'include');
const TOOLCHAIN = path.join(ROOT, 'native', 'portable.cmake');

await main(() => {
  const target = targetNamed(process.argv[2]);
  const folder = path.join(ROOT, 'build', target.isCross ? target.name : '', 'native');
  const compiler = path.join(CACHE, target.compilerFolder);
  const portable = target.isCross || existsSync(path.join(compiler, target.compiler.file));
  // CMake cannot change the compiler of a folder that it has set up.
  const settings = path.join(folder, 'CMakeCache.txt');
  if (existsSync(settings) && readFileSync(settings, 'utf8').includes(TOOLCHAIN) !== portable) {
    rmSync(folder, { recursive: true });
  }
  const definitions = [
    ...(portable && !existsSync(settings) ? [`-DCMAKE_TOOLCHAIN_FILE=${TOOLCHAIN}`] : []),
    `-DOUTPUT_FOLDER=${path.join(target.root, 'dist', 'native')}`,
  ];
  const env = {
    ...process.env,
    RANKSCOPE_COMPILER: compiler,
    RANKSCOPE_MPI_ABI_INCLUDE: ABI_INCLUDE,
    RANKSCOPE_CPU: target.cpu,
    RANKSCOPE_SYSTEM: systemOf(target),
  };
  run(['cmake', '-S', 'native', '-B', folder, '-G', 'Ninja', '--log-level=WARNING', ...definitions], { env });
  run(['cmake', '--build', folder, '--parallel', `${availableParallelism()}`], { env });
});

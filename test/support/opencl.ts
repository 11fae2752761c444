import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { CACHE, compile, scratch } from './programs';

export const compileOpenCl = (source, flags = []) =>
  compile(`opencl/${source}`, undefined, [...flags, '-lOpenCL', '-lpthread']);

/** An environment in which the loader finds exactly these drivers. */
export function withDrivers(...libraries) {
  const folder = scratch('vendors');
  libraries.forEach((library, index) => writeFileSync(path.join(folder, `${index}.icd`), `${library}\n`));
  // The CUDA toolkit's loader joins this to a file's name as it is.
  return { OCL_ICD_VENDORS: `${folder}/` };
}

/** As long as the name that it replaces. */
export const RENAMED_LOADER = 'libOpenCL-a.so';

export const POCL = 'libpocl.so.2';

/** The CUDA toolkit's loader, which `npm test` installs. It has no layers. */
export const CUDA_LOADER = path.join(
  CACHE,
  'cuda-opencl',
  'targets',
  'x86_64-linux',
  'lib',
  'libOpenCL.so.1',
);

export const systemLoader = () =>
  execFileSync('cc', ['-print-file-name=libOpenCL.so.1'], { encoding: 'utf8' }).trim();

/** Copies a loader or what links it, and renames the loader in it, as the tools that make a Python wheel do. */
export function copyRenamed(file, copy) {
  const renamed = readFileSync(file, 'latin1').replaceAll('libOpenCL.so.1\0', `${RENAMED_LOADER}\0`);
  writeFileSync(copy, renamed, 'latin1');
  return copy;
}

export function oclgrind() {
  const found = ['/usr/lib', '/usr/lib/x86_64-linux-gnu']
    .flatMap((folder) => [
      folder,
      ...readdirSync(folder)
        .filter((name) => name.startsWith('oclgrind'))
        .map((name) => path.join(folder, name)),
    ])
    .map((folder) => path.join(folder, 'liboclgrind-rt-icd.so'))
    .find(existsSync);
  if (!found) throw new Error('Install oclgrind.');
  return found;
}

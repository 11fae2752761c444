import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { compile, scratch } from './programs';

export const compileOpenCl = (source, flags = []) =>
  compile(`opencl/${source}`, undefined, [...flags, '-lOpenCL', '-lpthread']);

/** An environment in which the loader finds exactly these drivers. */
export function withDrivers(...libraries) {
  const folder = scratch('vendors');
  libraries.forEach((library, index) => writeFileSync(path.join(folder, `${index}.icd`), `${library}\n`));
  return { OCL_ICD_VENDORS: folder };
}

export const POCL = 'libpocl.so.2';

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

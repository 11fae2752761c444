import { readdirSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import path from 'node:path';
import { errorMessageOf } from '../../core/user-error';

/** Why registered drivers do not load, which a loader passes over in silence. It loads them into this process. */
export function driverFailures(folder = process.env.OCL_ICD_VENDORS ?? '/etc/OpenCL/vendors'): string[] {
  return driversIn(folder).flatMap((driver) => {
    const failure = errorMessageOf(() => process.dlopen({ exports: {} }, driver, constants.dlopen.RTLD_LAZY));
    // Node says this of any library that loads and is no addon.
    return failure && !failure.includes('did not self-register')
      ? [`${driver} does not load (${failure}).`]
      : [];
  });
}

function driversIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => name.endsWith('.icd'))
      .map((name) => readFileSync(path.join(folder, name), 'utf8').trim());
  } catch {
    return [];
  }
}

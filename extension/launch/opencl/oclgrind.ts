import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { HOST_ARCHITECTURE } from '../../core/host-architecture';
import { UserError } from '../../core/user-error';
import { findAsync, isFile } from '../files';

const DRIVER = 'liboclgrind-rt-icd.so';
const LIBRARY_FOLDERS = [
  'lib/oclgrind',
  'lib',
  'lib64',
  `lib/${HOST_ARCHITECTURE}-linux-gnu`,
  `lib/${HOST_ARCHITECTURE}-linux-gnu/oclgrind`,
];

/** The variables that make Oclgrind the only driver. ocl-icd takes a library for the first, Khronos' loader for the second. */
export async function oclgrindAsOnlyDriver(
  env: NodeJS.ProcessEnv,
): Promise<Record<'OCL_ICD_VENDORS' | 'OCL_ICD_FILENAMES' | 'OCLGRIND_INTERACTIVE', string>> {
  const driver = await findOclgrind(env);
  if (!driver) {
    throw new UserError(
      'Kernels are checked by Oclgrind, and the "oclgrind" command is not on the PATH.',
      'On Debian and Ubuntu: sudo apt install oclgrind',
    );
  }
  return { OCL_ICD_VENDORS: driver, OCL_ICD_FILENAMES: driver, OCLGRIND_INTERACTIVE: '0' };
}

/** Finds Oclgrind's driver relative to the `oclgrind` command, since packages do not register it as an ICD. */
export async function findOclgrind({ PATH = '' }: NodeJS.ProcessEnv): Promise<string | undefined> {
  const folders = PATH.split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const command = await findAsync(
    folders.map((folder) => path.join(folder, 'oclgrind')),
    isFile,
  );
  if (!command) return undefined;
  const prefix = path.resolve(await realpath(command), '..', '..');
  return findAsync(
    LIBRARY_FOLDERS.map((folder) => path.join(prefix, folder, DRIVER)),
    isFile,
  );
}

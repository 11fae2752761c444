import { mkdir, realpath, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../../../../core/user-error';
import { findAsync, isFile } from '../../../../launch/files';
import { listPlatforms } from '../../../../launch/opencl/platforms';
import { devicesOf, OCLGRIND } from '../../kernel/run';

const OCLGRIND_DRIVER = 'liboclgrind-rt-icd.so';
const LIBRARY_FOLDERS = [
  'lib/oclgrind',
  'lib',
  'lib64',
  'lib/x86_64-linux-gnu',
  'lib/x86_64-linux-gnu/oclgrind',
];

/** The names of the machine's devices, and Oclgrind if it is installed. */
export async function listDevices(signal?: AbortSignal): Promise<string[]> {
  const simulator = (await findOclgrind(process.env)) ? [OCLGRIND] : [];
  try {
    return [
      ...new Set([...devicesOf(await listPlatforms({ signal })).map(({ name }) => name), ...simulator]),
    ];
  } catch (error) {
    if (error instanceof UserError && simulator.length > 0) return simulator;
    throw error;
  }
}

/** Makes Oclgrind the only driver, and has it write its reports to `log`. */
export async function oclgrindEnvironment(
  env: NodeJS.ProcessEnv,
  folder: string,
  log: string,
): Promise<NodeJS.ProcessEnv> {
  const driver = await findOclgrind(env);
  if (!driver)
    throw new UserError('Oclgrind is not installed.', 'On Debian and Ubuntu: sudo apt install oclgrind');
  const vendors = path.join(folder, 'vendors');
  await mkdir(vendors, { recursive: true });
  await writeFile(path.join(vendors, 'oclgrind.icd'), `${driver}\n`);
  return {
    ...env,
    OCL_ICD_VENDORS: vendors,
    OCLGRIND_DATA_RACES: '1',
    OCLGRIND_LOG: log,
    OCLGRIND_INTERACTIVE: undefined,
  };
}

/**
 * Finds Oclgrind's driver relative to the `oclgrind` command, since packages do not register it as an ICD.
 */
async function findOclgrind({ PATH = '' }: NodeJS.ProcessEnv): Promise<string | undefined> {
  const folders = PATH.split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const command = await findAsync(
    folders.map((folder) => path.join(folder, 'oclgrind')),
    isFile,
  );
  if (!command) return undefined;
  const prefix = path.resolve(await realpath(command), '..', '..');
  return findAsync(
    LIBRARY_FOLDERS.map((folder) => path.join(prefix, folder, OCLGRIND_DRIVER)),
    isFile,
  );
}

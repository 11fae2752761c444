import { execFile } from 'node:child_process';
import { cp } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UserError } from '../core/user-error';
import { INSTALLATION_ROOT } from '../recording/installation';

export interface Example {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly ranks: number;
  /** The main source file, to show beside the run. */
  readonly source: string;
}

const NAME = 'particles';
const COMPILE = ['-g', '-O1', `${NAME}.c`, '-o', NAME, '-lOpenCL', '-lm'];
const MPI_PACKAGES = 'openmpi-bin libopenmpi-dev';

/** How a failed compilation shows that something is not installed. The first match wins. */
const MISSING = [
  { sign: /spawn mpicc ENOENT/, what: 'an MPI compiler (mpicc)', packages: MPI_PACKAGES },
  { sign: /\bmpi\.h: No such file|'mpi\.h' file not found/, what: "MPI's headers", packages: MPI_PACKAGES },
  {
    sign: /CL\/cl\.h(: No such file|' file not found)|(cannot find|unable to find library) -lOpenCL/,
    what: "OpenCL's development files",
    packages: 'ocl-icd-opencl-dev pocl-opencl-icd',
  },
  {
    sign: /unable to find the specified compiler|cc: (command )?not found/,
    what: 'a C compiler',
    packages: 'build-essential',
  },
];

/**
 * Copies the examples into `folder` and builds the hybrid MPI and OpenCL one there. Files that are already
 * in the folder stay as they are, since the user may have edited them.
 */
export async function buildExample(folder: string, signal?: AbortSignal): Promise<Example> {
  const cwd = path.resolve(folder);
  try {
    await cp(path.join(INSTALLATION_ROOT, 'examples'), cwd, { recursive: true, force: false });
  } catch (error) {
    throw new UserError(
      `The examples could not be copied to ${cwd} (${messageOf(error)}).`,
      'Check that the folder is writable and its disk is not full.',
    );
  }
  try {
    // The C locale keeps the compiler's messages in the words that MISSING knows.
    await promisify(execFile)('mpicc', COMPILE, { cwd, signal, env: { ...process.env, LC_ALL: 'C' } });
  } catch (error) {
    signal?.throwIfAborted();
    const { stdout = '' } = error as { stdout?: string };
    throw explainFailure(`${messageOf(error)}\n${stdout}`.trim(), cwd);
  }
  return { program: path.join(cwd, NAME), args: [], cwd, ranks: 4, source: path.join(cwd, `${NAME}.c`) };
}

function explainFailure(output: string, folder: string): UserError {
  const missing = MISSING.find(({ sign }) => sign.test(output));
  return missing
    ? new UserError(
        `The example needs ${missing.what}, which this machine lacks.`,
        `On Debian and Ubuntu: sudo apt install ${missing.packages}`,
      )
    : new UserError(
        `The example did not compile. ${output}\n`,
        `Fix the source, or delete ${folder} to get a fresh copy.`,
      );
}

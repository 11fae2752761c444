import { fork } from 'node:child_process';
import path from 'node:path';
import { describeMachine, type OpenClMachine } from '../../core/opencl-machine';
import { UserError } from '../../core/user-error';
import { INSTALLATION_ROOT, NATIVE_DIRECTORY } from '../../recording/installation';
import type { SurveyReply } from './child';

export const OPENCL_LAYER = path.join(NATIVE_DIRECTORY, 'librankscope-opencl.so');

const CHILD = path.join(INSTALLATION_ROOT, 'dist', 'opencl', 'main.js');
const BROKEN_DRIVER =
  'Check the drivers listed in /etc/OpenCL/vendors; "clinfo" should fail in the same way.';

export interface ListOptions {
  readonly signal?: AbortSignal;
  readonly env?: NodeJS.ProcessEnv;
  readonly timeLimitSeconds?: number;
}

/** Asks the machine's drivers, in a child process so that one that crashes or hangs costs one message. */
export async function listPlatforms(options: ListOptions = {}): Promise<OpenClMachine> {
  const reply = await askChild(options);
  if ('loaderFailure' in reply) {
    throw new UserError(
      `No usable OpenCL loader was found (${reply.loaderFailure}).`,
      'On Debian and Ubuntu: sudo apt install ocl-icd-libopencl1 pocl-opencl-icd',
    );
  }
  if (reply.driverFailures.length > 0) {
    throw new UserError(
      `The OpenCL loader found no platform. ${reply.driverFailures.join(' ')}`,
      'Install what is missing, or put its folder first in LD_LIBRARY_PATH.',
    );
  }
  if (reply.survey.platforms.length === 0) {
    throw new UserError(
      'The OpenCL loader found no platform.',
      "Install your GPU's OpenCL driver, or PoCL for the CPU. On Debian and Ubuntu: sudo apt install pocl-opencl-icd",
    );
  }
  return describeMachine(reply.survey);
}

function askChild({ signal, env = process.env, timeLimitSeconds = 30 }: ListOptions): Promise<SurveyReply> {
  return new Promise((resolve, reject) => {
    const child = fork(CHILD, {
      env: { ...env, ELECTRON_RUN_AS_NODE: '1', OPENCL_LAYERS: OPENCL_LAYER },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      signal,
      timeout: timeLimitSeconds * 1000,
      killSignal: 'SIGKILL',
    });
    let errors = '';
    child.stderr?.setEncoding('utf8').on('data', (text: string) => (errors = (errors + text).slice(-1000)));
    child.once('message', (reply) => {
      resolve(reply as SurveyReply);
      // Some drivers hang in their exit handlers.
      child.kill('SIGKILL');
    });
    child.on('error', reject);
    child.once('close', (code, killedBy) => {
      const cause = child.killed
        ? `An OpenCL driver did not answer within ${timeLimitSeconds} s.`
        : `Listing the OpenCL devices crashed (${killedBy ?? `exit code ${code ?? 0}`}). ${errors}`.trim();
      reject(new UserError(cause, BROKEN_DRIVER));
    });
  });
}

import { fork } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { SourceLocation } from '../../../../core/source';
import { formatCount } from '../../../../core/wording';
import { oclgrindAsOnlyDriver } from '../../../../launch/opencl/oclgrind';
import { INSTALLATION_ROOT } from '../../../../recording/installation';
import { readLog } from '../../build-log';
import { oclgrindProblems } from '../../kernel/oclgrind-problems';
import { OCLGRIND, type KernelRun } from '../../kernel/run';
import type { ChildMessage, KernelRequest, Stage } from './messages';

const CHILD = path.join(INSTALLATION_ROOT, 'dist', 'kernel', 'main.js');
const MAX_PRINTED = 65_536;
const CRASHES: Readonly<Record<Stage, (how: string) => string>> = {
  building: (how) => `The driver crashed while it built the kernel (${how}). Try another device.`,
  filling: (how) => `Making the arguments crashed (${how}). Try smaller counts.`,
  running: (how) =>
    `The kernel crashed (${how}). Check the counts of its buffers, or run it on Oclgrind to find a bad access.`,
};

export interface RunOptions {
  readonly signal?: AbortSignal;
  readonly env?: NodeJS.ProcessEnv;
  readonly onStage?: (stage: Stage) => void;
}

/**
 * Runs a kernel in a child process, so that a crash only produces an error message. If cancelled, it rejects
 * once the child has exited.
 */
export async function runKernel(request: KernelRequest, options: RunOptions = {}): Promise<KernelRun> {
  const { file, folder, setup } = request;
  const { env = process.env } = options;
  const log = path.join(folder, 'oclgrind.log');
  const simulated = /oclgrind/i.test(setup.device ?? '');
  const run = await (simulated
    ? runChild(
        { ...request, setup: { ...setup, device: OCLGRIND } },
        {
          ...options,
          env: { ...env, ...(await oclgrindAsOnlyDriver(env)), OCLGRIND_DATA_RACES: '1', OCLGRIND_LOG: log },
        },
      )
    : runChild(request, options));

  const locate = (included: string | null, line: number): SourceLocation => ({
    file: included === null ? file : path.resolve(path.dirname(file), included),
    line,
  });
  const built = readLog(run.buildLog).map(({ severity, message, ...at }) => ({
    severity,
    message,
    location: locate(at.file, at.line),
  }));
  const reports =
    simulated && run.launched
      ? oclgrindProblems(await readFile(log, 'utf8'), run.launched.buffers, locate)
      : [];
  return { ...run, problems: [...built, ...reports] };
}

function runChild(
  request: KernelRequest,
  { signal, env = process.env, onStage }: RunOptions,
): Promise<Omit<KernelRun, 'problems'>> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const child = fork(CHILD, [`${process.pid}`], {
      cwd: path.dirname(request.file),
      env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
      execArgv: [],
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    const stop = (): void => void child.kill('SIGKILL');
    signal?.addEventListener('abort', stop);
    let state: { stage: Stage } & Pick<KernelRun, 'launched' | 'failure' | 'buildLog'> = {
      stage: 'building',
      launched: null,
      failure: '',
      buildLog: '',
    };
    let printed = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => {
        if (printed.length <= MAX_PRINTED) printed += text;
      });
    }
    child.on('message', (message: ChildMessage) => {
      state = { ...state, ...message };
      if ('stage' in message) onStage?.(message.stage);
      // Some drivers hang in their exit handlers.
      if (state.launched ?? state.failure) stop();
    });
    child.on('error', reject);
    child.once('close', (code, killedBy) => {
      signal?.removeEventListener('abort', stop);
      const { stage, launched, buildLog } = state;
      const failure = launched ? '' : state.failure || CRASHES[stage](killedBy ?? `exit code ${code ?? 0}`);
      if (printed.length > MAX_PRINTED) {
        printed = `${printed.slice(0, MAX_PRINTED)}\n… cut after ${formatCount(MAX_PRINTED)} characters`;
      }
      if (signal?.aborted) reject(signal.reason as Error);
      else resolve({ launched, failure, buildLog, printed });
    });
    child.send(request);
    onStage?.('building');
  });
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { CHECKS } from '../../extension/app/checks';
import { createAnalyser } from '../../extension/core/checks/analyser';
import { openRecording } from '../../extension/recording/recording';
import { bin } from '../../package.json';
import { newRecording, until } from './processes';
import { compile, JOB_ENVIRONMENT, ROOT, scratch, WITH_HWLOC_PLUGINS } from './programs';

/** The `rankscope` command that npm puts on PATH. */
export const INSTALLED = path.join(ROOT, bin.rankscope);

/** A launcher that is killed cannot remove its files, so they go where the tests remove them. */
export function environmentIn(folder) {
  return {
    ...JOB_ENVIRONMENT,
    ...WITH_HWLOC_PLUGINS,
    TMPDIR: folder,
    OMPI_MCA_btl_vader_backing_directory: folder,
  };
}

/** Starts the installed command in a process group of its own, behind `prefix`, such as `nohup`. */
export function startInstalled(command, { prefix = [], flags = [], cwd = scratch() } = {}) {
  const directory = newRecording();
  const [file, ...args] = [...prefix, INSTALLED, 'run', '--out', directory, '--timeout', '100', ...flags];
  const host = spawn(file, [...args, '--', ...command], { cwd, env: environmentIn(cwd), detached: true });
  const run = {
    host,
    directory,
    stdout: '',
    stderr: '',
    exited: once(host, 'exit').then(([code]) => code),
    /** Unlike `exited`, this also waits for every process that has its output open. */
    closed: once(host, 'close').then(([code]) => code),
    ready: (times = 1) => until(() => run.stdout.split('ready').length > times, 'the job is ready'),
  };
  host.stdout.on('data', (text) => (run.stdout += text));
  host.stderr.on('data', (text) => (run.stderr += text));
  return run;
}

/** A prefix that runs shell commands, such as `ulimit`, before the command. */
export const afterShell = (commands) => ['bash', '-c', `${commands}; exec "$@"`, '-'];

/** Two ranks that each print "ready PID under PARENT", and finish once `open` is called. */
export function gated(mpi) {
  const gate = path.join(scratch(), 'gate');
  return {
    command: mpi.launch(2, compile('launch/gated.c', mpi), gate),
    open: () => writeFileSync(gate, ''),
  };
}

export async function examine(directory) {
  const recording = await openRecording(directory);
  const { findings } = await createAnalyser(recording, CHECKS)();
  return { ...recording.snapshot, findings };
}

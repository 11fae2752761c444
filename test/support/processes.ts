import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { CLI } from './cli';
import { JOB_ENVIRONMENT, scratch } from './programs';

export function newRecording() {
  return path.join(scratch('job'), 'recording');
}

export function writeScript(text, name = 'script.sh', mode = 0o755) {
  const file = path.join(scratch('script'), name);
  writeFileSync(file, text, { mode });
  return file;
}

export async function until(condition, what, seconds = 60) {
  const deadline = Date.now() + seconds * 1000;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `Timed out waiting until ${what}.`);
    await delay(25);
  }
}

/** The pids of everything that belongs to the job of a recording, its supervisor included. */
export function processesOf(directory) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return (
        /^\d+$/.test(pid) &&
        readFileSync(`/proc/${pid}/environ`).includes(`RANKSCOPE_RECORDING=${directory}\0`)
      );
    } catch {
      return false;
    }
  });
}

/** Starts `rankscope run` in a process group of its own, and waits until it has printed "ready" `times` times. */
export async function runUntilReady(command, times = 1, flags = []) {
  const directory = newRecording();
  const args = [CLI, 'run', '--out', directory, '--timeout', '100', ...flags, '--', ...command];
  // A launcher that is killed cannot remove its files, so they go where the tests remove them.
  const env = { ...JOB_ENVIRONMENT, TMPDIR: scratch(), OMPI_MCA_btl_vader_backing_directory: scratch() };
  const host = spawn(process.execPath, args, { env, detached: true });
  const run = { directory, host, stdout: '', stderr: '', closed: once(host, 'close') };
  host.stdout.on('data', (text) => (run.stdout += text));
  host.stderr.on('data', (text) => (run.stderr += text));
  await until(() => run.stdout.split('ready').length > times, 'the job is ready');
  return run;
}

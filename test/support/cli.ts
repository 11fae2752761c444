import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { JOB_ENVIRONMENT, ROOT, scratch } from './programs';

export const CLI = path.join(ROOT, 'dist', 'cli', 'main.js');
const TIME_LIMIT_SECONDS = 100;

/** Runs the built command to its end. `options` are those of `spawnSync`; `env` adds to `JOB_ENVIRONMENT`. */
export function rankscope(args, { env = {}, ...options } = {}) {
  return spawnSync(process.execPath, [CLI, ...args], {
    encoding: 'utf8',
    timeout: (TIME_LIMIT_SECONDS + 10) * 1000,
    maxBuffer: 1 << 28,
    env: { ...JOB_ENVIRONMENT, ...env },
    ...options,
  });
}

/** Records `command` and checks its exit code. */
export function record(command, { flags = [], exitCode = 0, ...options } = {}) {
  const directory = path.join(scratch('job'), 'recording');
  const limit = ['--timeout', `${TIME_LIMIT_SECONDS}`];
  const result = rankscope(['run', '--out', directory, ...limit, ...flags, '--', ...command], options);
  assert.equal(result.status, exitCode, `${result.stdout}\n${result.stderr}`);
  return { directory, stdout: result.stdout, stderr: result.stderr };
}

/** The parsed output of `rankscope ARGS --json`. */
export function json(...args) {
  const result = rankscope([...args, '--json']);
  assert.equal(result.status, 0, result.stderr);
  return JSON.parse(result.stdout);
}

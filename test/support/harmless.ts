import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { json, record } from './cli';
import { JOB_ENVIRONMENT, scratch } from './programs';

/** Runs a command without RankScope, and returns its output. */
export function runBare([program, ...args], { cwd = scratch(), env = {} } = {}) {
  const options = { cwd, env: { ...JOB_ENVIRONMENT, ...env }, encoding: 'utf8', timeout: 100_000 };
  return execFileSync(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
}

/** Checks that a command prints the same with and without RankScope, is fully recorded and gets no warning. */
export function recordUnharmed(command, options = {}) {
  const { directory, stdout } = record(command, { cwd: scratch(), ...options });
  assert.equal(stdout, runBare(command, options));
  const report = json('report', directory);
  assert.deepEqual([report.gaps, report.findings.filter(({ severity }) => severity !== 'info')], [[], []]);
  return { ...report, directory, stdout };
}

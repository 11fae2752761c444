import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { announce, dependency, ROOT } from './shell.mjs';

const REPORTER = path.join(import.meta.dirname, 'tally-reporter.cjs');

/** Counts checks and tests. A check counts as one test. */
export class Tally {
  #passed = 0;
  #failed = 0;
  #skipped = 0;
  #steps = [];

  async check(name, command) {
    return this.#count(await this.#step(name, () => showing(name, command)));
  }

  /** Runs a check on the processor time that a suite leaves, and shows its output in one piece. */
  async checkAside(name, command) {
    return this.#count(await this.#step(name, () => holdingOutput(name, ['nice', '-n', '19', ...command])));
  }

  async suite(name, files, flags = []) {
    const folder = mkdtempSync(path.join(tmpdir(), 'rankscope-tally-'));
    const file = path.join(folder, 'counts.json');
    const reporter = ['--reporter', REPORTER, '--reporter-option', `tally=${file}`];
    const mocha = dependency('mocha', '--forbid-only', '--fail-zero', ...flags, ...reporter, files);
    const passed = await this.#step(name, () => showing(name, mocha));
    const {
      passes = 0,
      failures = 0,
      pending = 0,
    } = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
    rmSync(folder, { recursive: true });
    this.#passed += passes;
    this.#skipped += pending;
    // A suite that does not load, or dies, has no failed test to show for it.
    this.#failed += Math.max(failures, passed ? 0 : 1);
  }

  /** Prints the closing lines and sets the exit code. */
  finish() {
    const skipped = this.#skipped > 0 ? `, ${this.#skipped} skipped` : '';
    console.log(`\n${this.#steps.join('\n')}\n\n${this.#passed} passed, ${this.#failed} failed${skipped}`);
    process.exitCode = this.#failed > 0 ? 1 : 0;
  }

  #count(passed) {
    if (passed) this.#passed += 1;
    else this.#failed += 1;
    return passed;
  }

  async #step(name, work) {
    const start = Date.now();
    const passed = await work();
    const seconds = `${Math.round((Date.now() - start) / 1000)}`;
    this.#steps.push(`${passed ? 'ok    ' : 'FAILED'} ${seconds.padStart(4)} s  ${name}`);
    return passed;
  }
}

async function showing(name, [file, ...args]) {
  announce(name);
  const [status] = await once(spawn(file, args, { cwd: ROOT, stdio: 'inherit' }), 'close');
  return status === 0;
}

async function holdingOutput(name, [file, ...args]) {
  const child = spawn(file, args, { cwd: ROOT, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (bytes) => output.push(bytes));
  const [status] = await once(child, 'close');
  announce(name);
  process.stderr.write(Buffer.concat(output));
  return status === 0;
}

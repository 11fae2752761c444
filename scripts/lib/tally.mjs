import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { announce, dependency, succeeds } from './shell.mjs';

const REPORTER = path.join(import.meta.dirname, 'tally-reporter.cjs');

/** Counts checks and tests. A check counts as one test. */
export class Tally {
  #passed = 0;
  #failed = 0;
  #skipped = 0;
  #steps = [];

  check(name, command) {
    const passed = this.#step(name, command);
    if (passed) this.#passed += 1;
    else this.#failed += 1;
    return passed;
  }

  suite(name, files) {
    const folder = mkdtempSync(path.join(tmpdir(), 'rankscope-tally-'));
    const file = path.join(folder, 'counts.json');
    const reporter = ['--reporter', REPORTER, '--reporter-option', `tally=${file}`];
    const passed = this.#step(name, dependency('mocha', '--forbid-only', '--fail-zero', ...reporter, files));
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

  #step(name, command) {
    announce(name);
    const start = Date.now();
    const passed = succeeds(command);
    const seconds = `${Math.round((Date.now() - start) / 1000)}`;
    this.#steps.push(`${passed ? 'ok    ' : 'FAILED'} ${seconds.padStart(4)} s  ${name}`);
    return passed;
  }
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { announce, dependency, ROOT } from './shell.mjs';

const REPORTER = path.join(import.meta.dirname, 'tally-reporter.cjs');
const MESSAGE_LENGTH = 240;

/** Counts checks and tests. A check counts as one test. */
export class Tally {
  #outcomes = [];
  #steps = [];

  async check(name, command) {
    return this.#countCheck(name, await this.#step(name, () => showing(name, command)));
  }

  /** Runs a check at the lowest priority, beside a suite, and prints its output when it has ended. */
  async checkAside(name, command) {
    const work = () => holdingOutput(name, ['nice', '-n', '19', ...command]);
    return this.#countCheck(name, await this.#step(name, work));
  }

  /** A `held` suite runs beside another, and prints its output when it has ended. */
  async suite(name, files, { flags = [], held = false } = {}) {
    const folder = mkdtempSync(path.join(tmpdir(), 'rankscope-tally-'));
    const file = path.join(folder, 'outcomes.json');
    const reporter = ['--reporter', REPORTER, '--reporter-option', `outcomes=${file}`];
    const mocha = dependency('mocha', '--forbid-only', '--fail-zero', ...flags, ...reporter, ...files);
    const passed = await this.#step(name, () => (held ? holdingOutput : showing)(name, mocha));
    const outcomes = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];
    rmSync(folder, { recursive: true });
    this.#outcomes.push(...outcomes);
    // A suite that does not load, or dies, reports no failed test.
    if (!passed && !outcomes.some(hasFailed)) this.#countCheck(name, false);
  }

  /** Prints the summary and sets the exit code. It repeats the failures, since CI may keep only a log's end. */
  finish() {
    const count = (state) => this.#outcomes.filter((outcome) => outcome.state === state).length;
    const skipped = count('skipped') > 0 ? `, ${count('skipped')} skipped` : '';
    const paragraphs = [
      this.#steps.join('\n'),
      listing('Failed:', this.#outcomes.filter(hasFailed)),
      `${count('passed')} passed, ${count('failed')} failed${skipped}`,
    ];
    console.log(`\n${paragraphs.filter(Boolean).join('\n\n')}`);
    process.exitCode = count('failed') > 0 ? 1 : 0;
  }

  #countCheck(title, passed) {
    this.#outcomes.push({ title, state: passed ? 'passed' : 'failed' });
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

function hasFailed({ state }) {
  return state === 'failed';
}

function listing(heading, failures) {
  const lines = failures.map(({ title, message }) =>
    message ? `- ${title}: ${message.replace(/\s+/g, ' ').slice(0, MESSAGE_LENGTH)}` : `- ${title}`,
  );
  return lines.length > 0 ? [heading, ...lines].join('\n') : '';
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

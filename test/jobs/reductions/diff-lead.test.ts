import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope, record } from '../../support/cli';
import { compile, locationOf, MPICH, OPEN_MPI, scratch, sourcePath } from '../../support/programs';

const DRIFT = 'reductions/drift.c';
const lineOf = (marker) => locationOf(DRIFT, `/* ${marker} */`).line;
const at = (marker) => `drift.c:${lineOf(marker)}`;

/** A copy of a test program under another name. */
function edited(source, name, edit) {
  const file = path.join(scratch('edited'), name);
  writeFileSync(file, edit(readFileSync(sourcePath(source), 'utf8')));
  return file;
}

/** A copy of a recording whose sites have no callers, as the first release wrote them. */
function withoutCallers(directory) {
  const copy = scratch('pathless');
  cpSync(directory, copy, { recursive: true });
  for (const name of readdirSync(copy, { recursive: true }).filter((each) =>
    /\/(state|facts-0)$/.test(each),
  )) {
    const text = readFileSync(path.join(copy, name), 'latin1');
    writeFileSync(path.join(copy, name), text.replaceAll('"path":', '"htap":'), 'latin1');
  }
  return copy;
}

describe('rankscope diff, on runs with timers and sizes', () => {
  const run = (mpi, program, ...args) => record(mpi.launch(2, program, ...args)).directory;
  const exitCode = (...args) => rankscope(['diff', ...args, '--exit-code']).status;
  let base, changed;
  before(() => {
    base = run(OPEN_MPI, compile(DRIFT, OPEN_MPI), '0');
    changed = run(MPICH, compile(DRIFT, MPICH, ['-O2']), '1e-8');
  });

  it('leads with the message that carried the change, and lists the rest below', () => {
    const { lead, first, others, earliest, messages, complete } = json('diff', base, changed);
    const { kind, call, location, rank, element, callNumber } = lead;
    assert.deepEqual(messages.first, lead);
    assert.deepEqual(
      { kind, call, line: location.line, rank, element, callNumber },
      { kind: 'float', call: 'MPI_Sendrecv', line: lineOf('HALO'), rank: 1, element: 2, callNumber: 5 },
    );
    assert.deepEqual(
      [first, ...others].map((other) => [other.kind, other.location.line, other.callNumber]),
      [
        ['float', lineOf('TOTAL'), 6],
        ['integer', lineOf('CELLS'), 1],
        ['timer', lineOf('TIMER'), 1],
      ],
    );
    assert.deepEqual(
      [earliest.kind, messages.compared, messages.differing, complete],
      ['integer', 60, 26, true],
    );
    const { stdout, status } = rankscope(['diff', base, changed, '--exit-code']);
    assert.match(stdout, /^First difference: MPI_Sendrecv at drift\.c:\d+, call 5, rank 1, element 2\n/);
    assert.match(stdout, /Over the run[^]*\nIntegers:[^]*\nTimers:/);
    assert.deepEqual([status, rankscope(['diff', base, changed]).status], [1, 0]);
  });

  it('shows how the difference grows', () => {
    const { from, points } = json('diff', base, changed).growth;
    assert.deepEqual([from, points.length, points[3].relative], [5, 30, 0]);
    assert.ok(points.slice(4).every(({ relative }) => relative > 0));
    assert.ok(points[4].relative < 1e-6 && points[29].relative > 1e-3, JSON.stringify(points));
  });

  it('compares only the chosen lines and calls', () => {
    const lead = (...args) => {
      const { location, callNumber } = json('diff', base, changed, ...args).lead;
      return [location.line, callNumber];
    };
    assert.deepEqual(lead('--at', at('TOTAL'), '--calls', '10-12'), [lineOf('TOTAL'), 10]);
    assert.deepEqual(lead('--only', 'reductions'), [lineOf('TOTAL'), 6]);
    assert.equal(exitCode(base, changed, '--calls', '1-4', '--ignore', at('CELLS')), 0);
    assert.equal(exitCode(base, changed, '--calls', '1-4'), 1);
  });

  it('passes a rebuilt and edited program in which only the timers differ', () => {
    const source = edited(DRIFT, 'renamed.c', (text) =>
      `\n\n${text}`.replace('    sum += total(step);', '    // A remark.\n$&'),
    );
    const { stdout, status } = rankscope([
      'diff',
      base,
      run(MPICH, compile(source, MPICH, ['-O3']), '0'),
      '--exit-code',
    ]);
    assert.match(stdout, /^Only timers differ in 91 reductions and 60 messages\./);
    assert.equal(status, 0);
  });

  it('pairs paths with sites that have no callers, and fails a run that is only shorter', () => {
    const { first, compared } = json('diff', withoutCallers(base), changed, '--only', 'reductions');
    // Both callers' sums are one site there.
    assert.deepEqual([first.frames.length, first.callNumber, compared], [1, 11, 91]);
    const shorter = run(OPEN_MPI, compile(DRIFT, OPEN_MPI), '0', '29');
    const { stdout, status } = rankscope(['diff', withoutCallers(base), shorter, '--exit-code']);
    assert.match(
      stdout,
      /^The runs make different calls\. Only timers differ in 88 reductions and 58 messages/,
    );
    assert.equal(status, 1);
  });
});

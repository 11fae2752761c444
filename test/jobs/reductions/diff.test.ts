import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope, record } from '../../support/cli';
import { compile, locationOf, MPICH, OPEN_MPI, scratch, sourcePath } from '../../support/programs';

const SOLVER = 'reductions/solver.c';

describe('rankscope diff', () => {
  const run = (ranks, args, source = SOLVER, mpi = OPEN_MPI) =>
    record(mpi.launch(ranks, compile(source, mpi), ...args)).directory;
  let base;
  before(() => (base = run(2, ['10'])));

  it('finds nothing between two builds on two MPIs, with lines moved', () => {
    const edited = path.join(scratch('edited'), 'solver.c');
    writeFileSync(edited, `\n${readFileSync(sourcePath(SOLVER), 'utf8')}`);
    assert.deepEqual(json('diff', base, run(2, ['10'], edited, MPICH)), {
      lead: null,
      first: null,
      others: [],
      earliest: null,
      growth: null,
      compared: 20,
      differing: 0,
      inPart: 0,
      missed: 0,
      messages: { first: null, others: [], compared: 0, differing: 0, inPart: 0, missed: 0 },
      complete: true,
      callsDiffer: false,
      uncompared: [],
    });
  });

  it('finds the first changed result, and the input behind it', () => {
    const changed = run(2, ['12', '7']);
    const { first, differing, uncompared } = json('diff', base, changed);
    const { a, b, explanation, place, frames, ...where } = first;
    assert.deepEqual(
      [place, frames[0].function],
      [`solver.c:${locationOf(SOLVER, 'RESIDUAL').line}`, 'main'],
    );
    const location = locationOf(SOLVER, 'RESIDUAL');
    assert.deepEqual(where, {
      kind: 'float',
      call: 'MPI_Allreduce',
      location,
      rank: 0,
      element: 0,
      callNumber: 7,
      cause: 'inputs',
    });
    assert.ok(Math.abs(b - a - 0.5) < 1e-12);
    assert.match(explanation, /already differed, on rank 1/);
    assert.equal(differing, 1);
    assert.match(uncompared.join(), /number of calls differs .*\(10 in A, 12 in B\)/);
    assert.match(
      rankscope(['diff', base, changed]).stdout,
      /^First difference: MPI_Allreduce at solver\.c:\d+, call 7,/,
    );
    assert.equal(json('diff', base, changed, '--absolute-tolerance', '0.6').first, null);
    assert.notEqual(json('diff', base, changed, '--absolute-tolerance', '0.4').first, null);
    assert.equal(json('diff', base, changed, '--ignore', `solver.c:${location.line}`).compared, 10);
  });

  it('tells rounding from a changed input across rank counts', () => {
    const wider = run(3, ['10', '9']);
    const { first, earliest, others } = json('diff', base, wider);
    assert.match(earliest.cause, /^(rounding|order)$/);
    assert.deepEqual([first.callNumber, first.cause, others], [9, 'inputs', []]);
    assert.equal(json('diff', base, wider, '--tolerance', '1e-12').earliest.callNumber, 9);
    assert.match(
      rankscope(['diff', base, wider, '--calls', '-8']).stdout,
      /^The runs differ only by rounding in 16 reductions/,
    );
  });

  it('says when only the order differed', () => {
    const program = compile('reductions/three_terms.c', OPEN_MPI);
    const forced = (algorithm) => ({
      OMPI_MCA_coll_tuned_use_dynamic_rules: '1',
      OMPI_MCA_coll_tuned_allreduce_algorithm: algorithm,
    });
    const [a, b] = ['1', '3'].map(
      (algorithm) => record(OPEN_MPI.launch(3, program), { env: forced(algorithm) }).directory,
    );
    const { cause, explanation } = json('diff', a, b).first;
    assert.equal(cause, 'order');
    assert.match(explanation, /same input in both runs/);
  });

  it('says what sampling left uncompared', () => {
    const busy = record(OPEN_MPI.launch(1, compile('cases/hidden_nan.c', OPEN_MPI))).directory;
    const { first, compared, uncompared } = json('diff', busy, busy);
    assert.equal(first, null);
    assert.match(
      uncompared[0],
      new RegExp(`Sampling left at least ${(200_000 - compared).toLocaleString('en-US')} reductions`),
    );
    assert.equal(
      rankscope(['diff', busy, busy]).stdout.split('\n')[0],
      `No difference in what was compared (${compared.toLocaleString('en-US')} of 200,000 reductions). The rest may differ.`,
    );
    assert.match(
      rankscope(['diff', busy, busy, '--calls', '1-1000']).stdout,
      /^No difference in 1,000 reductions\.\n$/,
    );
    const { stdout, status } = rankscope(['diff', base, busy, '--exit-code']);
    assert.match(stdout, /^No reduction or message could be compared\.\nOnly run A calls/);
    assert.equal(status, 2);
  });

  it('refuses a bad tolerance or line', () => {
    for (const args of [
      ['--tolerance', 'tiny'],
      ['--tolerance', '-1'],
      ['--ignore', 'solver.c:1'],
      ['--at', 'solver.c:1'],
      ['--calls', '9-3'],
    ]) {
      assert.equal(rankscope(['diff', base, base, ...args]).status, 2, args.join(' '));
    }
  });
});

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { json, rankscope, record } from '../../support/cli';
import { BOTH_MPIS, compile, locationOf, MPICH, OPEN_MPI, sourcePath } from '../../support/programs';

/** The lines of a program, by the name that they are marked with. */
function markedLines(source) {
  const marked = new Map();
  for (const [index, text] of readFileSync(sourcePath(source), 'utf8').split('\n').entries()) {
    const name = /\/\/ \[(.*)\]/.exec(text)?.[1];
    if (name) marked.set(name, [...(marked.get(name) ?? []), index + 1]);
  }
  return marked;
}

/** Checks that the findings are one for each mark, and returns them by its name. */
function assertRaces(findings, source) {
  const races = {};
  for (const [name, lines] of markedLines(source)) {
    races[name] = findings.find(({ locations }) => lines.includes(locations[0].line));
    assert.ok(races[name], `${name} is not among ${JSON.stringify(findings.map(({ message }) => message))}`);
    assert.deepEqual([races[name].kind, races[name].severity], ['rma-race', 'error'], name);
    const named = races[name].locations.map(({ line }) => line);
    assert.deepEqual(
      lines.filter((line) => !named.includes(line)),
      [],
      name,
    );
  }
  assert.deepEqual(
    findings.filter((finding) => !Object.values(races).includes(finding)),
    [],
  );
  return races;
}

const reportOf = (mpi, ranks, program, ...words) =>
  json('report', record(mpi.launch(ranks, program, ...words)).directory);

for (const mpi of BOTH_MPIS) {
  describe(`races of one-sided calls with ${mpi.name}`, () => {
    const source = 'races/one_sided.c';
    const program = () => compile(source, mpi, [mpi === MPICH ? '-O0' : '-O2']);

    it('are named with their ranks, lines and bytes', () => {
      const races = assertRaces(reportOf(mpi, 3, program()).findings, source);
      assert.deepEqual(races['put-get'].ranks, [0, 1]);
      for (const [name, pattern] of Object.entries({
        'put-get':
          /MPI_Put .* on rank 0 writes bytes 8–15 of rank 2's window, which MPI_Get .* on rank 1 reads/,
        strided: /12 bytes among bytes 8–27/,
        operators: /use MPI_SUM and MPI_MAX/,
        types: /use MPI_INT and MPI_FLOAT/,
        'store-under-get': /byte 12 of rank 1's window, which rank 1 changes/,
        'store-under-put': /byte 4 of rank 2's window, which rank 2 changes/,
        'store-under-lock': /byte 8 of rank 1's window, which rank 1 changes before MPI_Barrier/,
        'wrong-flush': /names rank 0 and not the target, rank 1/,
        'local-flush': /only at its origin/,
        shared: /MPI_Put .* reads 4 bytes/,
      }))
        assert.match(races[name].message, pattern);
    });

    it('are not reported once the accesses are ordered, and order by a flag is left open', () => {
      const { findings, unchecked } = reportOf(mpi, 3, program(), 'ordered');
      assert.deepEqual(findings, []);
      assert.equal(unchecked.length, 1);
      assert.match(unchecked[0], /a flag.*: MPI_Get \S+ with MPI_Put \S+$/);
    });
  });

  describe(`the data of one-sided calls with ${mpi.name}`, () => {
    const source = 'races/accumulates.c';
    const at = (name) => ['--at', `accumulates.c:${locationOf(source, `[${name}]`).line}`];
    let directory;
    before(() => ({ directory } = record(mpi.launch(3, compile(source, mpi)))));

    it('shows accumulates as reductions that start from the window', () => {
      assert.deepEqual(json('report', directory).findings, []);
      const [sum, ...others] = json('reductions', directory, ...at('sum'));
      assert.deepEqual(others, []);
      assert.deepEqual([sum.op, sum.root, sum.window, sum.expected], ['MPI_SUM', 0, [100, 200], [103, 233]]);
      assert.deepEqual(
        sum.ranks.map(({ input, result }) => [input, result]),
        [
          [
            [0, 10],
            [103, 233],
          ],
          [[1, 11], null],
          [[2, 12], null],
        ],
      );
      assert.deepEqual(
        json('reductions', directory, ...at('minloc')).map(({ expected, ranks }) => [
          expected,
          ranks[0].result,
        ]),
        [
          [0, 0],
          [1, 1],
          [-1, -1],
        ].map(([value, index]) => [[{ value, index }], [{ value, index }]]),
      );
    });

    it('shows what is fetched, and what a window holds', () => {
      const listing = (name) => rankscope(['buffers', directory, ...at(name), '--rank', '0']).stdout;
      assert.match(
        listing('get'),
        /received 2 × .* in fetched, 8 B, from rank 0, displacement 1\n[^]*103[^]*233/,
      );
      assert.match(listing('pairs'), /window after the call: 3 × .*pair in best.*\n.*cost +owner\n/);
      assert.match(listing('closing'), /window after the call: 3 × [^]*0\n.*103\n.*233\n/);
    });
  });
}

describe('one-sided calls', () => {
  it("have their sum checked against the owner's window", () => {
    const { findings } = reportOf(OPEN_MPI, 3, compile('races/accumulates.c', OPEN_MPI), 'spoil');
    assert.deepEqual(
      findings.map(({ kind }) => kind),
      ['rma-race'],
    );
    assert.match(
      findings[0].message,
      /element 1 comes out wrong in rank 0's window, .* where 233 is expected/,
    );
  });

  it('get no error where the library misplaces their window', () => {
    const { findings } = reportOf(MPICH, 2, compile('races/odd_size.c', MPICH));
    assert.deepEqual(
      findings.map(({ kind, severity }) => [kind, severity]),
      [['reduction-wrong-result', 'info']],
    );
    assert.match(findings[0].message, /MPICH 4.* has misplaced the window/);
  });

  it('are checked late in a job that makes too many to record', () => {
    const program = compile('races/late.c', OPEN_MPI, ['-O2']);
    assertRaces(reportOf(OPEN_MPI, 2, program).findings, 'races/late.c');
    const { findings, unchecked } = reportOf(OPEN_MPI, 2, program, 'ordered');
    assert.deepEqual(findings, []);
    assert.match(unchecked.join('\n'), /rma-race covers [\d,]+ of 100,022 one-sided calls/);
  });
});

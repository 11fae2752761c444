import assert from 'node:assert/strict';
import { json, rankscope, record } from '../../support/cli';
import { BOTH_MPIS, compile, locationOf, OPEN_MPI, sourcePath } from '../../support/programs';
import { atLine, only, reductionFindings } from '../../support/reductions';

const FORMS = 'reductions/forms.c';
const byRank = (reduction, field) =>
  reduction.ranks.toSorted((a, b) => a.rank - b.rank).map((member) => member[field]);

for (const mpi of BOTH_MPIS) {
  describe(`reductions on ${mpi.name}`, () => {
    it('gives the tie of minloc_tie.c to rank 1', () => {
      const { directory } = record(mpi.launch(4, compile('cases/minloc_tie.c', mpi)));
      const { call, op, datatype, count, location, expected, winners, status, ranks } = only(
        json('reductions', directory),
      );
      const best = [{ value: 1.5, index: 1 }];
      assert.deepEqual(
        { call, op, datatype, count, location, expected, winners, status },
        {
          call: 'MPI_Allreduce',
          op: 'MPI_MINLOC',
          datatype: 'MPI_DOUBLE_INT',
          count: 1,
          location: locationOf('cases/minloc_tie.c'),
          expected: best,
          winners: [1],
          status: 'complete',
        },
      );
      assert.deepEqual(
        ranks.map(({ rank, input, result }) => ({ rank, input, result })),
        [4, 1.5, 4, 1.5].map((value, rank) => ({ rank, input: [{ value, index: rank }], result: best })),
      );
      assert.deepEqual(json('report', directory).findings, []);
      assert.match(
        rankscope(['reductions', directory]).stdout,
        /rank 1 +\(1\.5, 1\) wins\n[^]*expected +\(1\.5, 1\)/,
      );
    });

    describe('in every form', () => {
      let directory, all;
      const at = (marker) => only(atLine(all, FORMS, `/* ${marker} */`));
      before(() => {
        ({ directory } = record(mpi.launch(3, compile(FORMS, mpi)), { flags: ['--replay-user-ops'] }));
        all = json('reductions', directory);
      });

      it('are complete and raise no finding', () => {
        assert.deepEqual(
          all.filter(({ status }) => status !== 'complete'),
          [],
        );
        assert.deepEqual(reductionFindings(directory), []);
      });

      for (const [marker, results] of Object.entries({
        REDUCE: [null, [6, 60], null],
        INCLUSIVE: [[1], [3], [6]],
        EXCLUSIVE: [null, [1], [2]],
        UNEVEN: [[6, 60], [], [600]],
        BLOCK: [[3], [30], [300]],
        NONBLOCKING: [[1], [1], [1]],
        'IN PLACE': [[6], [6], [6]],
        EMPTY: [[], [], []],
        'INTER ALL': [[2], [4], [2]],
        'INTER ROOT': [null, null, [2]],
        'INTER BLOCK': [[20], [4, 40], [2]],
        'USER ALL': Array(3).fill([{ field0: 24, field1: 23 }]),
        'USER SCAN': [
          [2, 1],
          [6, 5],
          [24, 23],
        ].map(([field0, field1]) => [{ field0, field1 }]),
      })) {
        it(`expects what each rank gets: ${marker.toLowerCase()}`, () => {
          const reduction = at(marker);
          const expected = byRank(reduction, 'expected').map((own, rank) =>
            own === undefined ? results[rank] && reduction.expected : own,
          );
          assert.deepEqual([byRank(reduction, 'result'), expected], [results, results]);
        });
      }

      it('keeps the input of a reduction in place', () => {
        assert.deepEqual(byRank(at('IN PLACE'), 'input'), [[1], [2], [3]]);
      });

      it('joins ranks that call from different lines', () => {
        assert.deepEqual(byRank(at('TWO SITES'), 'input'), [[1], [20], [30]]);
      });

      it('lists each start of a persistent reduction', () => {
        assert.deepEqual(
          atLine(all, FORMS, 'PERSISTENT').map(({ expected }) => expected),
          [[3], [6], [9]],
        );
      });

      it("folds in the communicator's order and shows world ranks", () => {
        const pair = only(atLine(all, FORMS, 'SUBGROUP').filter(({ ranks }) => ranks.length === 2));
        assert.deepEqual(
          pair.ranks.map(({ rank, localRank, expected }) => [rank, localRank, expected]),
          [
            [2, 0, [3]],
            [0, 1, [4]],
          ],
        );
      });

      it('expects the exactly rounded sum', () => {
        assert.deepEqual(at('CANCELLING').expected, [1]);
      });

      it("names a user's operator, and replays it with the program's state", () => {
        const { op, userOp } = at('USER ALL');
        assert.deepEqual(
          [op, userOp],
          ['compose', { function: 'compose', location: locationOf(FORMS, 'COMPOSE'), commutes: false }],
        );
        const pair = only(atLine(all, FORMS, 'USER STATE').filter(({ ranks }) => ranks.length === 2));
        assert.deepEqual(pair.expected, [
          { field0: 6, field1: 5 },
          { field0: 0, field1: 1002 },
        ]);
      });
    });

    it('leaves the job unharmed when a replayed operator misbehaves', () => {
      const command = mpi.launch(2, compile('reductions/unruly_op.c', mpi));
      const { directory, stdout } = record(command, { flags: ['--replay-user-ops'] });
      assert.equal(stdout, 'total 8, shared 0, signals 0\n'.repeat(2));
      assert.deepEqual(
        json('reductions', directory).map(({ expected }) => expected),
        [[2], null, null, null],
      );
    });
  });
}

describe('rankscope reductions', () => {
  let directory;
  before(() => ({ directory } = record(OPEN_MPI.launch(3, compile(FORMS, OPEN_MPI)))));

  it("runs no user's operator unless asked", () => {
    const { expected, ranks } = only(atLine(json('reductions', directory), FORMS, 'USER ALL'));
    assert.deepEqual([expected, ranks[0].result], [null, [{ field0: 24, field1: 23 }]]);
  });

  it('says which ranks never entered a reduction, and which were waiting', () => {
    const job = record(OPEN_MPI.launch(2, compile('reductions/abandoned.c', OPEN_MPI)), { exitCode: 3 });
    const { status, expected, ranks } = only(json('reductions', job.directory));
    assert.deepEqual([status, expected], ['in-progress', null]);
    assert.deepEqual(
      ranks.map(({ state, input, result }) => [state, input, result]),
      [
        ['waiting', [7], null],
        ['absent', null, null],
      ],
    );
  });

  it('replays operators written in Fortran and Python', () => {
    const programs = [
      [compile('reductions/user_op.f90', OPEN_MPI)],
      ['/usr/bin/python3', sourcePath('reductions/user_op.py')],
    ];
    for (const program of programs) {
      const job = record(OPEN_MPI.launch(2, ...program), { flags: ['--replay-user-ops'] });
      assert.deepEqual(only(json('reductions', job.directory)).expected, [12], program.join(' '));
    }
  });

  it("notes a user's operator whose result depends on how the MPI groups the ranks", () => {
    const command = OPEN_MPI.launch(4, compile('reductions/halving_op.c', OPEN_MPI));
    const job = record(command, { flags: ['--replay-user-ops'] });
    assert.equal(job.stdout, '120\n');
    const { kind, severity, message } = only(reductionFindings(job.directory));
    assert.deepEqual([kind, severity], ['reduction-wrong-result', 'info']);
    assert.match(message, /mean gives 170 in rank order/);
  });

  it('narrows the listing by line, calls and elements', () => {
    const at = (marker) => ['--at', `forms.c:${locationOf(FORMS, marker).line}`];
    assert.equal(json('reductions', directory, ...at('PERSISTENT'), '--limit', '2').length, 2);
    const { count, expected, ranks } = only(
      json('reductions', directory, ...at('/* REDUCE'), '--elements', '1'),
    );
    assert.deepEqual([count, expected, ranks[2].input], [2, [6], [3]]);
  });

  it('refuses a line without reductions, and a limit that is no count', () => {
    for (const [args, message] of [
      [['--at', 'orms.c'], /No reduction was called from orms\.c/],
      [['--limit', '0'], /whole number from 1/],
    ]) {
      const { status, stderr } = rankscope(['reductions', directory, ...args]);
      assert.equal(status, 2);
      assert.match(stderr, message);
    }
  });
});

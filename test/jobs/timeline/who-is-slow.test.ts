import assert from 'node:assert/strict';
import { json, rankscope, record } from '../../support/cli';
import { scriptOf } from '../../support/launches';
import { BOTH_MPIS, compile, locationOf, OPEN_MPI, sourcePath } from '../../support/programs';

const PROGRAM = 'timeline/imbalance.c';
/** What a busy machine may add to a rank's time between two calls. */
const SLACK = 0.25;

const assertNear = (actual, expected, slack = SLACK) =>
  assert.ok(Math.abs(actual - expected) <= slack, `${actual} is not near ${expected}`);

/** Runs launches side by side. `of` gives one's balance, with the time outside MPI that each rank has measured. */
function recordModes(lines) {
  const { directory, stdout } = record(scriptOf(...lines.flatMap((line) => [line, '&']), 'wait'));
  const { launches, balance } = json('report', directory);
  const of = (mode) => {
    const { world } = launches.find(({ command }) => command.includes(mode));
    const launch = balance.launches.find((one) => one.world === world);
    const measured = (rank) => Number(new RegExp(`^${mode} ${rank} (.*)`, 'm').exec(stdout)?.[1]);
    return { ...launch, ranks: launch.ranks.map((rank) => ({ ...rank, measured: measured(rank.rank) })) };
  };
  return { directory, of };
}

for (const mpi of BOTH_MPIS) {
  describe(`who is slow, on ${mpi.name}`, () => {
    let job;
    const line = (ranks, mode) => mpi.launch(ranks, compile(PROGRAM, mpi), mode);
    before(
      () => (job = recordModes([line(3, 'steps'), line(2, 'even'), line(2, 'turns'), line(2, 'apart')])),
    );

    it('names the slow rank and its line, with the times that the program measures', () => {
      const { slowRanks, ranks, imbalance } = job.of('steps');
      assert.deepEqual(slowRanks, [1]);
      for (const { outsideSeconds, measured, estimated } of ranks) {
        assertNear(outsideSeconds, measured);
        assert.deepEqual(estimated, []);
      }
      const outside = ranks.map(({ outsideSeconds }) => outsideSeconds);
      assertNear(imbalance, (3 * outside[1]) / (outside[0] + outside[1] + outside[2]) - 1, 1e-9);
      assertNear(ranks[0].waitingSeconds, outside[1] - outside[0], 2 * SLACK);
      assert.deepEqual(
        [ranks[1].awaitedAt[0].call, ranks[1].awaitedAt[0].location],
        ['MPI_Allreduce', locationOf(PROGRAM, '// SUM')],
      );
    });

    it('has the same waits as "rankscope waiting"', () => {
      const { world, ranks } = job.of('steps');
      const { sites } = json('waiting', job.directory, '--world', `${world}`);
      const total = (items, field) => items.reduce((sum, item) => sum + item[field], 0);
      assertNear(total(ranks, 'waitingSeconds'), total(sites, 'waitedSeconds'), 1e-6);
    });

    it('names nobody in a balanced launch, even if its ranks wait for each other in turn', () => {
      assert.deepEqual([job.of('even').slowRanks, job.of('turns').slowRanks], [[], []]);
      for (const { awaitedAt } of job.of('turns').ranks) assert.equal(awaitedAt[0].call, 'MPI_Allreduce');
    });

    it('leaves out MPI_Init and MPI_Finalize, but for a wait in that', () => {
      const { slowRanks, ranks } = job.of('apart');
      assert.deepEqual([slowRanks, ranks[1].awaitedAt.map(({ call }) => call)], [[1], ['MPI_Finalize']]);
      for (const { mpiSeconds, waitingSeconds } of ranks) assertNear(mpiSeconds, waitingSeconds, 0.02);
      assert.ok(ranks[0].waitingSeconds > 0.5 && ranks[1].waitingSeconds === 0);
    });

    it('prints one table, with the launches that have a slow rank first', () => {
      const { stdout } = rankscope(['report', job.directory]);
      const { world } = job.of('steps');
      assert.match(stdout, new RegExp(`^Launch ${world}: Rank 1 is slow: [\\d.]+ s outside MPI`, 'm'));
      assert.match(
        stdout,
        new RegExp(`^ +${world}/1 .* \\+\\d+% +MPI_Allreduce \\(imbalance.c:\\d+\\) [\\d.]+ s$`, 'm'),
      );
      assert.equal(stdout.match(/ is slow: /g).length, 2);
    });
  });
}

describe('who is slow, where not every wait is known', () => {
  let job;
  before(() => {
    const python = (mode) =>
      OPEN_MPI.launch(2, '/usr/bin/python3', sourcePath('timeline/imbalance.py'), mode);
    const busy = (mode) => OPEN_MPI.launch(2, compile(PROGRAM, OPEN_MPI), mode);
    job = recordModes([busy('busy-sums'), busy('busy-shifts'), python('listens'), python('polls')]);
  });

  for (const [mode, call] of [
    ['busy-sums', 'MPI_Allreduce'],
    ['busy-shifts', 'MPI_Sendrecv'],
  ]) {
    it(`finds one long delay among sampled calls of ${call}, and marks the wait as an estimate`, () => {
      const {
        ranks: [waiter, late],
      } = job.of(mode);
      assert.deepEqual([waiter.estimated, late.awaitedAt[0].call], [['waitingSeconds'], call]);
      assertNear(late.outsideSeconds - waiter.outsideSeconds, late.measured, 0.5);
      assert.ok(waiter.waitingSeconds > 0.75 * late.measured, `${waiter.waitingSeconds}`);
      assert.ok(late.awaitedAt[0].seconds > 0.75 * late.measured, `${late.awaitedAt[0].seconds}`);
    });
  }

  it('is not misled by a thread that always waits for a message', () => {
    const { slowRanks, ranks } = job.of('listens');
    assert.deepEqual(slowRanks, [1]);
    assert.ok(
      ranks.every(
        ({ estimated, outsideSeconds }) => estimated.includes('outsideSeconds') && outsideSeconds > 0.3,
      ),
    );
  });

  it('never blames a rank that sleeps between polls', () => {
    const { slowRanks, ranks } = job.of('polls');
    assert.ok(!slowRanks.includes(0) && ranks[0].estimated.includes('outsideSeconds'));
  });
});

import assert from 'node:assert/strict';
import { slowTable } from '../../../extension/features/jobs/slow-table';
import { siteOf } from '../../support/model-job';

/** A launch of 2 s, in which each rank works for 1 s, and the slow one throughout. */
function launchOf(size, { world = 0, slow = -1, oneOfSeveral = false, fields = () => ({}) } = {}) {
  const ranks = Array.from({ length: size }, (_, rank) => ({
    process: { id: rank, rank, world, oneOfSeveral, mpi: {} },
    ...(rank === slow ? { outside: 2, inMpi: 0, waiting: 0 } : { outside: 1, inMpi: 1, waiting: 0.05 }),
    ...{ slow: rank === slow, doubt: null, emptyPolls: 0, waitingIsExact: true, awaitedAt: [] },
    ...fields(rank),
  }));
  const outside = { median: 1, ...(slow < 0 ? { mean: 1, most: 1 } : { mean: 1 + 1 / size, most: 2 }) };
  return { world, ranks, seconds: 2, outside };
}

describe('the table of who is slow', () => {
  it('has a few rows for 4,096 ranks, the slow one first', () => {
    const { rows, verdicts, isShortened } = slowTable([launchOf(4096, { slow: 2730 })], 5);
    assert.deepEqual(
      rows.map(({ label, imbalance }) => [label, imbalance]),
      [
        ['2730', '+100%'],
        ['0', '0%'],
        ['1', '0%'],
        ['4,092 others, mean', '0%'],
        ['4095', '0%'],
      ],
    );
    assert.match(
      verdicts[0],
      /^Rank 2730 is slow: 2.00 s outside MPI, against a median of 1.00 s. The imbalance is 100%/,
    );
    assert.ok(isShortened);
  });

  it('shows the rank that all wait for, though it has no more time outside MPI', () => {
    const awaitedAt = [{ site: siteOf('MPI_Barrier', 75), seconds: 4000, isExact: true }];
    const launch = launchOf(4096, { fields: (rank) => (rank === 2730 ? { awaitedAt } : {}) });
    const [first] = slowTable([launch], 8).rows;
    assert.deepEqual([first.label, first.awaitedAt[0].place], ['2730', 'model.c:75']);
  });

  it('shows those of many launches that have a slow rank, and names the rest of them', () => {
    const launches = Array.from({ length: 200 }, (_, world) =>
      launchOf(4, { world, oneOfSeveral: true, slow: world % 50 === 49 ? 2 : -1 }),
    );
    const { rows, notes } = slowTable(launches, 8);
    assert.deepEqual(
      rows.filter(({ slow }) => slow).map(({ label }) => label),
      ['49/2', '99/2'],
    );
    assert.deepEqual(notes, ['198 more launches are not listed. There are slow ranks in launches 149, 199.']);
    assert.equal(slowTable(launches, Infinity).rows.length, 800);
  });

  it('does not call a launch even where polling may hide a slow rank', () => {
    const fields = (rank) => (rank === 1 ? { emptyPolls: 3 } : { emptyPolls: 400, doubt: 'polls' });
    const { verdicts, rows } = slowTable([launchOf(3, { fields })], 8);
    assert.match(
      verdicts[0],
      /polling can hide one. Rank 1 polls in vain least: 3 times, against a median of 400\./,
    );
    assert.deepEqual(
      rows.map(({ outside }) => outside),
      ['≈ 1.00 s', '1.00 s', '≈ 1.00 s'],
    );
    assert.match(slowTable([launchOf(3)], 8).verdicts[0], /^No rank stands out as slow\. /);
  });
});

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { CollectiveInstances } from '../../../extension/features/timeline/collective-instances';
import { formatShare, parseRange } from '../../../extension/features/timeline/views';
import { SiteTally, Wait } from '../../../extension/features/timeline/waiting';
import { rulerOf, within, zoomed } from '../../../webview/timeline/zoom';

describe('waiting in a collective', () => {
  const ARRIVALS = [1, 5, 3, 9];

  /** For each rank, whom it waited for and how long, or null if that is not known. All leave at 10. */
  function waitsIn(call, root, arrivals = ARRIVALS) {
    const instances = new CollectiveInstances();
    const communicator = { id: 'world', members: [0, 1, 2, 3], remoteMembers: null };
    const tallies = arrivals.map((time, rank) => {
      const tally = new SiteTally();
      const wait = new Wait(tally, rank, time, 10).expectPartner();
      instances.arrive(rank, time, { site: { call }, communicator, sequence: 1, root })?.await(rank, wait);
      return tally;
    });
    return tallies.map(({ calls, waitedFor }) => (calls > 0 ? [...waitedFor].flat() : null));
  }

  it('is charged to the last rank that each member needs', () => {
    assert.deepEqual(waitsIn('MPI_Allreduce', null), [[3, 8], [3, 4], [3, 6], []]);
    assert.deepEqual(waitsIn('MPI_Bcast', 1), [[1, 4], [], [1, 2], []]);
    assert.deepEqual(waitsIn('MPI_Reduce', 2), [[2, 2], [], [3, 6], []]);
    assert.deepEqual(waitsIn('MPI_Scan', null), [[], [], [1, 2], []]);
  });

  it('is not judged where a member was not kept, or among neighbours', () => {
    assert.deepEqual(waitsIn('MPI_Allreduce', null, [1, 5, 3]), [null, null, null]);
    assert.deepEqual(waitsIn('MPI_Neighbor_alltoall', null), [null, null, null, null]);
  });
});

describe("the timeline's controls", () => {
  it('label any zoom with few, distinct and short times that are visible', () => {
    const from = fc.double({ min: 0, max: 1e5, noNaN: true });
    const exponent = fc.double({ min: -7, max: 5, noNaN: true });
    fc.assert(
      fc.property(from, exponent, (start, power) => {
        const [length, slack] = [10 ** power, 1e-10];
        const { ticks } = rulerOf({ from: start, to: start + length }, 640);
        assert.ok(ticks.length >= 3 && ticks.length <= 11);
        assert.ok(ticks.slice(0, -1).every(({ label }) => label));
        assert.equal(new Set(ticks.map(({ label }) => label)).size, ticks.length);
        for (const { time, label } of ticks) {
          assert.ok(time >= start - slack && time <= start + length + slack && label.length <= 10, label);
        }
      }),
      { seed: 1 },
    );
  });

  it('keep each label inside the ruler and clear of the next, for any length, zoom and width', () => {
    // DejaVu Sans, the widest of the usual fonts, at 11 px. The others are digits.
    const WIDTHS = { '+': 9.22, '.': 3.5, ' ': 3.5, m: 10.72, s: 5.73 };
    const endOf = ({ left, label }) => [...label].reduce((end, one) => end + (WIDTHS[one] ?? 7), left + 5);
    const power = (min, max) => fc.integer({ min: 100 * min, max: 100 * max }).map((n) => 10 ** (n / 100));
    const start = fc.oneof(fc.constant(0), power(-6, 7));
    fc.assert(
      fc.property(start, power(-7, 7), fc.integer({ min: 1, max: 4000 }), (from, length, width) => {
        const labelled = rulerOf({ from, to: from + length }, width).ticks.filter(({ label }) => label);
        assert.ok(labelled.length >= Math.floor(width / 320));
        for (const [index, tick] of labelled.entries())
          assert.ok(tick.left >= 0 && endOf(tick) <= (labelled[index + 1]?.left ?? width), tick.label);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  it('keep the tick at the end of a job, without the label that has no room', () => {
    const labels = (to) => rulerOf({ from: 0, to }, 300).ticks.map(({ label }) => label);
    assert.deepEqual(labels(3.02), ['0 s', '1 s', '2 s', '']);
    assert.deepEqual(labels(3.5), ['0 s', '1 s', '2 s', '3 s']);
    assert.deepEqual(labels(0), []);
  });

  it('zoom about the pointer and stay within the job', () => {
    assert.deepEqual(zoomed({ from: 0, to: 8 }, 0.5, 2), { from: 1, to: 5 });
    assert.deepEqual(within({ from: 7, to: 11 }, { from: 0, to: 8 }), { from: 4, to: 8 });
    assert.equal(within({ from: -1, to: 9 }, { from: 0, to: 8 }), null);
  });

  it('read ranges of ranks, and never round a share to all or none', () => {
    assert.deepEqual(['3', ' 0-63 ', '5-2', 'x', ''].map(parseRange), [
      { first: 3, last: 3 },
      { first: 0, last: 63 },
      null,
      null,
      null,
    ]);
    assert.deepEqual(
      [0, 1, 9999, 10000].map((part) => formatShare(part, 10000)),
      ['0%', '<1%', '99%', '100%'],
    );
  });
});

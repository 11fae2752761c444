import assert from 'node:assert/strict';
import { LockOrder } from '../../../extension/features/races/one-sided/lock-order';
import { RankHistory } from '../../../extension/features/races/one-sided/rank-history';
import { shareEpoch } from '../../../extension/features/races/one-sided/search';
import { pack, runsOf } from '../../../extension/layout/byte-runs';

const world = { id: 'world', remoteMembers: null };
const window = { id: 'window', remoteMembers: null };
const MICROSECOND = 10_000;

const access = (time, fields = {}) => ({
  kind: 'access',
  time,
  window,
  target: 2,
  access: 'put',
  mode: 'sharedLock',
  epoch: 1,
  lastCallEnd: 0,
  lastCollective: null,
  lastSite: null,
  ...fields,
});
const flush = (time) => ({ kind: 'flush', time, window, target: 2, isLocal: false });
const signal = (time) => ({ kind: 'signal', time, sharedUnlockOf: null });
const call = (time, name, sequence) => ({
  kind: 'nextCall',
  time,
  site: { call: name },
  collective: sequence ? { communicator: world, sequence } : null,
});
const after = (sequence, time) => ({
  lastCollective: { communicator: world, sequence },
  lastCallEnd: time * MICROSECOND,
});

/** Whether rank 0's first access precedes rank 1's, in a job whose communication events have ended. */
function precedes(first, second, { hosts = ['a', 'a'], threads = 1, isFinished = true } = {}) {
  const histories = hosts.map(
    (host, rank) =>
      new RankHistory({ rank, host, sites: [], channels: () => [], metadata: { about: () => [] } }),
  );
  const [a, b] = [first, second].map((records, rank) => {
    const history = histories[rank];
    history.isFinished = isFinished;
    const [added] = records.map((record) =>
      record === 'lost'
        ? history.loseRecords()
        : history.add({ ...record, ticks: record.time * MICROSECOND }),
    );
    return added;
  });
  const recording = {
    snapshot: { phase: isFinished ? 'ended' : 'running' },
    threadEnds: () => ({ threads: Array(threads) }),
  };
  return new LockOrder(recording, histories).precedes(a, b);
}

describe('the order of accesses under locks', () => {
  const thenBarrier = [access(1), flush(2), call(3, 'MPI_Barrier', 7)];

  it('follows from the side of a barrier, whatever the clocks say', () => {
    for (const hosts of [
      ['a', 'a'],
      ['a', 'b'],
    ]) {
      assert.equal(precedes(thenBarrier, [access(9, after(6, 8))], { hosts }), 'no');
      assert.equal(precedes(thenBarrier, [access(9, after(7, 8))], { hosts }), 'yes');
    }
  });

  it('is not known after a message that may have arrived', () => {
    const thenSend = [access(1), flush(2), call(5, 'MPI_Send')];
    assert.equal(precedes(thenSend, [access(9, after(1, 8))]), 'unknown');
    assert.equal(precedes(thenSend, [access(9, after(1, 4))]), 'no');
    assert.equal(precedes(thenSend, [access(9, after(1, 4))], { hosts: ['a', 'b'] }), 'unknown');
  });

  it('is not known after a flag that may have been seen', () => {
    const thenFlag = [access(1), flush(2), signal(5), call(6, 'MPI_Barrier', 7)];
    assert.equal(precedes(thenFlag, [access(9, { ...after(6, 0), mayWatch: true })]), 'unknown');
    assert.equal(precedes(thenFlag, [access(4, { ...after(6, 0), mayWatch: true })]), 'no');
    assert.equal(precedes(thenFlag, [access(9, after(6, 0))]), 'no');
  });

  it('is not known where threads communicate, records are lost, or more may come', () => {
    const early = [access(9, { ...after(6, 8), mayWatch: true })];
    assert.equal(precedes(thenBarrier, early, { threads: 2 }), 'unknown');
    assert.equal(precedes([access(1), 'lost', flush(20)], early), 'unknown');
    assert.equal(precedes([access(1), flush(2), 'lost', call(20, 'MPI_Barrier', 7)], early), 'unknown');
    assert.equal(precedes([access(1)], early, { isFinished: false }), 'unknown');
    assert.equal(precedes([access(1)], early), 'no');
  });
});

describe('series of fence epochs', () => {
  it('share an epoch exactly where their lists do', () => {
    const all = [1, 2, 5].flatMap((first) =>
      [1, 2, 3, 4, 6].flatMap((stride) =>
        [0, 1, 7].map((more) => ({ first, stride, last: first + more * stride })),
      ),
    );
    const list = ({ first, last, stride }) =>
      Array.from({ length: (last - first) / stride + 1 }, (_, index) => first + index * stride);
    for (const a of all)
      for (const b of all)
        assert.equal(
          shareEpoch(a, b),
          list(a).some((epoch) => list(b).includes(epoch)),
          JSON.stringify([a, b]),
        );
  });
});

describe("a datatype's bytes", () => {
  const named = (size) => ({ kind: 'named', size, extent: size });

  it('leave out holes, and are packed in the order of the type map', () => {
    const pair = { ...named(6), extent: 8, pair: { value: named(2), index: named(4), indexOffset: 4 } };
    assert.deepEqual(
      runsOf(pair, 2).map(({ start, end }) => [start, end]),
      [
        [0, 2],
        [4, 10],
        [12, 16],
      ],
    );
    const blocks = [2, 0].map((offset) => ({ offset, count: 1, datatype: named(1) }));
    const backwards = { kind: 'derived', size: 4, extent: 8, repeat: 2, stride: 4, blocks };
    const memory = Uint8Array.from({ length: 16 }, (_, index) => index);
    assert.deepEqual([...pack(memory, 1, runsOf(backwards, 2))], [3, 1, 7, 5, 11, 9, 15, 13]);
  });
});

import assert from 'node:assert/strict';
import path from 'node:path';
import { callsByName, totalsByLine } from '../../../extension/core/totals';
import { ALL_MPIS, locationOf, MPICH_5, scratch } from '../../support/programs';
import { capturesOf, recordProgram, sitesOf } from '../../support/recordings';

const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

for (const mpi of ALL_MPIS) {
  describe(`point-to-point calls on ${mpi.name}`, () => {
    let job, captures;
    const select = (rank, direction) => captures.filter((c) => c.rank === rank && c.direction === direction);
    const messagesOf = (list) => list.map(({ tag, peer, values }) => ({ tag, peer, values }));
    const expected = (peer, own) => [
      ...range(1, 19).map((tag) => ({ tag, peer, values: range(tag, tag + 2) })),
      ...range(0, 2).map((round) => ({ tag: 20, peer, values: [20, 21, round] })),
      ...[30 + own, 40 + own].map((tag) => ({ tag, peer, values: range(tag, tag + 2) })),
    ];

    before(async () => {
      const { recording } = await recordProgram(mpi, 2, 'probe/messages.c');
      job = recording.snapshot;
      captures = await capturesOf(recording);
    });

    it('keeps every send', () => assert.deepEqual(messagesOf(select(0, 'send')), expected(1, 0)));

    it('keeps what arrived, however the receive was completed', () => {
      assert.deepEqual(messagesOf(select(1, 'receive')), expected(0, 0));
    });

    it('credits a receive to the call and line that named its buffer', () => {
      const calls = new Map(select(1, 'receive').map(({ tag, call }) => [tag, call]));
      assert.deepEqual(
        [1, 3, 4, 5, 20, 30].map((tag) => calls.get(tag)),
        ['MPI_Recv', 'MPI_Mrecv', 'MPI_Imrecv', 'MPI_Irecv', 'MPI_Recv_init', 'MPI_Sendrecv'],
      );
      const {
        site,
        calls: count,
        bytesReceived,
      } = totalsByLine(job.processes[1]).find((line) => line.site.call === 'MPI_Irecv');
      assert.deepEqual(
        [site.location, count, bytesReceived],
        [locationOf('probe/messages.c', 'IRECV'), 16, 15 * 12],
      );
    });

    it('counts the same bytes on both sides, by peer', () => {
      const bytes = (rank, peer, field) =>
        job.processes[rank].sites
          .flatMap(({ peers }) => peers)
          .reduce((sum, row) => sum + (row.peer === peer ? row[field] : 0), 0);
      assert.deepEqual(
        [
          bytes(0, 1, 'bytesSent'),
          bytes(1, 0, 'bytesReceived'),
          bytes(1, 0, 'bytesSent'),
          bytes(0, 1, 'bytesReceived'),
        ],
        [24 * 12, 24 * 12, 24, 24],
      );
    });

    it('is complete, with nothing pending', () => {
      assert.deepEqual([job.complete, job.dropped, job.cut, job.gaps], [true, 0, 0, []]);
      assert.deepEqual(
        job.processes.flatMap(({ pendingRequests }) => pendingRequests),
        [],
      );
      assert.match(job.processes[0].mpi.library, /^(Open MPI|MPICH) \d+\.\d+\.\d+$/);
    });
  });

  describe(`collectives and communicators on ${mpi.name}`, () => {
    let job, captures;
    const select = (call, direction) =>
      captures.filter((c) => c.call.replace('MPIX', 'MPI') === call && c.direction === direction);
    const byRank = (call, direction) =>
      range(0, 2).map((rank) => {
        const own = select(call, direction).filter((capture) => capture.rank === rank);
        return own.length > 0 ? own.map(({ values }) => values.join()).join(';') : null;
      });

    before(async () => {
      const args = [path.join(scratch(), 'data')];
      const { recording } = await recordProgram(mpi, 3, 'probe/collectives.c', { args });
      job = recording.snapshot;
      captures = await capturesOf(recording);
    });

    const BUFFERS = {
      MPI_Bcast: [[null, '10,11', null], ['10,11', null, '10,11']],
      MPI_Gather: [['0', '10', '20'], [null, null, '0,10,20']],
      MPI_Gatherv: [['0', '', '20,21'], ['0,20,21', null, null]],
      MPI_Scatter: [['0,1,2,3,4,5', null, null], ['0,1', '2,3', '4,5']],
      MPI_Scatterv: [[null, '15,10,11', null], ['15', '', '10,11']],
      MPI_Allgather: [['0', '11', '22'], ['0,11,22', '0,11,22', '0,11,22']],
      MPI_Allgatherv: [['0', '', '20,21'], ['0,20,21', '0,20,21', '0,20,21']],
      MPI_Alltoall: [['0,1,2', '10,11,12', '20,21,22'], ['0,10,20', '1,11,21', '2,12,22']],
      MPI_Alltoallv: [['2,1,0', '12,11,10', '22,21,20'], ['2,12,22', '1,11,21', '0,10,20']],
      MPI_Alltoallw: [['2,1,0', '12,11,10', '22,21,20'], ['2,12,22', '1,11,21', '0,10,20']],
      MPI_Reduce: [['0,1', '10,11', '20,21'], [null, '30,33', null]],
      MPI_Reduce_scatter: [['0,1,2', '10,11,12', '20,21,22'], ['30', '', '33,36']],
      MPI_Reduce_scatter_block: [['0,1,2', '10,11,12', '20,21,22'], ['20', '21', '22']],
      MPI_Scan: [['1', '11', '21'], ['1', '12', '33']],
      MPI_Exscan: [['1', '11', '21'], [null, '1', '12']],
      MPI_Iallreduce: [['0', '10', '20'], ['30', '30', '30']],
      MPI_Allreduce_init: [['1;2', '1;2', '1;2'], ['3;6', '3;6', '3;6']],
      MPI_Neighbor_allgather: [['0', '10', '20'], ['20,10', '0,20', '10,0']],
      MPI_Allreduce: [['1', '11', '21'], ['32', '1', '1']],
    }; // prettier-ignore

    it("keeps each rank's significant buffers", () => {
      const seen = Object.keys(BUFFERS).map((call) => [
        call,
        [byRank(call, 'send'), byRank(call, 'receive')],
      ]);
      assert.deepEqual(Object.fromEntries(seen), BUFFERS);
    });

    it('divides a buffer by world rank', () => {
      const blocks = (call) =>
        select(call, 'receive')
          .find(({ rank }) => rank === 0)
          .blocks.map(({ peer, count, displacement }) => `${count} of ${peer} at ${displacement}`);
      assert.deepEqual(blocks('MPI_Gatherv'), ['1 of 0 at 20', '0 of 1 at 16', '2 of 2 at 0']);
      assert.deepEqual(blocks('MPI_Neighbor_allgather'), ['1 of 2 at 0', '1 of 1 at 4']);
    });

    it('gives an instance the same communicator and number on every rank', () => {
      for (const [call, instances] of [
        ['MPI_Scan', 1],
        ['MPI_Allreduce', 1],
        ['MPI_Allreduce_init', 2],
      ]) {
        const keys = select(call, 'send').map(
          ({ communicator, sequence }) => `${communicator.id} ${sequence}`,
        );
        assert.equal(new Set(keys).size, instances, call);
      }
    });

    it('derives the same identity on all members and a new one for each creation', () => {
      const ids = job.processes.map(({ communicators }) => communicators.map(({ id }) => id));
      const sharing = ids[1].map((id) =>
        range(0, 2)
          .filter((rank) => ids[rank].includes(id))
          .join(''),
      );
      // The last two are a window's and a file's.
      assert.deepEqual(sharing, ['012', '1', '012', '12', '012', '012', '012', '012', '012', '012']);
      assert.equal(new Set(ids[1]).size, 10);
    });

    it("knows a communicator's name, members, grid and end", () => {
      const [, , ring, , reversed, bridge, freed, copy] = job.processes[1].communicators;
      assert.deepEqual([ring.cartesianDimensions, freed.freed, copy.freed], [[3], true, false]);
      assert.deepEqual([reversed.name, reversed.members], ['tail "first" <é>', [2, 1, 0]]);
      assert.deepEqual([bridge.members, bridge.remoteMembers], [[1, 2], [0]]);
      const swap = select('MPI_Sendrecv_replace', 'receive').find(({ rank }) => rank === 0);
      assert.deepEqual([swap.peer, swap.values], [2, [27]]);
    });

    it("counts one-sided and file calls, and none of the library's own", () => {
      const [process] = job.processes;
      const calls = callsByName(process);
      assert.deepEqual(
        ['MPI_Win_fence', 'MPI_File_open', 'MPI_Barrier', 'MPI_Bcast', 'MPI_Comm_size'].map((call) =>
          calls.get(call),
        ),
        [2, 1, 1, 1, undefined],
      );
      assert.deepEqual(
        ['MPI_Put', 'MPI_File_write_at_all'].map((call) => sitesOf(process, call)[0].bytesSent),
        [12, 32],
      );
    });
  });
}

describe('calls that MPI 4 added', () => {
  it('records sessions, large counts, exchanges and partitions', async () => {
    const { recording } = await recordProgram(MPICH_5, 2, 'probe/mpi4.c');
    const seen = (await capturesOf(recording)).map((c) => `${c.rank} ${c.call} ${c.direction} ${c.values}`);
    assert.deepEqual(seen.sort(), [
      '0 MPI_Allgatherv_c receive 1,3,11,13',
      '0 MPI_Allgatherv_c send 1,3',
      '0 MPI_Isendrecv receive 10,11',
      '0 MPI_Isendrecv send 0,1',
      '0 MPI_Psend_init send 0,1,2,99',
      '1 MPI_Allgatherv_c receive 1,3,11,13',
      '1 MPI_Allgatherv_c send 11,13',
      '1 MPI_Isendrecv receive 0,1',
      '1 MPI_Isendrecv send 10,11',
      '1 MPI_Precv_init receive 0,1,2,99',
    ]);
  });
});

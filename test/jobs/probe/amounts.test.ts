import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { buildMatrix } from '../../../extension/features/timeline/matrix';
import { json, rankscope } from '../../support/cli';
import { ALL_MPIS, OPEN_MPI, OPEN_MPI_5, scratch } from '../../support/programs';
import { capturesOf, recordProgram, sitesOf } from '../../support/recordings';

for (const mpi of ALL_MPIS) {
  describe(`amounts on ${mpi.name}`, () => {
    let directory, recording, second;
    const bytesOf = (call) =>
      sitesOf(second, call).flatMap(({ bytesSent, bytesReceived }) => [bytesSent, bytesReceived]);
    const receivedBy = async (name) =>
      (await capturesOf(recording, { processes: [second.id], direction: 'receive' })).filter(
        ({ call }) => call === name,
      );

    before(async () => {
      const args = [path.join(scratch(), 'data')];
      ({ directory, recording } = await recordProgram(mpi, 2, 'calls/amounts.c', { args }));
      second = recording.snapshot.processes[1];
    });

    it('are those that moved', () => {
      const sentAndReceived = {
        MPI_Recv_init: [0, 4],
        MPI_Mrecv: [0, 4],
        MPI_Imrecv: [0, 4],
        MPI_Sendrecv_replace: [16, 4],
        MPI_Neighbor_alltoall: [12, 12],
        MPI_Get_accumulate: [0, 400],
        MPI_Rget_accumulate: [20, 20],
        MPI_Fetch_and_op: [0, 4],
        MPI_Compare_and_swap: [8, 4],
        MPI_Put: [0, 0],
        MPI_File_iwrite_at: [12, 0],
        MPI_File_read_at: [0, 12],
        MPI_File_read_at_all_begin: [0, 8],
        MPI_File_iread_at: [0, 12],
      };
      const seen = Object.keys(sentAndReceived).map((call) => [call, bytesOf(call)]);
      assert.deepEqual(Object.fromEntries(seen), sentAndReceived);
      const { findings, unchecked } = json('report', directory);
      assert.deepEqual({ findings, unchecked }, { findings: [], unchecked: [] });
    });

    it('are those that arrived in a buffer', async () => {
      for (const call of ['MPI_Recv_init', 'MPI_Mrecv', 'MPI_Imrecv', 'MPI_Sendrecv_replace']) {
        const [{ peer, values }] = await receivedBy(call);
        assert.deepEqual([peer, values], [0, [1]], call);
      }
    });

    it('go both ways in the matrix for a call that fetches', async () => {
      const { bytes } = await buildMatrix(
        recording.snapshot,
        { world: 0, senders: null, receivers: null },
        2,
      );
      const exchanged = mpi === OPEN_MPI ? 0 : 8;
      assert.deepEqual([...bytes], [0, 16 + exchanged + 400 + 20 + 4 + 4, 16 + exchanged + 20 + 8, 0]);
    });

    if (mpi === OPEN_MPI) return;

    it('are right or unknown for MPI_Isendrecv', async () => {
      const listing = rankscope(['buffers', directory, '--call', 'MPI_Isendrecv']).stdout;
      const row = /^MPI_Isendrecv .*/m.exec(rankscope(['report', directory, '--all-sites']).stdout)[0];
      if (mpi === OPEN_MPI_5) {
        const messages = (await receivedBy('MPI_Isendrecv')).map(({ peer, values }) => [peer, values]);
        assert.deepEqual(messages, [
          [0, [1]],
          [0, [1]],
        ]);
        assert.deepEqual(bytesOf('MPI_Isendrecv'), [8, 8]);
        assert.doesNotMatch(listing + row, /unknown|at most/);
      } else {
        assert.match(
          listing,
          /received at most 4 × \w+.*, size unknown[^]*does not say how much MPI_Isendrecv/,
        );
        assert.match(row, /16 B +unknown/);
        assert.deepEqual(bytesOf('MPI_Isendrecv'), [8, 0]);
      }
      const file = path.join(scratch(), 'trace.json');
      assert.equal(rankscope(['export', directory, '--format', 'perfetto', '--out', file]).status, 0);
      const arrows = JSON.parse(readFileSync(file, 'utf8')).traceEvents.filter(
        ({ ph, args }) => ph === 's' && args.tag === 4,
      );
      assert.deepEqual([...new Set(arrows.map(({ args }) => args.bytes))], [4]);
    });
  });
}

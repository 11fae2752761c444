import assert from 'node:assert/strict';
import { checkCollectives } from '../../../extension/features/misuse/totals/collectives';
import { CountedRank } from '../../../extension/features/misuse/totals/counted-rank';
import { communicatorOf, siteOf } from '../../support/model-job';

const communicator = communicatorOf(2);

/** `calls` says how often the rank has called each function. None of them is among its recent calls. */
function rankWith(rank, calls) {
  const rows = Object.entries(calls).map(([call, count], line) => ({
    ...{ id: call, kind: 'collective', site: siteOf(call, line + 1), communicator, peer: null },
    ...{ datatype: null, operator: null, count, hashes: count, weighted: 0, amounts: 0 },
  }));
  const sent = rows.reduce((sum, { count }) => sum + count, 0);
  const process = {
    rank,
    channels: () => [{ peer: null, communicator, sent }],
    metadata: { about: () => [] },
  };
  return new CountedRank(process, { rows, recent: async () => [] });
}

async function faultsOf(ahead, behind) {
  const faults = [];
  const uncompared = await checkCollectives([rankWith(0, ahead), rankWith(1, behind)], (fault) =>
    faults.push(fault),
  );
  assert.deepEqual(uncompared, [1, 0]);
  return faults.map(({ describe, ranks }) => describe(ranks));
}

describe('the collectives of a rank that is far behind', () => {
  it('show a call that the other rank has made less often', async () => {
    assert.deepEqual(await faultsOf({ MPI_Bcast: 9000 }, { MPI_Bcast: 5000, MPI_Barrier: 1 }), [
      'Ranks disagree on the call of a collective: MPI_Bcast (model.c:1) on rank 0, but MPI_Barrier (model.c:2) on rank 1.',
    ]);
  });

  it('show nothing if it has only made fewer', async () => {
    assert.deepEqual(
      await faultsOf({ MPI_Bcast: 9000, MPI_Barrier: 1 }, { MPI_Bcast: 5000, MPI_Barrier: 1 }),
      [],
    );
  });
});

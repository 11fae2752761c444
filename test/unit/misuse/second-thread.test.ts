import assert from 'node:assert/strict';
import { Pacer } from '../../../extension/core/pacer';
import { WorldHistory } from '../../../extension/features/misuse/world-history';

const INT = { kind: 'named', name: 'MPI_INT', size: 4, lowerBound: 0, extent: 4 };
const communicator = { id: 'world', members: [0, 1], remoteMembers: null };
const siteOf = (call) => ({ key: call, call, frames: [], stack: [], location: { file: 'a.c', line: 1 } });
const message = (call, sides) => ({
  ...{
    kind: 'message',
    operation: 1,
    site: siteOf(call),
    communicator,
    blocks: true,
    send: null,
    receive: null,
  },
  ...sides,
});

/** Rank 0 sends two ints and then has these events. Rank 1 receives one int. */
async function kindsAfter(...events) {
  const world = new WorldHistory();
  const add = (rank, list) => world.add({ rank, sites: [], probeFailures: [], state: 'running' }, list);
  add(0, [message('MPI_Send', { send: { peer: 1, tag: 0, count: 2, datatype: INT } }), ...events]);
  add(1, [message('MPI_Recv', { receive: { peer: 0, tag: 0, count: 1, datatype: INT } })]);
  await world.matchEvents(new Pacer());
  return world.conclude(true).flatMap(({ findings }) => findings.map(({ kind }) => kind));
}

describe('a send before a second thread communicates', () => {
  const secondThread = { kind: 'end', reason: 'threads' };

  it("is not matched while it may be behind that thread's", async () => {
    assert.deepEqual(await kindsAfter(secondThread), []);
  });

  it('is matched once it has returned', async () => {
    const completed = { kind: 'completed', operation: 1, site: siteOf('MPI_Send') };
    assert.deepEqual(await kindsAfter(completed, secondThread), ['truncation']);
  });
});

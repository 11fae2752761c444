import assert from 'node:assert/strict';
import { nameProcesses } from '../../../extension/core/launches';
import { groupIntoWorlds } from '../../../extension/core/worlds';

/** A rank of two. `name` is its launch and rank, as in A0. */
function started(name, startTime, joinTime, { launchId = '', host = 'here', server = 0 } = {}) {
  const process = { name, rank: Number(name[1]), host, state: 'running', mpi: { worldSize: 2, launchId } };
  return { process, startTime, joinTime, server };
}

const worldsOf = (records) =>
  groupIntoWorlds(records).map(
    ({ processes, isolated }) => processes.map(({ name }) => name).join('') + (isolated ? '?' : ''),
  );

/** Two launches whose ranks start in the most misleading order. */
const interleaved = (originOf) =>
  ['A0', 'B1', 'A1', 'B0'].map((name, order) => started(name, order, 5, originOf(name)));

describe('sorting ranks into launches', () => {
  it("goes by the launcher's name for the launch, across nodes", () => {
    const records = interleaved((name) => ({ launchId: name[0], host: name[1], server: name.charCodeAt(0) }));
    assert.deepEqual(worldsOf(records), ['A0A1', 'B0B1']);
  });

  it("goes by the launcher's daemon where there is no name", () => {
    assert.deepEqual(worldsOf(interleaved((name) => ({ server: name.charCodeAt(0) }))), ['A0A1', 'B0B1']);
  });

  it('does not guess where nameless launches start at the same time', () => {
    const apart = ['A0?', 'B1?', 'A1?', 'B0?'];
    assert.deepEqual(worldsOf(interleaved(() => ({}))), apart);
    assert.deepEqual(worldsOf(interleaved((name) => ({ host: name[1], server: name.charCodeAt(0) }))), apart);
  });

  it('joins the nodes of nameless launches that start one after the other', () => {
    const records = ['A0', 'A1', 'B1', 'B0'].map((name, order) =>
      started(name, order, order < 2 ? 1.5 : 4, { host: name[1], server: name.charCodeAt(0) }),
    );
    assert.deepEqual(worldsOf(records), ['A0A1', 'B0B1']);
  });

  it('groups a recording without these records by the order of starting alone', () => {
    const records = ['A0', 'B0', 'B1', 'C1'].map((name, order) => started(name, order, undefined));
    assert.deepEqual(worldsOf(records), ['A0', 'B0B1', 'C1']);
  });
});

describe('naming ranks', () => {
  const rankOf = (world, rank, oneOfSeveral = true) => ({ world, rank, oneOfSeveral, mpi: {} });

  it('names launches only where there are several', () => {
    assert.equal(nameProcesses([rankOf(0, 0, false), rankOf(0, 1, false)]), 'ranks 0, 1');
    assert.equal(
      nameProcesses([
        rankOf(0, 0),
        rankOf(1, 0),
        rankOf(1, 1),
        rankOf(2, 0),
        { ...rankOf(3, 0), mpi: null, pid: 77 },
      ]),
      'rank 0 of launches 0, 2 and ranks 0, 1 of launch 1 and process 77',
    );
  });
});

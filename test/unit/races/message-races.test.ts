import assert from 'node:assert/strict';
import { RaceFinder } from '../../../extension/features/races/messages/race-finder';
import { communicatorOf, siteOf } from '../../support/model-job';

const communicator = communicatorOf(3);
const named = (name, size) => ({ kind: 'named', name, size, lowerBound: 0, extent: size });
const [INT, FLOAT] = [named('MPI_INT', 4), named('MPI_FLOAT', 4)];

const send = (peer, side = {}, call = 'MPI_Send') => ({
  site: siteOf(call),
  send: { count: 1, datatype: INT, peer, tag: 0, ...side },
});
const receive = (line, peer, from, side = {}) => ({
  site: siteOf('MPI_Recv', line),
  receive: { count: 1, datatype: INT, peer, tag: 0, ...side },
  from,
});

/** Each script is one rank's blocking calls. A race is given as its line, its rival's rank and its misfit. */
function racesOf(...scripts) {
  const races = [];
  const finder = new RaceFinder(scripts.length, (race) => races.push(race));
  scripts.forEach((script, rank) =>
    script.forEach(({ from = null, ...call }, index) => {
      const operation = index + 1;
      finder.add(
        rank,
        { kind: 'message', operation, communicator, blocks: true, send: null, receive: null, ...call },
        false,
      );
      finder.add(rank, { kind: 'completed', operation, site: call.site, peer: from, tag: 0 }, false);
    }),
  );
  finder.advance();
  finder.conclude();
  return races.map(({ wildcard, rival, misfit }) => [wildcard.site.location.line, rival.sender, misfit]);
}

describe('message races', () => {
  it('include a rival that is never received', () => {
    assert.deepEqual(racesOf([receive(7, 'any', 1)], [send(0)], [send(0)]), [[7, 2, undefined]]);
  });

  it('say where the rival has another type, or is too long', () => {
    const racesWith = (side) =>
      racesOf([receive(7, 'any', 1), receive(8, 2, 2, side)], [send(0)], [send(0, side)]);
    assert.deepEqual(racesWith({ datatype: FLOAT }), [[7, 2, 'type']]);
    assert.deepEqual(racesWith({ count: 2 }), [[7, 2, 'size']]);
  });

  it('spare a loop that collects one message from each rank, unless it counts on their order', () => {
    const racesWith = (count) =>
      racesOf([receive(7, 'any', 1), receive(7, 'any', 2, { count })], [send(0)], [send(0, { count })]);
    assert.deepEqual(racesWith(1), []);
    assert.deepEqual(racesWith(2), [[7, 2, 'size']]);
  });

  it('count an order that a synchronous send makes, and none that a standard one seems to', () => {
    const racesAfter = (call) =>
      racesOf(
        [receive(7, 'any', 1), receive(8, 2, 2)],
        [send(0, {}, call), send(2)],
        [receive(9, 1, 1), send(0)],
      );
    assert.deepEqual(racesAfter('MPI_Ssend'), []);
    assert.deepEqual(racesAfter('MPI_Send'), [[7, 2, undefined]]);
  });
});

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Pacer } from '../../../extension/core/pacer';
import { WorldHistory } from '../../../extension/features/misuse/world-history';

const RANKS = [0, 1, 2];
const communicator = { id: 'world', members: RANKS, remoteMembers: null };
const named = (name, size) => ({ kind: 'named', name, size, lowerBound: 0, extent: size });
const TYPES = [named('MPI_INT', 4), named('MPI_FLOAT', 4), named('MPI_SHORT', 2)];
const site = (call, line = 0) => ({
  key: `${call}${line}`,
  call,
  frames: [],
  stack: [],
  location: { file: 'a.c', line },
});
const upTo = (max) => fc.nat({ max });
const messages = fc.array(
  fc.record({
    from: upTo(2),
    event: upTo(1),
    tag: upTo(1),
    type: upTo(2),
    anyPeer: fc.boolean(),
    anyTag: fc.boolean(),
    late: fc.boolean(),
  }),
  { minLength: 1, maxLength: 30 },
);

/** The steps of ranks that pass messages in one agreed order. `late` receives are completed last, in reverse. */
function stepsOf(program, faulty = -1) {
  const events = RANKS.map(() => []);
  const waits = RANKS.map(() => []);
  program.forEach(({ from, event, tag, type, anyPeer, anyTag, late }, line) => {
    const to = (from + 1 + event) % RANKS.length;
    const shared = { kind: 'message', operation: line + 1, communicator, send: null, receive: null };
    const send = { count: 1, datatype: TYPES[type], peer: to, tag };
    const datatype = TYPES[(type + (line === faulty ? 1 : 0)) % TYPES.length];
    const receive = { count: 2, datatype, peer: anyPeer ? 'any' : from, tag: anyTag ? 'any' : tag };
    const done = { kind: 'completed', operation: line + 1, site: site('MPI_Wait'), peer: from, tag };
    events[from].push({ ...shared, site: site('MPI_Send', line), blocks: true, send }, done);
    events[to].push({ ...shared, site: site('MPI_Irecv', line), blocks: false, receive });
    if (late) waits[to].unshift(done);
    else events[to].push(done);
  });
  return RANKS.map((rank) => [
    ...events[rank],
    ...waits[rank],
    { kind: 'finalize', site: site('MPI_Finalize') },
  ]);
}

/** Feeds the steps a few at a time, by the ranks in `turns`, and then the rest. */
async function findingsOf(events, turns) {
  const world = new WorldHistory();
  for (const [rank, count] of [...turns, ...RANKS.map((each) => [each, Infinity])]) {
    world.add({ rank, state: 'exited', sites: [], probeFailures: [] }, events[rank].splice(0, count));
    await world.matchEvents(new Pacer());
  }
  return world
    .conclude(false)
    .flatMap(({ findings }) => findings.map(({ kind, locations }) => [kind, locations[0].line]));
}

describe('matching messages', () => {
  const turns = fc.array(fc.tuple(upTo(2), upTo(5)), { maxLength: 30 });
  const check = (test) =>
    fc.assert(fc.asyncProperty(messages, turns, fc.nat(), test), { seed: 6, numRuns: 300 });

  it('finds the one wrong receive and nothing else, in whatever order the ranks are read', () =>
    check(async (program, order, pick) => {
      assert.deepEqual(await findingsOf(stepsOf(program), order), []);
      const faulty = pick % program.length;
      assert.deepEqual(await findingsOf(stepsOf(program, faulty), order), [['type-mismatch', faulty]]);
    }));

  it('concludes nothing from steps that are missing', () =>
    check(async (program, order, pick) => {
      const events = stepsOf(program);
      events[1].splice(pick % events[1].length, 2, { kind: 'end', reason: 'lost' });
      assert.deepEqual(await findingsOf(events, order), []);
    }));
});

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { inSinkComponents } from '../../../extension/features/hangs/cycles';
import { findDeadlock } from '../../../extension/features/hangs/deadlock';
import { buildWaitGraph } from '../../../extension/features/hangs/wait-graph';
import { TAG_CLASSES } from '../../../extension/generated/format';
import { communicatorOf, ModelJob, rankOf, receiveOf, sendOf, siteOf } from '../../support/model-job';

const RUNS = { seed: 20261225, numRuns: 2000 };
const LARGE = 1 << 30;

/** Programs that are nearly correct: each event adds matching steps, and a flaw drops, moves or retags one. */
function programs(kinds, tags) {
  const rarely = fc.constantFrom(true, false, false, false, false);
  return fc.integer({ min: 2, max: 4 }).chain((size) => {
    const event = fc.record({
      ...{ kind: fc.constantFrom(...kinds), from: fc.nat(size - 1), to: fc.nat(size - 1) },
      ...{ tag: fc.constantFrom(...tags), eager: fc.boolean(), anySource: rarely, anyTag: rarely },
      flaw: fc.constantFrom('drop', 'move', 'retag', ...Array(12).fill('none')),
    });
    return fc.array(event, { minLength: 2, maxLength: 12 }).map((events) => {
      const scripts = Array.from({ length: size }, () => []);
      for (const { kind, from, to, flaw, ...step } of events) {
        const [own, answer] = kind.split(' ');
        const partners = own === 'barrier' ? [...scripts.keys()].filter((rank) => rank !== from) : [];
        const other = (from + 1 + (to % (size - 1))) % size;
        for (const rank of answer ? [other] : partners)
          scripts[rank].push({ ...step, kind: answer ?? own, peer: from });
        const mine = { ...step, kind: own, peer: other, tag: flaw === 'retag' ? 7 : step.tag };
        if (flaw !== 'drop') scripts[from][flaw === 'move' ? 'unshift' : 'push'](mine);
      }
      return scripts;
    });
  });
}

const stuckIn = (processes) => findDeadlock(processes)?.stuck.map(({ rank }) => rank) ?? [];

describe('the search for a deadlock', () => {
  it('never names a rank that goes on once the late ranks have come', () => {
    const kinds = [
      'send receive',
      'isend receive',
      'send ireceive',
      'isend ireceive',
      'waitall',
      'waitany',
      'barrier',
      'late',
    ];
    const seen = { stuck: 0, released: 0 };
    const property = fc.property(programs(kinds, [0, 0, 1, TAG_CLASSES]), (program) => {
      const job = new ModelJob(program).run({ releaseLate: false });
      const [before, snapshot] = [job.steps, job.snapshot()];
      const stuck = stuckIn(snapshot);
      const after = job.run({ releaseLate: true }).steps;
      for (const rank of stuck) assert.equal(after[rank], before[rank]);
      if (stuck.length > 0) assert.notDeepEqual(findDeadlock(snapshot).ranks, []);
      seen.stuck += stuck.length;
      seen.released += snapshot.filter(
        ({ state, rank }) => state === 'in-call' && after[rank] > before[rank],
      ).length;
    });
    fc.assert(property, RUNS);
    assert.ok(seen.stuck > 500 && seen.released > 500, JSON.stringify(seen));
  });

  it('names every rank that is blocked when nobody is late', () => {
    const property = fc.property(programs(['send receive', 'receive send', 'barrier'], [0, 1]), (program) => {
      const job = new ModelJob(program).run({ releaseLate: true });
      assert.deepEqual(
        stuckIn(job.snapshot()),
        job.finished.flatMap((done, rank) => (done ? [] : rank)),
      );
    });
    fc.assert(property, RUNS);
  });

  const world = [communicatorOf(3)];
  const sent = (peer, tag) => ({ communicator: world[0], peer, tag, site: null, sent: 1, received: 0 });
  const cycle = (change = {}) => [
    rankOf(0, world, receiveOf(1, 0)),
    rankOf(1, world, receiveOf(0, 0), change),
  ];

  it('reports nothing if any rank on the cycle is in doubt', () => {
    assert.deepEqual(stuckIn(cycle()), [0, 1]);
    for (const doubt of [
      ...['unproven', 'paused', 'threaded'].map((blockedState) => ({ blockedState })),
      { probeFailures: ['Recording stopped early.'] },
      { crash: { cause: 'signal' } },
      { channels: [sent(0, 0)] },
      { channels: [{ ...sent(0, 5), communicator: null }] },
      { communicators: [] },
    ]) {
      assert.deepEqual(stuckIn(cycle(doubt)), [], JSON.stringify(doubt));
    }
  });

  it('assumes that a rank which left no record may still send', () => {
    assert.deepEqual(stuckIn([rankOf(0, world, receiveOf('any', 0)), cycle()[1]]), []);
  });

  it('gives a large transfer time to finish, also beside a send that may have been buffered', () => {
    const listed = (operation) => ({ ...operation, communicator: world[0] });
    const job = (bytes) => {
      const requests = [listed(sendOf(1, 1, bytes)), listed(sendOf(2, 2))];
      const waitall = { site: siteOf('MPI_Waitall'), awaited: requests };
      return [
        rankOf(0, world, waitall, { requests, channels: [sent(1, 1), sent(2, 2)] }),
        rankOf(1, world, receiveOf(0, 9), { requests: [listed(receiveOf(0, 1, bytes))] }),
        rankOf(2, world, receiveOf(0, 9)),
      ];
    };
    assert.deepEqual(stuckIn(job(LARGE)), []);
    assert.deepEqual(stuckIn(job(4)), [0, 1, 2]);
  });

  it('lets a large broadcast end without a member that waits for one of its receivers', () => {
    const site = siteOf('MPI_Bcast');
    const channels = [{ ...sent(null, 0), site }];
    const job = (bytes) => [
      ...[0, 1].map((rank) =>
        rankOf(rank, world, { site, sequence: 1, peer: 0, waitCondition: { bytes } }, { channels }),
      ),
      rankOf(2, world, receiveOf(1, 0)),
    ];
    assert.deepEqual(stuckIn(job(LARGE)), []);
    assert.deepEqual(stuckIn(job(4)), [0, 1, 2]);
  });

  it('describes a ring of 4,096 ranks in one sentence, and draws it as one node', () => {
    const all = [communicatorOf(4096)];
    const processes = all[0].members.map((rank) => rankOf(rank, all, receiveOf((rank + 1) % 4096, 0)));
    const deadlock = findDeadlock(processes);
    assert.equal(deadlock.message, 'Ranks 0–4095 wait in MPI_Recv (model.c:1) for each other.');
    const job = { phase: 'running', processes, description: { startedAt: new Date(0).toISOString() } };
    const { nodes, edges } = buildWaitGraph(job, [deadlock], 5000);
    assert.deepEqual(
      nodes.map(({ title, state, seconds }) => [title, state, seconds]),
      [['Ranks 0–4095', 'deadlocked', 5]],
    );
    assert.deepEqual(edges, [{ from: 0, to: 0, any: false }]);
  });
});

describe('the sink components of a graph', () => {
  it('hold the vertices that all their descendants lead back to', () => {
    const graphs = fc.array(fc.array(fc.nat(6), { maxLength: 2 }), { minLength: 7, maxLength: 7 });
    const property = fc.property(graphs, (graph) => {
      const reach = graph.map((_, start) => {
        const reached = new Set([start]);
        for (const vertex of reached) graph[vertex].forEach((next) => reached.add(next));
        return reached;
      });
      const expected = [...graph.keys()].filter((vertex) =>
        [...reach[vertex]].every((other) => reach[other].has(vertex)),
      );
      assert.deepEqual([...inSinkComponents(graph.keys(), (vertex) => graph[vertex])].sort(), expected);
    });
    fc.assert(property, { ...RUNS, numRuns: 500 });
  });
});

import assert from 'node:assert/strict';
import { findDeadlock } from '../../../extension/features/hangs/deadlock';
import { StackSampler } from '../../../extension/features/hangs/io/stack-sampler';
import { readQueues } from '../../../extension/features/hangs/queues';
import { buildWaitGraph } from '../../../extension/features/hangs/wait-graph';
import { json } from '../../support/cli';
import { begin, sideBySide } from '../../support/hangs';
import { until } from '../../support/processes';
import { BOTH_MPIS, compile, locationOf, OPEN_MPI } from '../../support/programs';
import { mainStacks } from '../../support/stand';

const SOURCE = 'hangs/waits.c';
const EXIT_DEADLOCK = 123;

/** `says` is the deadlock without its source lines; `twin` is what the graph shows of rank 0 in the twin. */
const SCENARIOS = {
  tag: {
    says: 'Rank 0 waits in MPI_Recv for rank 1, which waits in MPI_Recv for rank 0. Rank 0 sent a message with tag 8, but rank 1 asks for tag 7.',
    twin: ['running', ''],
  },
  communicator: {
    says: 'Rank 1 waits in MPI_Recv for rank 0, which has already called MPI_Finalize. Rank 0 sent a message on halo, but rank 1 asks on MPI_COMM_WORLD.',
    twin: ['running', ''],
  },
  sends: {
    says: 'Rank 0 waits in MPI_Send for rank 1, which waits in MPI_Send for rank 0.',
    twin: ['waiting', 'rank 1'],
  },
  wildcard: {
    size: 3,
    says: 'Ranks 1, 2 wait in MPI_Recv for rank 0, which waits in MPI_Probe for any of ranks 1, 2.',
    atFault: [0, 1, 2],
    twin: ['waiting', 'any of ranks 1, 2'],
  },
  requests: {
    size: 3,
    says: 'Rank 0 waits in MPI_Waitall on MPI_Irecv for rank 1, which waits in MPI_Recv for rank 0.',
    twin: ['waiting', 'any of ranks 1, 2'],
  },
  exchange: {
    says: 'Rank 0 waits in MPI_Sendrecv for rank 1, which waits in MPI_Sendrecv for rank 0. Rank 1 sent a message with tag 1, but rank 0 asks for tag 2.',
    twin: ['waiting', 'rank 1'],
  },
  collectives: {
    says: 'Rank 0 waits in MPI_Wait on MPI_Ibarrier for rank 1, which waits in MPI_Bcast for rank 0.',
    cause: /^Ranks disagree on the call of a collective/,
    twin: ['waiting', 'rank 1'],
  },
  merge: {
    says: 'Rank 0 waits in MPI_Intercomm_merge for rank 1, which waits in MPI_Recv for rank 0.',
    twin: ['waiting', 'rank 1'],
  },
  finalize: {
    says: 'Rank 0 waits in MPI_Barrier for rank 1, which has already called MPI_Finalize.',
    cause: /^MPI_Barrier .* is called on rank 0 but never on rank 1/,
    atFault: [1],
    twin: ['waiting', 'rank 1'],
  },
  threads: {
    says: 'Rank 0 waits in MPI_Recv for rank 1, which waits in MPI_Recv for rank 0.',
    twin: ['waiting', 'rank 1'],
  },
  polling: { twin: ['polling', 'rank 1'] },
  operator: {
    says: 'Rank 0 waits in MPI_Allreduce for rank 1, which waits in MPI_Recv for rank 0.',
    twin: ['in-call', ''],
  },
  fence: {
    says: 'Rank 0 waits in MPI_Win_fence for rank 1, which waits in MPI_Recv for rank 0.',
    twin: ['waiting', 'rank 1'],
  },
  exposure: {
    says: 'Rank 0 waits in MPI_Win_wait for rank 1, which waits in MPI_Recv for rank 0.',
    twin: ['waiting', 'rank 1'],
  },
  lock: {
    says: 'Rank 0 waits in MPI_Win_lock for rank 1, which waits in MPI_Recv for rank 0.',
    twin: ['waiting', 'rank 1'],
  },
};

const graphOf = ({ snapshot }) => buildWaitGraph(snapshot, [], Date.now());
const deadlocksOf = ({ findings }) => findings.filter(({ kind }) => kind === 'deadlock');

/** All ranks have started, and those that block have been watched for long enough to be judged. */
function judged(processes, size) {
  const blocked = processes.filter(({ currentCalls }) => currentCalls.some(({ polling }) => !polling));
  const started = processes.filter(({ sites }) => sites.some(({ site }) => site.call === 'MPI_Comm_rank'));
  return (
    started.length === size &&
    blocked.length > 0 &&
    blocked.every(({ blockedState }) => blockedState !== 'unproven')
  );
}

for (const mpi of BOTH_MPIS) {
  const launch = (name, variant) =>
    mpi.launch(SCENARIOS[name].size ?? 2, compile(SOURCE, mpi), name, variant);
  const casesFor = (names, test) => Object.fromEntries(names.map((name) => [name, () => test(name)]));

  describe(`a deadlock on ${mpi.name}`, () => {
    const hanging = Object.keys(SCENARIOS).filter((name) => SCENARIOS[name].says);
    sideBySide(
      casesFor(hanging, async (name) => {
        const { says, cause, atFault = [0, 1] } = SCENARIOS[name];
        const job = begin(launch(name, 'hang'));
        const result = await job.ended;
        assert.equal(result.exitCode, EXIT_DEADLOCK, result.output);
        const found = deadlocksOf(result).map(({ message, ranks }) => [
          message.replace(/ \(waits.c:\d+\)| Cause: .*/g, ''),
          ranks,
        ]);
        assert.deepEqual(found, [[says, atFault]]);
        assert.ok(!result.findings.some(({ kind }) => kind === 'crash' || kind === 'collective-mismatch'));
        if (!cause) return;
        const [{ message, causes }] = deadlocksOf(json('report', job.directory));
        assert.equal(causes[0].kind, 'collective-mismatch');
        assert.match(message.split(' Cause: ')[1], cause);
      }),
    );
  });

  describe(`the correct twin of a deadlock on ${mpi.name}`, () => {
    sideBySide(
      casesFor(Object.keys(SCENARIOS), async (name) => {
        const { size = 2, twin } = SCENARIOS[name];
        const job = begin(launch(name, 'twin'));
        try {
          const recording = await job.watchUntil(`rank 0 is ${twin.join(' for ')}`, (processes, live) => {
            assert.equal(findDeadlock(processes), undefined);
            const node = graphOf(live).nodes.find(({ title }) => /^Ranks? 0/.test(title));
            return judged(processes, size) && node.state === twin[0] && node.waitsFor === twin[1];
          });
          if (name === 'threads') assert.equal(recording.snapshot.processes[0].blockedState, 'threaded');
        } finally {
          job.release();
        }
        const { exitCode, findings, output } = await job.ended;
        assert.deepEqual([exitCode, findings], [0, []], output);
      }),
    );
  });

  describe(`the known cases on ${mpi.name}`, () => {
    sideBySide({
      'empty_rank.c is a deadlock, which stays in the report': async () => {
        const job = begin(mpi.launch(4, compile('cases/empty_rank.c', mpi)));
        assert.equal((await job.ended).exitCode, EXIT_DEADLOCK);
        const [{ kind, severity, ranks, message, locations }, ...others] = json(
          'report',
          job.directory,
        ).findings;
        assert.deepEqual([kind, severity, ranks, others], ['deadlock', 'error', [0, 1], []]);
        assert.equal(
          message,
          'Ranks 0, 2, 3 wait in MPI_Allreduce (empty_rank.c:9) for rank 1, which waits in MPI_Recv (empty_rank.c:11) for rank 0.',
        );
        assert.deepEqual(
          locations,
          ['MPI_Allreduce', 'MPI_Recv'].map((call) => locationOf('cases/empty_rank.c', call)),
        );
        assert.deepEqual(mainStacks(json('stacks', job.directory)), [
          [[0, 2, 3], 'MPI_Allreduce', 'main empty_rank.c:9'],
          [[1], 'MPI_Recv', 'main empty_rank.c:11'],
        ]);
      },

      'slow_rank.c is shown as waiting, and left to end': async () => {
        const job = begin(mpi.launch(2, compile('cases/slow_rank.c', mpi)));
        const recording = await job.watchUntil('rank 0 has settled', (processes) => judged(processes, 2));
        const { nodes, edges } = graphOf(recording);
        assert.deepEqual(
          nodes.map(({ title, state, waitsFor }) => [title, state, waitsFor]),
          [
            ['Rank 0', 'waiting', 'rank 1'],
            ['Rank 1', 'running', ''],
          ],
        );
        assert.ok(nodes[0].seconds > 0.5);
        assert.deepEqual(edges, [{ from: 0, to: 1, any: false }]);
        const { exitCode, findings } = await job.ended;
        assert.deepEqual([exitCode, findings], [0, []]);
      },

      'a deadlock that is left running shows its messages and stacks': async () => {
        const job = begin(launch('tag', 'hang'), { flags: ['--on-deadlock', 'wait'] });
        try {
          await until(() => job.output.includes('deadlocked, and is left running'), 'it is reported');
          const recording = await job.watchUntil('it is kept', (_, { deadlocks }) => deadlocks.length > 0);
          const { pending, unreceived } = await readQueues(recording, null);
          const brief = ({ rank, direction, peer, tag, payload }) => [rank, direction, peer, tag, payload];
          assert.deepEqual(unreceived.rows.map(brief), [[0, 'send', '1', '8', '1 × MPI_INT: 42']]);
          assert.deepEqual(pending.rows.map(brief), [
            [0, 'receive', '1', '0', null],
            [1, 'receive', '0', '7', null],
          ]);

          const [sent, received] = ['// BUFFERED', '// RECEIVE'].map((marker) => locationOf(SOURCE, marker));
          assert.deepEqual(json('queues', job.directory), [
            { state: 'unreceived', from: 0, to: 1, tag: 8, count: 1, location: sent },
            { state: 'pending-receive', from: 1, to: 0, tag: 0, count: 1, location: received },
            { state: 'pending-receive', from: 0, to: 1, tag: 7, count: 1, location: received },
          ]);

          const { roots, problems } = await new StackSampler(recording).merged(false);
          const paths = (nodes) =>
            nodes.flatMap(({ name, ranks, children }) =>
              children.length > 0 ? paths(children).map((rest) => `${name}[${ranks}] ${rest}`) : [name],
            );
          assert.deepEqual(problems, []);
          assert.deepEqual(
            paths(roots),
            [0, 1].map((rank) => `main[0, 1] tag[${rank}] receive_int[${rank}] MPI_Recv`),
          );
        } finally {
          job.host.kill('SIGTERM');
        }
        assert.deepEqual(
          (await job.ended).findings.map(({ kind }) => kind),
          ['deadlock'],
        );
      },
    });
  });
}

describe('a rank that is paused inside its call', () => {
  it('is shown as paused, and makes no deadlock certain until it runs again', async () => {
    const job = begin(OPEN_MPI.launch(2, compile(SOURCE, OPEN_MPI), 'threads', 'hang'), {
      flags: ['--on-deadlock', 'wait'],
    });
    try {
      const inReceive = ({ currentCalls }) => currentCalls[0]?.site.call === 'MPI_Recv';
      const first = await job.watchUntil('both receive', (all) => all.length === 2 && all.every(inReceive));
      const { pid } = first.snapshot.processes[1];
      process.kill(pid, 'SIGSTOP');
      const paused = await job.watchUntil('both are judged', (all) => judged(all, 2));
      assert.equal(findDeadlock(paused.snapshot.processes), undefined);
      assert.deepEqual(
        graphOf(paused).nodes.map(({ state }) => state),
        ['waiting', 'paused'],
      );
      process.kill(pid, 'SIGCONT');
      await job.watchUntil('it is certain', (all) => findDeadlock(all) !== undefined);
    } finally {
      job.host.kill('SIGTERM');
      await job.ended;
    }
  });
});

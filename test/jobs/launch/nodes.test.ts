import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { CHECKS } from '../../../extension/app/checks';
import { createAnalyser } from '../../../extension/core/checks/analyser';
import { sumOf } from '../../../extension/core/message-totals';
import { CLI, json, rankscope } from '../../support/cli';
import { canMakeNodes, Cluster, NODES, StepsJob, stepsOf } from '../../support/cluster';
import { Debugging, endSessions } from '../../support/debugging';
import { sideBySide } from '../../support/hangs';
import { newRecording, until, writeScript } from '../../support/processes';
import { ALL_MPIS, BOTH_MPIS, compile, locationOf, MPICH, OPEN_MPI, scratch } from '../../support/programs';
import { capturesOf, sitesOf } from '../../support/recordings';
import { SLURM_NODES, startSlurm } from '../../support/slurm';
import { mainStacks, STAND, standing, standingStacks } from '../../support/stand';

const PROGRAM = 'nodes/steps.c';

/** Past 64 nodes, Open MPI's daemons start each other. Version 4 can be made to do so on three. */
const DAEMON_CHAIN = ['--mca', 'routed', 'radix', '--mca', 'routed_radix', '1'];

const findingsOf = async (recording) => (await createAnalyser(recording, CHECKS)()).findings;

/** Every rank's every step is there, with its buffer, and nothing is found. */
async function assertWhole(recording, output, hosts) {
  const { complete, gaps, processes, dropped } = recording.snapshot;
  assert.deepEqual({ complete, gaps, dropped }, { complete: true, gaps: [], dropped: 0 }, output);
  const steps = Number(/(\d+) steps/.exec(output)[1]);
  assert.deepEqual(
    processes.map((process) => [process.host, process.state, stepsOf(process)]),
    hosts.map((host) => [host, 'exited', steps]),
  );
  const sums = (await capturesOf(recording, { direction: 'receive' })).filter(
    ({ call }) => call === 'MPI_Allreduce',
  );
  for (const { rank } of processes) {
    assert.deepEqual(
      sums.filter((sum) => sum.rank === rank).map(({ values, site }) => [values[0], site.location]),
      Array.from({ length: steps }, (_, step) => [(step + 1) * hosts.length, locationOf(PROGRAM, 'SUM')]),
    );
  }
  assert.deepEqual(await findingsOf(recording), []);
}

/** Starts stand.c on head without RankScope, attaches to its launcher, and then lets it finish. */
async function assertAttaches(cluster, mpi, launcher, hosts, meanwhile?) {
  const { program, release } = standing(mpi);
  const job = new StepsJob(cluster).start([
    'sh',
    '-c',
    'echo pid $$; exec "$@"',
    '-',
    ...launcher,
    ...program,
  ]);
  try {
    await until(() => job.output.split('ready').length > hosts.length, 'the ranks are ready');
    const pid = /pid (\d+)/.exec(job.output)[1];
    const attach = cluster.start('head', [process.execPath, CLI, 'attach', pid, '--out', job.directory]);
    assert.equal(await attach.exitCode, 0, attach.output);
    const { ranks } = json('report', job.directory);
    assert.deepEqual(
      ranks.map(({ host, moved }) => [host, moved]),
      hosts.map((host) => [host, false]),
      attach.output,
    );
    const waiting = [...hosts.keys()].filter((rank) => rank !== 1);
    assert.deepEqual(mainStacks(json('stacks', job.directory)), standingStacks(waiting));
    await meanwhile?.(job.directory);
  } finally {
    release();
  }
  await until(() => job.output.split('signals lost').length > hosts.length, 'the ranks have gone on');
}

/** Two launches that each span head and near, started at once. One deadlocks, and the other must reach its end. */
async function assertStopsOneOfTwo(cluster, mpi, launcher) {
  const [job, stuck] = [new StepsJob(cluster), new StepsJob(cluster)];
  const [healthy, hanging] = [job, stuck].map((one) => [...launcher, ...one.program(mpi)].join(' '));
  job.start(job.line(['sh', '-c', `${healthy} & ${hanging}; echo script goes on; wait`]));
  await job.whenStepping(4);
  stuck.order('hang');
  await until(() => job.output.includes('script goes on'), 'the stuck launch is stopped', 90);
  job.order('end');
  const recording = await job.ended(123);
  const launches = [job, stuck].map(({ orderFile }) =>
    recording.snapshot.processes.filter(({ mpi }) => mpi.command[1] === orderFile),
  );
  assert.deepEqual(
    launches.map((launch) =>
      launch.map(({ host, state, world }) => [host, state, world === launch[0].world]),
    ),
    ['exited', 'killed'].map((state) => ['head', 'near'].map((host) => [host, state, true])),
    job.output,
  );
  assert.deepEqual(
    (await findingsOf(recording)).map(({ kind, worlds }) => [kind, worlds]),
    [['deadlock', [launches[1][0].world]]],
  );
}

/** A variable of the job, as the first rank on a node has it. */
function settingOf(cluster, { snapshot }, node, name) {
  const { pid } = snapshot.processes.find(({ host }) => host === node);
  return new RegExp(`${name}=([^\\0]*)`).exec(cluster.run(node, ['cat', `/proc/${pid}/environ`]))[1];
}

describe('the choice of an interface', () => {
  it('names those that there are, and starts no job', () => {
    const directory = newRecording();
    const { status, stderr } = rankscope([
      'run',
      '--out',
      directory,
      '--interface',
      'nonesuch',
      '--',
      'true',
    ]);
    assert.equal(status, 2);
    assert.match(stderr, /no network interface "nonesuch".*lo \(127\.0\.0\.1\)/s);
    assert.ok(!existsSync(directory));
  });
});

describe('a job on several nodes (skipped where namespaces cannot be made)', () => {
  let cluster;
  before(async function () {
    if (!canMakeNodes()) this.skip();
    cluster = await Cluster.boot();
  });
  after(() => cluster?.halt());

  for (const mpi of ALL_MPIS) {
    it(`${mpi.name}: records every rank on one clock, with the secret on no command line`, async () => {
      // The user's own -x must go on working.
      const before = mpi.name.startsWith('openmpi')
        ? ['-x', 'GREETING=hello']
        : ['-env', 'GREETING', 'hello'];
      if (mpi === OPEN_MPI) before.push(...DAEMON_CHAIN);
      const job = new StepsJob(cluster).launch(mpi, NODES, { before, flags: [] });
      const live = await job.whenStepping(NODES.length);
      const secret = settingOf(cluster, live, 'near', 'RANKSCOPE_SECRET');
      assert.match(secret, /^[\da-f]{64}$/);
      const lines = cluster.commandLines();
      assert.match(lines, /rankscope-relay/);
      assert.ok(!lines.includes(secret), lines);
      assert.equal(settingOf(cluster, live, 'near', 'RANKSCOPE_ADDRESS'), '10.77.0.1');
      job.order('end');
      const recording = await job.ended();
      await assertWhole(recording, job.output, NODES);
      assert.match(job.output, /hello from rank 2/);
      const [own, ...relayed] = await Promise.all(
        recording.snapshot.processes.map(async (process) => {
          const { rows } = await recording.messageTotals(process);
          return sumOf(rows.filter(({ kind }) => kind === 'collective'));
        }),
      );
      assert.ok(own.count > 0);
      for (const sums of relayed) assert.deepEqual(sums, own);

      const [ahead, near] = recording.snapshot.cluster.nodes;
      assert.ok(Math.abs(ahead.clockOffset + 3600) < ahead.clockError + 0.001, JSON.stringify(ahead));
      assert.ok(Math.abs(near.clockOffset) < near.clockError + 0.001, JSON.stringify(near));
      // No rank enters the broadcast before all have entered the sum.
      const captures = await capturesOf(recording);
      const entries = (call) =>
        NODES.map((_, rank) => captures.find((one) => one.rank === rank && one.call === call).time);
      const error = ahead.clockError + near.clockError + 0.001;
      assert.ok(Math.max(...entries('MPI_Allreduce')) < Math.min(...entries('MPI_Bcast')) + error);
      assert.ok(Math.max(...captures.map(({ time }) => Math.abs(time))) < 120);
      await until(() => !cluster.commandLines().includes('rankscope-relay'), 'the relays have ended');
      assert.doesNotMatch(cluster.run('near', ['ls', '/tmp']), /rankscope-spool/);
    });
  }

  sideBySide({
    "keeps two of Hydra's launches apart, and stops only the one that is stuck": () =>
      assertStopsOneOfTwo(cluster, MPICH, ['mpirun.mpich', '-host', 'head,near', '-n', '2']),

    async 'finds a stall, and a deadlock in a file, among ranks on other nodes'() {
      const start = (mpi, source, ...args) => {
        const job = new StepsJob(cluster);
        const launcher = [`mpirun.${mpi.name}`, '-host', 'near,head', '-n', '2', '-wdir', scratch()];
        return job.start(job.line([...launcher, compile(source, mpi), ...args]), {
          LATE_UNTIL: job.orderFile,
        });
      };
      // This one must end, and over TCP MPICH 4.0 at times hangs in MPI_Finalize by itself.
      const polling = start(OPEN_MPI, 'hangs/stalls.c', 'napping');
      const writing = start(MPICH, 'hangs/more_waits.c', 'file', 'hang');
      await until(() => polling.output.includes('[stall]'), 'the stall is printed').finally(() =>
        polling.order('end'),
      );
      assert.deepEqual(await findingsOf(await polling.ended()), []);
      const [{ message }] = await findingsOf(await writing.ended(123));
      assert.match(
        message,
        /^Rank 0 waits in MPI_File_write_at_all .* for rank 1, which waits in MPI_File_close/,
      );
    },

    async 'listens only for a job that spans nodes, and only on the chosen interface'() {
      const jobs = [['head'], ['head', 'near']].map((nodes) => new StepsJob(cluster).launch(OPEN_MPI, nodes));
      const listeners = [];
      for (const [index, job] of jobs.entries()) {
        const port = settingOf(cluster, await job.whenStepping(index + 1), 'head', 'RANKSCOPE_PORT');
        const listed = cluster.run('head', ['ss', '-Hltn', `sport = :${port}`]);
        listeners.push(listed.match(new RegExp(`\\S+(?=:${port})`, 'g')));
        job.order('end');
        await job.ended();
      }
      assert.deepEqual(listeners, [null, ['10.78.0.1']]);
    },

    async 'turns away a relay with the wrong secret, and says whose records are missing'() {
      const job = new StepsJob(cluster, cluster.shared);
      job.launch(MPICH, ['head', 'near'], { before: ['env', 'RANKSCOPE_SECRET=stale'] });
      await job.when('the node has complained', ({ gaps }) => gaps.length > 0);
      job.order('end');
      const { snapshot } = await job.ended();
      assert.deepEqual(
        snapshot.processes.map(({ host }) => host),
        ['head'],
      );
      assert.equal(snapshot.complete, false);
      assert.match(job.output, /did not prove the job's secret/);
      assert.match(job.output, /Only rank 0 of 2 left a record/);
      assert.match(job.output, /near could not reach head \(10\.78\.0\.1:\d+: .*--interface/);
    },

    async 'names a crash on another node'() {
      const job = new StepsJob(cluster).launch(OPEN_MPI, ['near', 'ahead']);
      job.order('crash');
      const [crash, ...others] = await findingsOf(await job.ended(139));
      assert.deepEqual([crash.kind, crash.ranks, others], ['crash', [1], []]);
      assert.deepEqual(crash.locations[0], locationOf(PROGRAM, 'CRASH'));
    },

    async 'keeps the whole buffers of a watched site on another node'() {
      const size = 1 << 20;
      const job = new StepsJob(cluster).launch(MPICH, ['near'], { after: [`${size / 4}`] });
      const recording = await job.whenStepping(1);
      const { key } = sitesOf(recording.snapshot.processes[0], 'MPI_Allreduce')[0].site;
      const newest = async () =>
        (await recording.captures({ sites: [key], direction: 'send', newestFirst: true, limit: 4 })).captures;
      await job.when('buffers are cut', async () => (await newest())[0]?.capturedSize < size);
      await recording.watch(key, true);
      await job.when('they are whole', async () =>
        (await newest()).every((one) => one.capturedSize === size),
      );
      job.order('end');
      await job.when('the job has ended', ({ phase }) => phase === 'ended');
      const [last] = await newest();
      assert.deepEqual(
        [...new Int32Array((await recording.payload(last, size - 4)).buffer)],
        [last.callNumber],
      );
    },

    async 'keeps a busy rank on another node within the budget, with its first and last buffers'() {
      const job = new StepsJob(cluster);
      const command = ['mpirun.mpich', '-host', 'near', compile('probe/busy.c', MPICH), '10000', '256'];
      const recording = await job.start(job.line(command, ['--capture', 'full', '--budget', '2'])).ended();
      const { gaps, dropped, processes } = recording.snapshot;
      assert.deepEqual([gaps, stepsOf(processes[0])], [[], 10000]);
      const sums = await capturesOf(recording, { direction: 'receive' });
      assert.ok(dropped > 5000 && sums.every(({ values, callNumber }) => values[255] === callNumber));
      assert.deepEqual([sums[0].callNumber, sums.at(-1).callNumber], [1, 10000]);
      assert.ok(parseInt(cluster.run('head', ['du', '-sk', job.directory])) < 2048 + 512);
    },

    async 'reads the stack of a rank on another node'() {
      const flags = ['--on-deadlock', 'wait'];
      const job = new StepsJob(cluster).launch(OPEN_MPI, ['near', 'ahead'], { flags });
      job.order('hang');
      const waits = ({ currentCalls }) => currentCalls[0]?.site.call === 'MPI_Recv';
      const recording = await job.when('both wait', ({ processes }) => processes.filter(waits).length === 2);
      for (const { threads } of await recording.stacks(recording.snapshot.processes)) {
        const main = threads[0].frames;
        // A waiting rank is at times inside the node's preloaded clock.
        const own = main.filter(({ library, caller }) => !library && caller !== 'clock_gettime');
        assert.deepEqual(
          [own[0].location, own[0].caller, own[1].caller],
          [locationOf(PROGRAM, 'WAIT'), 'wait_for', 'main'],
        );
      }
      cluster.run('near', ['kill', `${recording.snapshot.processes[0].pid}`]);
      await job.ended(143);
    },

    "attaches through Open MPI's launcher, whose daemons start each other": () =>
      assertAttaches(
        cluster,
        OPEN_MPI,
        ['mpirun.openmpi', '-host', 'near,ahead', ...DAEMON_CHAIN],
        ['near', 'ahead'],
      ),

    "attaches through MPICH's launcher, and debugs the rank on the other node": () =>
      assertAttaches(
        cluster,
        MPICH,
        ['mpirun.mpich', '-host', 'head,near', '-n', '2'],
        ['head', 'near'],
        async (recording) => {
          const debugging = new Debugging(cluster.environment, (line) => cluster.on('head', line));
          await debugging.start('attach', { recording });
          await debugging.expectAt(STAND, 'COMPUTES', 1);
          await debugging.end();
        },
      ),

    async 'says so when a relay is killed with its rank'() {
      const job = new StepsJob(cluster).launch(OPEN_MPI, ['ahead']);
      const recording = await job.whenStepping(1);
      const name = settingOf(cluster, recording, 'ahead', 'RANKSCOPE_JOB');
      const listed = cluster.run('ahead', ['ps', '-eww', '-o', 'pid,args']);
      const [, relay] = new RegExp(`(\\d+) .*rankscope-relay .*${name}`).exec(listed);
      cluster.run('ahead', ['kill', '-KILL', relay, `${recording.snapshot.processes[0].pid}`]);
      const { processes, gaps } = (await job.ended(137)).snapshot;
      // On a busy machine the launcher may end so late that the node has counted as silent.
      const expected = {
        killed: /The relay on ahead was killed with the job, so the last moments of rank 0 may be missing/,
        unknown: /Nothing has come from ahead/,
      };
      assert.match(gaps.join(), expected[processes[0].state]);
      assert.ok(stepsOf(processes[0]) > 0);
    },
  });

  describe('with its link cut in mid-run', () => {
    let resumed, hung, lost;
    const whenSilent = (job) =>
      job.when('a node is silent', ({ processes }) => processes[1].state === 'unknown');
    before(async () => {
      resumed = BOTH_MPIS.map((mpi) => new StepsJob(cluster).launch(mpi, ['head', 'near']));
      hung = new StepsJob(cluster).launch(OPEN_MPI, ['head', 'near']);
      lost = new StepsJob(cluster).launch(OPEN_MPI, ['head', 'ahead']);
      await Promise.all([...resumed, hung, lost].map((job) => job.whenStepping(2)));
      for (const node of ['near', 'ahead']) cluster.link(node, 'down');
      hung.order('hang');
      lost.order('end');
    });
    after(() => ['near', 'ahead'].forEach((node) => cluster.link(node, 'up')));

    it('goes on, and shows the ranks of the silent node as unknown', async () => {
      for (const job of resumed) {
        const { gaps, processes } = (await whenSilent(job)).snapshot;
        assert.match(gaps.join(), /^Nothing has come from near since .* The state of rank 1 is unknown\.$/);
        assert.deepEqual(processes[1].currentCalls, []);
        await job.when('the job has gone on', (now) => stepsOf(now.processes[0]) > stepsOf(processes[0]) + 1);
      }
    });

    it('reports no deadlock while a node is silent, and does once the node is back', async () => {
      const recording = await whenSilent(hung);
      await hung.when(
        'rank 0 waits',
        ({ processes }) => processes[0].currentCalls[0]?.site.call === 'MPI_Recv',
      );
      await delay(1500);
      assert.equal((await recording.refresh()).phase, 'running');
      assert.deepEqual(recording.deadlocks, []);
      assert.match((await recording.stacks(recording.snapshot.processes))[1].failure, /near is silent/);
      cluster.link('near', 'up');
      const [{ kind, ranks }, ...others] = await findingsOf(await hung.ended(123));
      assert.deepEqual([kind, ranks, others], ['deadlock', [0, 1], []]);
    });

    it('resumes with nothing lost, and reports the outage', async () => {
      cluster.link('near', 'up');
      for (const job of resumed) {
        await job.when('the node is back', ({ gaps }) => gaps.length === 0);
        job.order('end');
        await assertWhole(await job.ended(), job.output, ['head', 'near']);
        assert.match(job.output, /near was silent from .* to .*; its records came afterwards/);
      }
    });

    it('ends the job as usual if the link stays down, and shows the recording as incomplete', async () => {
      await lost.ended(0);
      const { complete, ranks, nodes, gaps, findings } = json('report', lost.directory);
      assert.deepEqual([complete, ranks.map(({ state }) => state)], [false, ['exited', 'unknown']]);
      assert.deepEqual(
        nodes.map(({ name, state }) => [name, state]),
        [['ahead', 'silent']],
      );
      assert.match(gaps.join(), /Nothing has come from ahead/);
      assert.deepEqual(
        findings.map(({ kind, ranks: whose }) => [kind, whose]),
        [['not-observed', [1]]],
      );
    });
  });

  it('runs ahead of a slow link, which catches up', async () => {
    const shape = (verb, ...how) => cluster.run('near', ['tc', 'qdisc', verb, 'dev', 'ops', 'root', ...how]);
    const job = new StepsJob(cluster).launch(OPEN_MPI, ['head', 'near'], { after: [`${1 << 13}`] });
    await job.whenStepping(2);
    // The rank records 640 KiB a second.
    shape('add', 'tbf', 'rate', '400kbit', 'burst', '8kb', 'latency', '200ms');
    const kept = async (recording, { id }) => (await recording.captures({ processes: [id], limit: 1 })).total;
    await job
      .when(
        'the link is far behind',
        async ({ processes: [here, there] }, recording) =>
          (await kept(recording, here)) > (await kept(recording, there)) + 60,
      )
      .finally(() => shape('del'));
    job.order('end');
    const recording = await job.ended();
    const { complete, processes } = recording.snapshot;
    assert.ok(complete, job.output);
    const sums = await recording.captures({
      processes: [processes[1].id],
      direction: 'send',
      limit: Infinity,
    });
    assert.equal(
      sums.captures.filter(({ site }) => site.call === 'MPI_Allreduce').length,
      stepsOf(processes[0]),
    );
  });

  describe('under the debugger', () => {
    afterEach(endSessions);
    const session = () => new Debugging(cluster.environment, (line) => cluster.on('head', line));

    for (const mpi of BOTH_MPIS) {
      it(`${mpi.name}: holds the ranks of every node from their start`, async () => {
        const job = new StepsJob(cluster);
        const command = [mpi.launch(1)[0], '-host', 'head,near', '-n', '2', ...job.program(mpi)];
        const debugging = await session().start('launch', { command }, (it) => it.breakAt(PROGRAM, 'SUM'));
        await debugging.expectAt(PROGRAM, 'SUM', 0, 1);
        assert.deepEqual([await debugging.value(1, 'rank'), await debugging.value(1, 'step')], ['1', '1']);
        await debugging.breakAt(PROGRAM);
        job.order('end');
        await debugging.resume('continue', 1);
        assert.equal(await debugging.exitCode(), 0, debugging.output);
      });
    }

    it('attaches to a rank on another node, and lets it run on', async () => {
      const job = new StepsJob(cluster).launch(OPEN_MPI, ['near']);
      await job.whenStepping(1);
      const debugging = await session().start('attach', { recording: job.directory });
      await debugging.stopped(0);
      await debugging.breakAt(PROGRAM, 'SUM');
      await debugging.resume('continue', 0);
      await debugging.expectAt(PROGRAM, 'SUM', 0);
      await debugging.end();
      job.order('end');
      await assertWhole(await job.ended(), job.output, ['near']);
    });
  });

  describe('under Slurm', () => {
    before(() => {
      // To attach, the oldest srun of the node looks like one that has just ended: it has no environment.
      cluster.start('head', ['bash', '-c', 'exec -c -a srun sleep 600']);
      return startSlurm(cluster);
    });
    const srun = (job, mpi) => [
      'srun',
      `--mpi=${mpi === MPICH ? 'pmi2' : 'pmix'}`,
      '-N2',
      '-n2',
      ...job.program(mpi),
    ];

    sideBySide({
      ...Object.fromEntries(
        BOTH_MPIS.map((mpi) => [
          `${mpi.name}: records the ranks that srun starts`,
          async () => {
            const job = new StepsJob(cluster);
            job.start(job.line(srun(job, mpi))).order('end');
            await assertWhole(await job.ended(), job.output, SLURM_NODES);
          },
        ]),
      ),

      async 'writes from an sbatch script a recording that another machine follows'() {
        const job = new StepsJob(cluster, cluster.shared);
        const log = path.join(cluster.shared, 'batch.log');
        const script = writeScript(`#!/bin/sh\n${job.line(srun(job, MPICH)).join(' ')}\n`);
        const exported = '--export=PATH,SLURM_CONF,UCX_TLS,UCX_NET_DEVICES';
        job.start(['sbatch', '--wait', '-N2', exported, '-o', log, script]);
        const live = await job.whenStepping(2);
        const { snapshot } = live;
        assert.ok(!cluster.commandLines().includes(settingOf(cluster, live, 'near', 'RANKSCOPE_SECRET')));
        // The batch node's own ranks too go through a relay, since a mapped file would not show elsewhere.
        await job.when(
          'the recording grows',
          ({ processes, cluster: { nodes } }) =>
            nodes.length === 2 &&
            processes.every((rank, index) => stepsOf(rank) > stepsOf(snapshot.processes[index])),
        );
        job.order('end');
        const recording = await job.when('the job has ended', ({ phase }) => phase === 'ended');
        await assertWhole(recording, readFileSync(log, 'utf8'), SLURM_NODES);
      },

      async "records the ranks that Open MPI's mpirun starts inside an allocation"() {
        const job = new StepsJob(cluster);
        const command = ['mpirun.openmpi', ...job.program(OPEN_MPI)];
        job.start(['salloc', '-N2', '-n2', ...job.line(command)]).order('end');
        await assertWhole(await job.ended(), job.output, SLURM_NODES);
      },

      async 'refuses to be a task of srun, but runs in the shell of srun --pty and in a job submitted by a task'() {
        const run = [process.execPath, CLI, 'run', '--out'];
        const outcomeOf = async (command) => {
          const started = cluster.start('head', command);
          return [await started.exitCode, started.output];
        };
        const [code, output] = await outcomeOf(['srun', '-N2', '-n3', ...run, 'task', '--', 'true']);
        assert.deepEqual([code, output.match(/^rankscope:/gm).length], [2, 1], output);
        assert.match(output, /^ {2}rankscope run --out task -- srun -N2 -n3 true$/m);

        const shell = (out) =>
          writeScript(`#!/bin/sh\n[ "$SLURM_PROCID" != 0 ] || ${run.join(' ')} ${out} true\n`);
        const submit = `[ "$SLURM_PROCID" != 0 ] || sbatch --wait -w head -n2 ${shell('submitted')}`;
        for (const command of [
          ['script', '-qec', `srun -w head -n2 --pty ${shell('pty')}`, '/dev/null'],
          ['srun', '-w', 'head', '-n2', 'sh', '-c', submit],
        ]) {
          const [status, text] = await outcomeOf(command);
          assert.equal(status, 0, text);
        }
        for (const out of ['pty', 'submitted'])
          assert.ok(existsSync(path.join(cluster.shared, out, 'recording.json')));
      },

      'attaches to a step through srun --overlap': () =>
        assertAttaches(cluster, OPEN_MPI, ['srun', '--mpi=pmix', '-N2', '-n2'], SLURM_NODES),

      async 'keeps the stacks of all nodes when Slurm ends a batch job'() {
        const job = new StepsJob(cluster, cluster.shared);
        const log = path.join(cluster.shared, 'cancelled.log');
        const command = ['srun', '--mpi=pmix', '-N2', '-n2', ...standing(OPEN_MPI).program];
        const script = writeScript(`#!/bin/sh\nexec ${job.line(command).join(' ')}\n`);
        job.start(['sbatch', '--wait', '-N2', '-o', log, script]);
        const hasWaited = ({ processes: [first] }) => first?.until - first?.currentCalls[0]?.since > 1;
        await job.when(
          'rank 0 waits',
          (snapshot) => hasWaited(snapshot) && readFileSync(log, 'utf8').split('ready').length > 2,
        );
        cluster.run('head', ['scancel', /job (\d+)/.exec(job.output)[1]]);
        await until(() => readFileSync(log, 'utf8').includes('For more'), 'the summary is there');
        assert.match(
          readFileSync(log, 'utf8'),
          /for rank 1\n {2}rank 1: in the program's own code, in newton/,
        );
        assert.deepEqual(mainStacks(json('stacks', job.directory)), standingStacks([0]));
      },

      'keeps two steps apart, and stops only the one that is stuck': () =>
        assertStopsOneOfTwo(cluster, MPICH, ['srun', '--mpi=pmi2', '-N2', '-n2']),

      async 'stops a deadlocked step, and keeps where its ranks were'() {
        const job = new StepsJob(cluster);
        job.start(job.line(srun(job, OPEN_MPI))).order('hang');
        const recording = await job.ended(123);
        assert.deepEqual(
          (await findingsOf(recording)).map(({ kind }) => kind),
          ['deadlock'],
        );
        assert.deepEqual(
          recording.snapshot.processes.map(({ state, currentCalls }) => [state, currentCalls[0].site.call]),
          [
            ['killed', 'MPI_Recv'],
            ['killed', 'MPI_Recv'],
          ],
        );
      },
    });
  });
});

import assert from 'node:assert/strict';
import { connectionOptions } from '../../../extension/launch/attach/launcher-route';
import { localJobOf } from '../../../extension/launch/attach/local-jobs';
import { ProcessList } from '../../../extension/launch/attach/process-list';
import { nodesStartedFrom } from '../../../extension/launch/attach/ranks';
import { explainRefusal } from '../../../extension/recording/stack-samples/refusal';

/** Each row is a pid, its parent, its command and its variables. A command that begins with ./ has loaded MPI. */
function listOf(...rows) {
  const owner = process.geteuid();
  return new ProcessList(
    'n1',
    rows.map(([pid, parent, line, variables = {}]) => ({
      pid,
      parent,
      startTicks: pid,
      owner,
      command: line.split(' '),
      variables,
      hasMpi: line.startsWith('./'),
    })),
  );
}
const ranksOf = async (pid, list) =>
  (await localJobOf(pid, list)).ranks.map(({ rank, process }) => [rank, process.pid]);

describe('finding the ranks of a job', () => {
  const task = { SLURM_JOB_ID: '7', SLURM_STEP_ID: '0', SLURM_PROCID: '0', SLURM_STEP_NUM_TASKS: '1' };
  const pmi = (rank) => ({ ...task, PMI_RANK: `${rank}`, PMI_SIZE: '2' });
  // Two launches from the shell of "srun --pty", whose variables all inherit.
  const list = listOf(
    [2, 1, 'slurmstepd: [7.0]'],
    [3, 2, 'bash', task],
    [10, 3, 'mpiexec -n 2 ./a', task],
    [11, 10, 'hydra_pmi_proxy --control-port n1:500 --pgid 0', task],
    [12, 11, 'sh wrap.sh', pmi(0)],
    [13, 12, './a', pmi(0)],
    [14, 13, './a', pmi(0)],
    [15, 11, './a', pmi(1)],
    [20, 3, 'timeout 9 mpiexec', task],
    [21, 20, 'mpiexec -n 2 ./b', task],
    [22, 21, 'hydra_pmi_proxy --control-port n1:600 --pgid 0', task],
    [23, 22, 'static', pmi(0)],
    [24, 21, 'ssh -x -o User=me -p 22 n2 hydra_pmi_proxy --control-port n1:600', task],
    [30, 1, './alone'],
  );

  it('passes over wrappers and forked workers, from the launcher, a rank or a worker', async () => {
    for (const pid of [10, 11, 12, 14, 15])
      assert.deepEqual(
        await ranksOf(pid, list),
        [
          [0, 13],
          [1, 15],
        ],
        `${pid}`,
      );
  });

  it('keeps launches apart, and reaches only the nodes of the one that is meant', async () => {
    assert.deepEqual(await ranksOf(20, list), [[0, 23]]);
    const nodesOf = async (pid) => nodesStartedFrom(list, (await localJobOf(pid, list)).launcherKeys);
    assert.deepEqual([await nodesOf(21), await nodesOf(10)], [['n2'], []]);
    await assert.rejects(
      localJobOf(3, list),
      /has started 2 jobs\. Give the pid of one: 21 \(static\), 10 \(a\)/,
    );
  });

  it("keeps apart the launches of Intel's Hydra, whose daemons are told no address", async () => {
    const rankOf = (launch) => ({ PMI_RANK: '0', PMI_SIZE: '2', I_MPI_HYDRA_UUID: launch });
    const intel = listOf(
      [10, 1, 'mpiexec.hydra -n 2 ./a'],
      [11, 10, 'hydra_pmi_proxy --usize -1'],
      [12, 11, './a', rankOf('a')],
      [13, 10, 'ssh -q -x n2 hydra_bstrap_proxy --upstream-port 500 hydra_pmi_proxy --usize -1'],
      [20, 1, 'mpiexec.hydra -n 2 ./b'],
      [21, 20, 'hydra_pmi_proxy --usize -1'],
      [22, 21, './b', rankOf('b')],
    );
    assert.deepEqual([await ranksOf(10, intel), await ranksOf(20, intel)], [[[0, 12]], [[0, 22]]]);
    assert.deepEqual(nodesStartedFrom(intel, (await localJobOf(10, intel)).launcherKeys), ['n2']);
  });

  it('takes a program without a launcher for one rank', async () => {
    assert.deepEqual(await ranksOf(30, list), [[0, 30]]);
  });

  it("repeats the launcher's options for reaching a node, and none that writes a file", () => {
    const line =
      'mpirun --mca plm_rsh_agent oarsh -n 8 --mca orte_output_filename out --prefix /opt --report-pid f ./a';
    assert.equal(connectionOptions(line.split(' ')).join(' '), '--mca plm_rsh_agent oarsh --prefix /opt');
  });
});

describe('a refusal of ptrace', () => {
  const usual = { tracerPid: 0, tracerName: '', owner: 1000, user: 1000, dumpable: true, yamaScope: 0 };
  const cases = [
    [{ tracerPid: 5, tracerName: 'strace', yamaScope: 1 }, /strace, pid 5.*detach/],
    [{ owner: 1001, yamaScope: 1 }, /another user's \(uid 1001\)/],
    [{ yamaScope: 1 }, /ptrace_scope is 1.*sysctl/],
    [{ yamaScope: 2 }, /only root.*ptrace_scope is 2/],
    [{ yamaScope: 3, user: 0 }, /ptrace_scope is 3.*reboot/],
    [{ dumpable: false, yamaScope: 1 }, /not dumpable/],
    [{ user: 0, yamaScope: 1 }, /container.*SYS_PTRACE/],
  ] as const;
  for (const [facts, expected] of cases) {
    it(`is explained for ${JSON.stringify(facts)}`, () =>
      assert.match(explainRefusal({ ...usual, ...facts }), expected));
  }
});

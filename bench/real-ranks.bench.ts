// 128 real ranks on this machine, however few its cores.
import path from 'node:path';
import { type Benchmark, CLI, compile, run, secondsOf } from './measure';

const RANKS = 128;
const STEPS = 20;

interface Report {
  readonly complete: boolean;
  readonly ranks: readonly { readonly calls: Record<string, number> }[];
  readonly findings: readonly unknown[];
}

export const measure: Benchmark = async (scratch) => {
  const program = await compile('mpicc.openmpi', 'ring', scratch, ['-lm']);
  const job = ['mpirun.openmpi', '--oversubscribe', '-n', `${RANKS}`, program, `${STEPS}`];
  const directory = path.join(scratch, 'recording');
  const bare = await secondsOf(() => run(job, scratch));
  const recorded = await secondsOf(() => run([...CLI, 'run', '--out', directory, '--', ...job], scratch));
  const reporting = run([...CLI, 'report', directory, '--json'], scratch);
  const reported = await secondsOf(() => reporting);
  const { complete, ranks, findings } = JSON.parse(await reporting) as Report;
  const whole = ranks.filter(({ calls }) => calls.MPI_Allreduce === STEPS).length;
  return [
    {
      what: `${RANKS} real ranks`,
      value: `${whole} recorded whole, ${findings.length} findings`,
      target: { text: 'all, and none', met: complete && whole === RANKS && findings.length === 0 },
    },
    { what: 'The job, one run each', value: `${recorded.toFixed(1)} s; bare ${bare.toFixed(1)} s` },
    { what: 'rankscope report', value: `${reported.toFixed(2)} s` },
  ];
};

// Generated recordings of 409 and 4,096 ranks: how long they take to open and to check, and how that grows.
import { CHECKS } from '../extension/app/checks';
import { createAnalyser } from '../extension/core/checks/analyser';
import { findDeadlock } from '../extension/features/hangs/deadlock';
import { buildWaitGraph } from '../extension/features/hangs/wait-graph';
import { openRecording } from '../extension/recording/recording';
import { asBlocked, recordSeed } from './generated/generate';
import { type Benchmark, type Figure, interleave, median, secondsOf } from './measure';

const ROUNDS = 3;
const [FEW, MANY] = [409, 4096];
const MAX_GROWTH = (MANY * Math.log(MANY)) / (FEW * Math.log(FEW));

const STAGES = {
  open: { what: 'Opening', limit: 2 },
  deadlock: { what: 'Deadlock analysis', limit: 1 },
  checks: { what: 'All other checks, of 50 calls a rank', limit: undefined },
};
type Timings = Record<keyof typeof STAGES, number>;

async function timeStages(directory: string): Promise<Timings> {
  const opening = openRecording(directory);
  const open = await secondsOf(() => opening);
  const recording = await opening;
  const processes = asBlocked(recording.snapshot.processes);
  const deadlock = await secondsOf(() => {
    const found = findDeadlock(processes);
    if (found?.stuck.length !== processes.length) throw new Error('The deadlock was not found.');
    return buildWaitGraph({ ...recording.snapshot, phase: 'running', processes }, [found], 0);
  });
  return { open, deadlock, checks: await secondsOf(createAnalyser(recording, CHECKS)) };
}

export const measure: Benchmark = async (scratch) => {
  const generate = await recordSeed(scratch, { steps: 8, fate: 'stuck' });
  const [few, many] = [await generate(FEW), await generate(MANY)];
  // The large one goes first, so that its slowest round is that of a host which has just started.
  const rounds = await interleave(ROUNDS, { many: () => timeStages(many), few: () => timeStages(few) });
  return (Object.keys(STAGES) as (keyof Timings)[]).flatMap((stage): Figure[] => {
    const { what, limit } = STAGES[stage];
    const seconds = rounds.map((round) => round.many[stage]);
    const slowest = Math.max(...seconds);
    const growth = median(rounds.map((round) => round.many[stage] / round.few[stage]));
    return [
      {
        what: `${what}, 4,096 generated ranks`,
        value: `${median(seconds).toFixed(2)} s; slowest ${slowest.toFixed(2)} s`,
        ...(limit && { target: { text: `under ${limit} s`, met: slowest < limit } }),
      },
      {
        what: '  against 409',
        value: `${growth.toFixed(1)} ×`,
        target: { text: `n log n, ${MAX_GROWTH.toFixed(1)} ×`, met: growth <= MAX_GROWTH },
      },
    ];
  });
};

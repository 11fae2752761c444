// The timeline's views and exports on generated recordings of 4,096 ranks, and how they grow from a tenth of that.
import path from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { formatCount } from '../extension/core/wording';
import { exportTrace } from '../extension/features/timeline/io/trace-export';
import { buildMatrix } from '../extension/features/timeline/matrix';
import { drawPicture } from '../extension/features/timeline/picture';
import { Timeline } from '../extension/features/timeline/timeline';
import { reportWaiting } from '../extension/features/timeline/waiting-report';
import { openRecording } from '../extension/recording/recording';
import { recordSeed } from './generated/generate';
import { type Benchmark, type Figure, interleave, median } from './measure';

const ROUNDS = 3;
const [FEW, MANY] = [409, 4096];
const PICTURE = { scope: { ranks: null, part: null }, time: null, width: 1200 };
const LONGEST_STALL_MS = 50;

interface Timings {
  readonly seconds: Record<string, number>;
  readonly stall: number;
  readonly calls: number;
}

async function timeViews(directory: string, out: string): Promise<Timings> {
  const recording = await openRecording(directory);
  const timeline = new Timeline(recording);
  const seconds: Record<string, number> = {};
  const time = async (name: string, work: () => Promise<unknown>): Promise<void> => {
    const began = performance.now();
    await work();
    seconds[name] = (performance.now() - began) / 1000;
  };
  const draw = (): Promise<unknown> => timeline.read({}, (pacer) => drawPicture(timeline, PICTURE, pacer));
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await time('the first picture of the timeline', draw);
  await time('a further picture', draw);
  await time('the matrix', () =>
    buildMatrix(recording.snapshot, { world: 0, senders: null, receivers: null }, 64),
  );
  await time('waiting time', () =>
    timeline.read({}, (pacer) => reportWaiting(timeline.snapshot, timeline.tracker, pacer)),
  );
  delays.disable();
  await time('export to Perfetto', () => exportTrace(directory, 'perfetto', `${out}.json`));
  await time('export to OTF2', () => exportTrace(directory, 'otf2', out));
  const calls = recording.snapshot.processes.reduce((sum, { progress }) => sum + progress, 0);
  return { seconds, stall: delays.max / 1e6, calls };
}

export const measure: Benchmark = async (scratch) => {
  const generate = await recordSeed(scratch);
  const [few, many] = [await generate(FEW), await generate(MANY)];
  let exports = 0;
  const rounds = await interleave(ROUNDS, {
    few: () => timeViews(few, path.join(scratch, `trace-${exports++}`)),
    many: () => timeViews(many, path.join(scratch, `trace-${exports++}`)),
  });
  const { seconds = {}, calls = 0 } = rounds[0]?.many ?? {};
  const subject = `${formatCount(MANY)} generated ranks with ${formatCount(calls)} calls`;
  const figures = Object.keys(seconds).map((name): Figure => {
    const of = (timings: Timings): number => timings.seconds[name] ?? NaN;
    const growth = median(rounds.map((round) => of(round.many) / of(round.few)));
    return {
      what: `${subject}: ${name}`,
      value: `${median(rounds.map((round) => of(round.many))).toFixed(2)} s, ${growth.toFixed(1)} times that of ${FEW}`,
    };
  });
  const stall = median(rounds.map((round) => round.many.stall));
  const target = { text: `under ${LONGEST_STALL_MS} ms`, met: stall < LONGEST_STALL_MS };
  return [
    ...figures,
    { what: `${subject}: the views' longest stall`, value: `${stall.toFixed(0)} ms`, target },
  ];
};

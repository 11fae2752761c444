// A busy job that a real VS Code follows for ten minutes, or for RANKSCOPE_SOAK_SECONDS.
import { followInEditor, hostFigures, latencyFigure, type Sample } from './editor/follow';
import type { Benchmark, Figure } from './measure';

const SECONDS = Number(process.env.RANKSCOPE_SOAK_SECONDS ?? 600);
/** Small enough to be full within the first quarter, since the index grows with what is on disk. */
const BUDGET_MIB = Math.max(32, Math.round(SECONDS / 5));
const FLAT = 1.1;

/** Each quarter's least, which leaves out garbage that waits for the collector. */
function memoryFigure(
  what: string,
  samples: readonly Sample[],
  field: 'rss' | 'heapUsed' | 'outsideHeap',
): Figure {
  const quarters = [0, 1, 2, 3].map((quarter) => {
    const own = samples.filter((_, index) => Math.floor((4 * index) / samples.length) === quarter);
    return Math.min(...own.map((sample) => sample[field])) / 2 ** 20;
  });
  const [, second = NaN, , last = NaN] = quarters;
  return {
    what: `${what}, least of each quarter`,
    value: `${quarters.map((size) => size.toFixed(0)).join(', ')} MiB`,
    target: { text: `last at most ${FLAT} × second`, met: last / second <= FLAT },
  };
}

export const measure: Benchmark = async (scratch) => {
  if (!(SECONDS >= 10)) throw new Error('RANKSCOPE_SOAK_SECONDS must be 10 or more.');
  const followed = await followInEditor(scratch, SECONDS, BUDGET_MIB);
  const { samples, mostDiskMiB } = followed;
  return [
    {
      what: `Most disk space in ${SECONDS} s`,
      value: `${mostDiskMiB.toFixed(1)} MiB`,
      target: { text: `the budget, ${BUDGET_MIB} MiB`, met: mostDiskMiB > 0 && mostDiskMiB <= BUDGET_MIB },
    },
    memoryFigure("The extension host's resident memory", samples, 'rss'),
    memoryFigure('Its heap', samples, 'heapUsed'),
    memoryFigure('Its memory outside the heap', samples, 'outsideHeap'),
    ...hostFigures(followed),
    latencyFigure(followed),
  ];
};

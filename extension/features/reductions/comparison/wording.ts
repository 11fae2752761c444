import { countOf, formatCount } from '../../../core/wording';
import type { Comparison, Counts, Growth, Kind, ShownDifference } from './difference';

export const KIND_TITLES: Record<Kind, string> = {
  float: 'Later floating-point differences',
  size: 'Sizes',
  integer: 'Integers',
  bytes: 'Bytes and text',
  rounding: 'Rounding',
  timer: 'Timers',
};

/** Measured times never repeat, so they alone do not make two runs differ. */
export function verdictOf(comparison: Comparison): 'differ' | 'same' | 'unknown' {
  const { differences, callsDiffer, reductions, messages } = comparison;
  if (differences.some(({ difference }) => difference.kind !== 'timer')) return 'differ';
  if (reductions.compared + messages.compared === 0) return 'unknown';
  return callsDiffer ? 'differ' : 'same';
}

/** What was found, and in how much of the runs. */
export function headlineOf(comparison: Comparison): string {
  const { differences, reductions, messages, complete, callsDiffer } = comparison;
  if (reductions.compared + messages.compared === 0) return 'No reduction or message could be compared';
  const amount = describeAmount(comparison);
  const kind = differences[0]?.difference.kind;
  if (kind === 'float')
    return complete ? 'First difference' : `First difference in what was compared (${amount})`;
  const extent = complete ? amount : `what was compared (${amount})`;
  const rest = complete ? '' : '. The rest may differ';
  if (kind === undefined || kind === 'timer') {
    const found = kind ? 'Only timers differ' : 'No difference';
    return `${callsDiffer ? `The runs make different calls. ${found}` : found} in ${extent}${rest}`;
  }
  const found =
    kind === 'rounding' ? 'only by rounding' : 'but no floating-point value does beyond rounding,';
  return `The runs differ${kind === 'rounding' ? '' : ','} ${found} in ${extent}${rest}`;
}

/** `20 reductions and 4,100 of 200,000 messages, 12 of them in part`. */
function describeAmount({ reductions, messages }: Comparison): string {
  const describe = ({ compared, missed, inPart }: Counts, noun: string): string[] => {
    const share = missed > 0 ? `${formatCount(compared)} of ` : '';
    const cut = inPart > 0 ? `, ${formatCount(inPart)} of them in part` : '';
    return compared + missed > 0 ? [share + countOf(compared + missed, noun) + cut] : [];
  };
  return [...describe(reductions, 'reduction'), ...describe(messages, 'message')].join(' and ');
}

/** `1 of 20 compared reductions differs.` */
export function describeCounts({ reductions, messages }: Comparison): string {
  const parts = Object.entries({ reduction: reductions, message: messages })
    .filter(([, { compared }]) => compared > 0)
    .map(
      ([noun, { compared, differing }]) =>
        `${formatCount(differing)} of ${countOf(compared, `compared ${noun}`)}`,
    );
  return `${parts.join(' and ')} ${parts.length === 1 && reductions.differing + messages.differing === 1 ? 'differs' : 'differ'}.`;
}

/** What else bears on the first difference. */
export function remarksOn({
  differences: [first],
  rounding,
  complete,
  completeBefore,
}: Comparison): string[] {
  const remarks = [
    rounding &&
      `Differences of rounding come before it, first in ${describeCall(rounding)}. It may have grown from them.`,
    first &&
      !complete &&
      (completeBefore
        ? 'Every call before it was compared.'
        : 'Not every call before it was compared, so the runs may part earlier.'),
  ];
  return remarks.filter((remark) => typeof remark === 'string');
}

/** `MPI_Allreduce at solver.c:7, call 4, rank 0, element 0`. */
export function describeCall({ difference, place, element, launches }: ShownDifference): string {
  const { call, callNumber, rank, kind } = difference;
  const words = `${call} at ${place}, call ${formatCount(callNumber)}, rank ${rank}`;
  return `${words}${kind === 'size' ? '' : `, element ${element}`}${launches ? `, of ${launches}` : ''}`;
}

export function formatRelative(relative: number): string {
  if (relative === Infinity) return 'not finite';
  return relative === 0 ? '0' : relative.toExponential(1);
}

/** At most `count` points, spread evenly from the first difference on. */
export function somePoints({ points, from }: Growth, count: number): Growth['points'] {
  const later = points.filter(({ callNumber }) => callNumber >= from);
  const step = Math.max(1, (later.length - 1) / (count - 1));
  return Array.from({ length: count }, (_, index) => later[Math.round(index * step)] ?? []).flat();
}

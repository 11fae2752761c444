import type { VNode } from 'preact';
import { formatCount } from '../../extension/core/wording';
import type { FieldStatistics } from '../../extension/features/buffers/shown';
import type { Envelope } from '../../extension/features/buffers/summary';
import { Link } from '../shared/parts';

/** Shows the table at a row, or with a filter. */
export type ShowRow = (row: number, filter?: string) => void;

export interface Range {
  readonly low: number;
  readonly high: number;
}

const WIDTH = 96;
const HEIGHT = 18;

export function rangeOf(lists: readonly Iterable<number>[]): Range {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) {
      if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  return { low, high };
}

/**
 * A value's position in a range, from 0 to 1. It halves first, since a difference of doubles can overflow.
 */
export function fractionOf(value: number, { low, high }: Range): number {
  return high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5;
}

export function StatisticsHeadings(): VNode {
  return (
    <>
      <th scope="col">Values</th>
      {['Min', 'Max', 'Mean', 'NaN', 'Inf'].map((name) => (
        <th key={name} scope="col" class="number">
          {name}
        </th>
      ))}
    </>
  );
}

interface StatisticsCellsProps {
  statistics: FieldStatistics;
  /** The sparkline's scale, if it shares one with others. */
  range?: Range;
  /** Absent where the figures are of several buffers. */
  showRow?: ShowRow;
}

export function StatisticsCells({ statistics, range, showRow }: StatisticsCellsProps): VNode {
  const { path, min, max, mean, nans, infinities, envelope } = statistics;
  const extreme = (one: FieldStatistics['min']): VNode => (
    <td class="number extreme">
      {one && showRow ? (
        <Link title={`Show row ${formatCount(one.row)}`} onClick={() => showRow(one.row)}>
          {one.text}
        </Link>
      ) : (
        one?.text
      )}
    </td>
  );
  const tally = (count: number, test: string): VNode => (
    <td class={count > 0 ? 'number not-finite' : 'number muted'}>
      {count > 0 && showRow ? (
        <Link title="Show these rows" onClick={() => showRow(0, `${test}(${path})`)}>
          {formatCount(count)}
        </Link>
      ) : (
        formatCount(count)
      )}
    </td>
  );
  return (
    <>
      <td>
        <Sparkline envelope={envelope} range={range ?? rangeOf([envelope.low, envelope.high])} />
      </td>
      {extreme(min)}
      {extreme(max)}
      <td class="number">{mean}</td>
      {tally(nans, 'isnan')}
      {tally(infinities, 'isinf')}
    </>
  );
}

function Sparkline({
  envelope: { low, high, notFinite },
  range,
}: {
  envelope: Envelope;
  range: Range;
}): VNode {
  const x = (bucket: number): number => 1 + (WIDTH - 2) * (low.length > 1 ? bucket / (low.length - 1) : 0.5);
  const y = (value: number): number => HEIGHT - 1 - (HEIGHT - 2) * fractionOf(value, range);
  // One outline for each run of finite values: along their maxima, and back along their minima.
  const runs: number[][] = [[]];
  let marks = '';
  low.forEach((least, bucket) => {
    if (notFinite[bucket]) marks += `M${x(bucket)} 0V${HEIGHT}`;
    if (Number.isFinite(least) && Number.isFinite(high[bucket])) runs.at(-1)?.push(bucket);
    else runs.push([]);
  });
  const points = (buckets: number[], values: Float64Array): string =>
    buckets.map((bucket) => `${x(bucket)} ${y(values[bucket] ?? 0)}`).join('L');
  const outline = runs
    .filter((buckets) => buckets.length > 0)
    .map((buckets) => `M${points(buckets, high)}L${points(buckets.toReversed(), low)}Z`);
  return (
    <svg
      class="sparkline"
      width={WIDTH}
      height={HEIGHT}
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      preserveAspectRatio="none"
      aria-hidden
    >
      <path d={outline.join('')} class="band" />
      <path d={marks} class="marks" />
    </svg>
  );
}

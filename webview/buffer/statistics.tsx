import type { VNode } from 'preact';
import type { FieldStatistics } from '../../extension/model/buffers/shown';
import type { Envelope } from '../../extension/model/buffers/summary';
import { formatCount } from '../../extension/model/wording';
import { Link } from '../shared/parts';

/** Shows the table at a row, or with a filter. */
export type ShowRow = (row: number, filter?: string) => void;

export interface Range {
  readonly low: number;
  readonly high: number;
}

const WIDTH = 120;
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

/** From 0 to 1. Halves, because the distance between two finite doubles can overflow. */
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
  showRow: ShowRow;
}

export function StatisticsCells({ statistics, range, showRow }: StatisticsCellsProps): VNode {
  const { path, min, max, mean, nans, infinities, envelope } = statistics;
  const extreme = (one: FieldStatistics['min']): VNode => (
    <td class="number">
      {one && (
        <Link title={`Show row ${formatCount(one.row)}`} onClick={() => showRow(one.row)}>
          {one.text}
        </Link>
      )}
    </td>
  );
  const tally = (count: number, test: string): VNode => (
    <td class={count > 0 ? 'number not-finite' : 'number muted'}>
      {count > 0 ? (
        <Link title="Show these rows" onClick={() => showRow(0, `${test}(${path})`)}>
          {formatCount(count)}
        </Link>
      ) : (
        0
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
  let [line, marks] = ['', ''];
  low.forEach((least, bucket) => {
    const greatest = high[bucket] ?? NaN;
    if (notFinite[bucket]) marks += `M${x(bucket)} 0V${HEIGHT}`;
    if (!Number.isFinite(least) || !Number.isFinite(greatest)) return;
    line += `${Number.isFinite(low[bucket - 1]) && line ? 'L' : 'M'}${x(bucket)} ${y(least)}V${y(greatest)}`;
  });
  return (
    <svg class="sparkline" width={WIDTH} height={HEIGHT} aria-hidden>
      <path d={line} />
      <path d={marks} class="marks" />
    </svg>
  );
}

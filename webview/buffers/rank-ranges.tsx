import type { VNode } from 'preact';
import { countOf, formatCount } from '../../extension/core/wording';
import type { AcrossRanks, RangeStatistics } from '../../extension/features/buffers/shown';
import { Link } from '../shared/parts';
import { Notice } from '../shared/states';
import { StatisticsCells, type Range } from './statistics';

type ShowRank = (process: number) => void;

/** Lists the outliers above the table, where they could be hard to find among many ranks. */
export function Outliers({ across, showRank }: { across: AcrossRanks; showRank: ShowRank }): VNode | null {
  const { outliers, outlierCount, total } = across;
  if (outlierCount === 0) return null;
  return (
    <Notice severity="warning">
      <span class="remarks">
        <span>
          {formatCount(outlierCount)} of {countOf(total, 'rank')} {outlierCount > 1 ? 'stand' : 'stands'} out:
        </span>
        {outliers.map(({ process, label, outlier }) => (
          <Link key={process} title="Show this rank" onClick={() => showRank(process)}>
            rank {label} ({outlier})
          </Link>
        ))}
        {outlierCount > outliers.length && '…'}
      </span>
    </Notice>
  );
}

interface RangeRowProps {
  ranks: RangeStatistics;
  range: Range | undefined;
  /** The number of the shown call; null while its statistics are loading. */
  callNumber: number | null;
  showRank: ShowRank;
}

export function RangeRow({ ranks, range, callNumber, showRank }: RangeRowProps): VNode {
  const { process, label, statistics, outliers, missing, cut, callNumbers } = ranks;
  return (
    <tr class={outliers > 0 ? 'outlier' : undefined}>
      <th scope="row">
        <Link title="Show these ranks" onClick={() => showRank(process)}>
          {label}
        </Link>
      </th>
      <td class="number">{formatCount(statistics.count)}</td>
      <StatisticsCells statistics={statistics} range={range} />
      <td class="remarks">
        {outliers > 0 && <span>{countOf(outliers, 'outlier')}</span>}
        {missing > 0 && <span class="muted">{countOf(missing, 'rank')} left out</span>}
        {cut && (
          <span class="badge" title="Only the start of some of these buffers was kept.">
            cut
          </span>
        )}
        {callNumber !== null && callNumbers.some((own) => own !== callNumber) && (
          <span class="badge" title="Some of these ranks did not keep this call; their nearest is counted.">
            other calls
          </span>
        )}
      </td>
    </tr>
  );
}

import type { ComponentChildren, VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { formatCount } from '../../extension/core/wording';
import type { RankStatistics, ShownBuffer } from '../../extension/features/buffers/shown';
import type { NumberFormat } from '../../extension/layout/format';
import { Link, Toolbar } from '../shared/parts';
import { Loaded } from '../shared/states';
import { Checkbox, Icon } from '../shared/toolkit';
import { HistoryUnitContext, useAnswer } from './api';
import type { Choose } from './heading';
import { Outliers, RangeRow } from './rank-ranges';
import { rangeOf, StatisticsCells, StatisticsHeadings, type Range, type ShowRow } from './statistics';
import { isNotFinite } from './table-tab';
import { useGridWindow, useSteadyWidths, WindowedGrid } from './windowed-grid';

interface RanksTabProps {
  buffer: ShownBuffer;
  path: string;
  fieldChoice: ComponentChildren;
  format: NumberFormat;
  following: boolean;
  choose: Choose;
  showRow: ShowRow;
}

export function RanksTab({
  buffer,
  path,
  fieldChoice,
  format,
  following,
  choose,
  showRow,
}: RanksTabProps): VNode {
  const [oneScale, setOneScale] = useState(true);
  const [byRange, setByRange] = useState(true);
  const showRank = (process: number): void => {
    setByRange(false);
    choose({ process });
  };
  const step = useContext(HistoryUnitContext);
  // Other ranks may reach this call a moment later.
  const query = useAnswer('ranks', { ref: buffer.ref, path }, { live: following });
  const row = (rank: RankStatistics, range: Range | undefined): VNode => {
    const { process, label, statistics, missing, outlier, cut, callNumber } = rank;
    const showOwnRow: ShowRow = (...where) => {
      choose({ process });
      showRow(...where);
    };
    const otherCall = !query.loading && callNumber !== null && !Object.is(callNumber, buffer.callNumber);
    return (
      <tr
        key={process}
        class={outlier ? 'outlier' : undefined}
        aria-selected={process === buffer.ref.process}
      >
        <th scope="row">
          <Link title="Show this rank" onClick={() => choose({ process })}>
            {label}
          </Link>{' '}
          {outlier && <Icon name="warning" label={`Outlier: ${outlier}`} />}
        </th>
        {statistics ? (
          <>
            <td class="number">{formatCount(statistics.count)}</td>
            <StatisticsCells statistics={statistics} range={range} showRow={showOwnRow} />
          </>
        ) : (
          <td colSpan={7} class="muted">
            {missing}
          </td>
        )}
        <td class="remarks">
          {outlier && <span>{outlier}</span>}
          {cut && (
            <span class="badge" title="Only the start of this buffer was kept.">
              cut
            </span>
          )}
          {otherCall && (
            <span class="badge" title={`This is the nearest ${step} that this rank kept.`}>
              {step} {formatCount(callNumber)}
            </span>
          )}
        </td>
      </tr>
    );
  };
  return (
    <>
      <Toolbar label="Across ranks">
        {fieldChoice}
        <Checkbox label="One scale for all ranks" checked={oneScale} onChange={setOneScale} />
        {query.data && query.data.ranges.length > 0 && (
          <Checkbox
            label={`All ${formatCount(query.data.total)} ranks, by range`}
            checked={byRange}
            onChange={setByRange}
          />
        )}
      </Toolbar>
      <Loaded query={query}>
        {(across) => {
          const { ranks, ranges } = across;
          const showsRanges = byRange && ranges.length > 0;
          const envelopes = (showsRanges ? ranges : ranks).flatMap(({ statistics }) =>
            statistics ? [statistics.envelope] : [],
          );
          const range = oneScale ? rangeOf(envelopes.flatMap(({ low, high }) => [low, high])) : undefined;
          const rows = Math.max(0, ...ranks.map(({ statistics }) => statistics?.count ?? 0));
          return (
            <>
              {ranges.length > 0 && <Outliers across={across} showRank={showRank} />}
              <div class="rank-summary">
                <table class="table" aria-label="Ranks">
                  <thead>
                    <tr>
                      <th scope="col">{showsRanges ? 'Ranks' : 'Rank'}</th>
                      <th scope="col" class="number">
                        Rows
                      </th>
                      <StatisticsHeadings />
                      <th scope="col" aria-label="Remarks" />
                    </tr>
                  </thead>
                  <tbody>
                    {showsRanges
                      ? ranges.map((one) => (
                          <RangeRow
                            key={one.label}
                            {...{ range, showRank }}
                            ranks={one}
                            callNumber={query.loading ? null : buffer.callNumber}
                          />
                        ))
                      : ranks.map((rank) => row(rank, range))}
                  </tbody>
                </table>
              </div>
              <SideBySideGrid {...{ buffer, path, format, following, rows }} />
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function SideBySideGrid(
  props: Pick<RanksTabProps, 'buffer' | 'path' | 'format' | 'following'> & { rows: number },
): VNode {
  const { buffer, path, format, following, rows } = props;
  const window = useGridWindow(rows);
  const query = useAnswer(
    'sideBySide',
    { ref: buffer.ref, path, format, ...window.fetched },
    { live: following },
  );
  const cells = query.data?.ranks.flatMap((rank) => rank.cells.map((cell) => [cell])) ?? [];
  const widthOf = useSteadyWidths(`${path} ${format}`, cells);
  return (
    <Loaded query={query}>
      {({ first, ranks }) => (
        <WindowedGrid
          label="Ranks side by side"
          total={rows}
          window={window}
          headings={
            <>
              <th scope="col" style={{ minWidth: `${`${rows}`.length + 3}ch` }}>
                #
              </th>
              {ranks.map(({ label }) => (
                <th key={label} scope="col">
                  <div style={{ minWidth: widthOf(0) }}>rank {label}</div>
                </th>
              ))}
            </>
          }
          cellsAt={(position) => (
            <>
              <th scope="row">{position}</th>
              {ranks.map(({ label, cells: { [position - first]: cell = '' } }) => (
                <td key={label} class={isNotFinite(cell) ? 'scalar not-finite' : 'scalar'}>
                  {cell}
                </td>
              ))}
            </>
          )}
        />
      )}
    </Loaded>
  );
}

import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { GridCell, GridRow } from '../../extension/features/reductions/grid';
import type { MemberCall } from '../../extension/features/reductions/member-calls';
import type { MemberState } from '../../extension/features/reductions/progress';
import type { ReductionView } from '../../extension/features/reductions/protocol';
import type { Verdict } from '../../extension/features/reductions/reducers/operation';
import { VERDICT_REMARKS } from '../../extension/features/reductions/verdicts';
import { SourceLink } from '../shared/parts';
import { Icon } from '../shared/toolkit';

/** The label for a missing value. If the rank is done, its buffer was cut. */
const GAPS: Record<MemberState, string> = {
  done: 'cut',
  waiting: 'waiting',
  absent: 'not arrived',
  thinned: 'not kept',
  unknown: 'unknown',
};
const FAULTS: readonly (Verdict | null)[] = [
  'nan-input',
  'nan-arose',
  'overflowed',
  'wrapped',
  'saturated',
  'wrong',
];

interface RankGridProps {
  view: ReductionView;
  /** The row that the user chose with "Go to rank". */
  wantedRow: number;
  onCell: (cell: number) => void;
}

/** A table of the inputs, the expected value, and each rank's result. */
export function RankGrid({ view, wantedRow, onCell }: RankGridProps): VNode {
  const { columns, rows, expectedByRank } = view.grid;
  const table = useRef<HTMLTableElement>(null);
  // Paging goes to the first row of a page, so that row is not highlighted.
  const wanted = wantedRow > view.firstRow ? rows[wantedRow - view.firstRow] : undefined;
  useLayoutEffect(() => {
    table.current?.querySelector('.wanted')?.scrollIntoView({ block: 'center' });
  }, [wanted?.rank]);
  const memberStateOf = (row: GridRow): MemberState =>
    view.progress.memberStates[rows.indexOf(row)] ?? 'unknown';
  const line = (label: ComponentChildren, name: string, cells: ComponentChildren[], kind?: string): VNode => (
    <tr key={name} aria-label={name} class={kind}>
      <th scope="row">{label}</th>
      {cells.map((content, index) => (
        <td
          key={index}
          class={`number mono${columns.length > 1 && columns[index]?.cell === view.cell ? ' chosen' : ''}`}
        >
          {content}
        </td>
      ))}
    </tr>
  );
  const block = (
    title: string,
    among: readonly GridRow[],
    show: (cell: GridCell, row: GridRow) => ComponentChildren,
  ): VNode => (
    <tbody>
      <tr>
        <th class="section-title" scope="rowgroup" colSpan={columns.length + 1}>
          {title}
        </th>
      </tr>
      {among.map((row) =>
        line(
          <RankName row={row} call={title === 'Input' ? view.memberCalls?.[rows.indexOf(row)] : null} />,
          `${title} of rank ${row.rank}`,
          row.cells.map((cell) => show(cell, row)),
          row === wanted ? 'wanted' : undefined,
        ),
      )}
    </tbody>
  );
  const total = (label: string, values: readonly (string | null)[]): VNode | false =>
    values.some((value) => value !== null) && line(label, label, [...values], 'total');
  const gap = (memberStates: MemberState): VNode => (
    <span class={`gap ${memberStates}`}>{GAPS[memberStates]}</span>
  );
  const receivers = rows.filter(({ getsResult }) => getsResult);
  const expects = rows.some(({ cells }) => cells.some(({ expected }) => expected !== null));

  return (
    <table ref={table} class="table ranks" aria-label="Ranks by element">
      <thead>
        <tr>
          <th scope="col">Element</th>
          {columns.map(({ cell, label }) => (
            <th key={cell} scope="col" class="number">
              <button
                type="button"
                aria-pressed={cell === view.cell}
                title={`Explain element ${label}`}
                onClick={() => onCell(cell)}
              >
                {label}
              </button>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {total(
          'Window before',
          columns.map(({ before }) => before),
        )}
      </tbody>
      {block(
        'Input',
        rows.filter(({ contributes }) => contributes),
        ({ input, wins }, row) => {
          if (input === null) return gap(memberStateOf(row) === 'waiting' ? 'done' : memberStateOf(row));
          return (
            <span class={input.includes('NaN') ? 'bad' : wins ? 'winner' : undefined}>
              {wins && <Icon name="star-full" label="Winner" />} {input}
            </span>
          );
        },
      )}
      <tbody>
        {view.partial && total('So far', view.partial)}
        {total(
          'Exact',
          columns.map(({ outOfRange }) => outOfRange),
        )}
        {total(
          'Expected',
          columns.map(({ expected }) => expected),
        )}
      </tbody>
      {expectedByRank && expects && block('Expected', receivers, ({ expected }) => expected)}
      {receivers.length > 0 &&
        block('Result', receivers, (cell, row) => {
          if (cell.result !== null) return <Result cell={cell} />;
          return cell.owned && gap(memberStateOf(row));
        })}
    </table>
  );
}

function RankName({ row: { rank, localRank }, call }: { row: GridRow; call?: MemberCall | null }): VNode {
  return (
    <>
      {rank < 0 ? 'Other job' : `Rank ${rank}`}{' '}
      {localRank !== rank && <span class="muted">local {localRank}</span>}
      {call && (
        <span class="member-call">
          {call.variable && <span class="mono">{call.variable} </span>}
          <span class="muted">at </span>
          <SourceLink location={call.location} fallback={call.place} />
        </span>
      )}
    </>
  );
}

function Result({ cell: { result, verdict } }: { cell: GridCell }): VNode {
  const remark = verdict && VERDICT_REMARKS[verdict];
  return (
    <span class={FAULTS.includes(verdict) ? 'bad' : undefined}>
      {verdict === 'right' && <Icon name="check" label="Follows from the inputs" />}
      {remark && <span class="remark">{remark}</span>} {result}
    </span>
  );
}

import type { VNode } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../extension/core/user-error';
import { countOf, formatCount } from '../../extension/core/wording';
import type { HexMap, Row } from '../../extension/features/buffers/page';
import type { Page, RowOrder, ShownBuffer, ShownColumn } from '../../extension/features/buffers/shown';
import type { NumberFormat } from '../../extension/layout/format';
import { Toolbar } from '../shared/parts';
import { useSetting } from '../shared/settings';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { Checkbox, Dropdown, Icon, IconButton, TextField } from '../shared/toolkit';
import { request, HistoryUnitContext, useAnswer } from './api';
import { EditForm, type Cell } from './edit-form';
import { useGridWindow, useSteadyWidths, WindowedGrid, type GridWindow } from './windowed-grid';

export interface Display {
  readonly format: NumberFormat;
  readonly hex: boolean;
}
export const DEFAULT_DISPLAY: Display = { format: 'exact', hex: false };

const FORMATS = [
  { value: 'exact', label: 'Exact' },
  { value: 'short', label: '6 digits' },
  { value: 'fixed', label: 'Fixed' },
  { value: 'scientific', label: 'Scientific' },
  { value: 'hex', label: 'Hex' },
] as const;

const UNORDERED: RowOrder = { filter: '', sort: null };

/** The filter and sort of the buffers at one place. They refer to fields, so other fields have their own. */
export function useRowOrder(place: string, { columns }: ShownBuffer): [RowOrder, (order: RowOrder) => void] {
  return useSetting(`order ${place} ${columns.map(({ path }) => path).join()}`, UNORDERED);
}

interface TableTabProps {
  buffer: ShownBuffer;
  order: RowOrder;
  setOrder: (order: RowOrder) => void;
  display: Display;
  setDisplay: (display: Display) => void;
  startRow: number;
}

export function TableTab({ buffer, order, setOrder, display, setDisplay, startRow }: TableTabProps): VNode {
  const { ref } = buffer;
  const [filterText, setFilterText] = useState(order.filter);
  const [rowText, setRowText] = useState('');
  const [problem, setProblem] = useState('');
  const [listed, setListed] = useState<number | null>(null);
  const [edited, setEdited] = useState<Cell | null>(null);
  const step = useContext(HistoryUnitContext);
  const total = (order.filter || order.sort ? listed : null) ?? buffer.rows;
  const window = useGridWindow(total, startRow);
  const asked = { ref, order, format: display.format };
  const query = useAnswer('page', { ...asked, ...window.fetched });
  if (query.data && query.data.listed !== listed) setListed(query.data.listed);
  const paged = useRef(buffer);
  if (!query.loading) paged.current = buffer;
  const { earlierCallNumber } = paged.current;

  const reorder = (change: Partial<RowOrder>): void => {
    setProblem('');
    setOrder({ ...order, ...change });
    window.moveTo(0);
  };
  const goTo = async (text: string): Promise<void> => {
    const digits = text.replace(/[,_\s]/g, '');
    if (!/^(\d+|0x[\da-f]+|\d+e\d+)$/i.test(digits)) throw new Error(`"${text}" is not a row number.`);
    const row = Number(digits);
    const position = await request('position', { ref, order, row });
    const why =
      row < buffer.rows
        ? 'is not among the listed rows'
        : `is past the last, ${formatCount(buffer.rows - 1)}`;
    setProblem(position < 0 ? `Row ${formatCount(row)} ${why}.` : '');
    if (position >= 0) window.moveTo(position);
  };
  const copy = (): void => {
    const { anchor, cursor } = window;
    void request('copy', { ...asked, first: Math.min(anchor, cursor), count: Math.abs(cursor - anchor) + 1 });
  };
  const edit = buffer.editable ? setEdited : undefined;
  const editAtCursor = (): void => {
    const row = query.data?.rows[window.cursor - query.data.first]?.index;
    const path = buffer.columns.find(({ kind }) => kind === 'scalar')?.path;
    if (row !== undefined && path !== undefined) edit?.({ row, path });
  };
  const editFilter = (text: string): void => {
    setFilterText(text);
    if (text === '' && order.filter !== '') reorder({ filter: '' });
  };

  return (
    <>
      <Toolbar label="Table">
        <span class="filter">
          <TextField
            label="Filter"
            icon="filter"
            placeholder={`Filter, such as ${buffer.columns.find(({ kind }) => kind === 'scalar')?.path ?? 'row'} < 0`}
            value={filterText}
            onInput={editFilter}
            onSubmit={(filter) => reorder({ filter: filter.trim() })}
          />
        </span>
        <TextField
          label="Go to row"
          size={9}
          placeholder="Go to row"
          value={rowText}
          onInput={setRowText}
          onSubmit={(text) => void goTo(text).catch((error: unknown) => setProblem(messageOf(error)))}
        />
        <Dropdown
          label="Number format"
          hideLabel
          value={display.format}
          options={FORMATS}
          onChange={(format) => setDisplay({ ...display, format })}
        />
        <Checkbox label="Bytes" checked={display.hex} onChange={(hex) => setDisplay({ ...display, hex })} />
        <IconButton icon="copy" label="Copy the selected rows" disabled={total === 0} onClick={copy} />
        {step === 'stop' && (
          <IconButton icon="edit" label="Edit a field of this row" disabled={!edit} onClick={editAtCursor} />
        )}
      </Toolbar>
      {edited && (
        <EditForm key={`${ref.process} ${edited.row}`} buffer={buffer} cell={edited} setCell={setEdited} />
      )}
      {problem && <Notice severity="warning">{problem}</Notice>}
      <Loaded query={query}>
        {(page) => (
          <>
            {page.listed === 0 ? (
              <EmptyState
                title={
                  order.filter
                    ? `No ${buffer.cut ? 'kept ' : ''}row passes the filter`
                    : 'The buffer is empty'
                }
                icon="table"
              />
            ) : (
              <Rows {...{ buffer, page, total, window, order, reorder, display, copy, edit, editAtCursor }} />
            )}
            <div class="footer muted" role="status" aria-label="Rows">
              <span>{describeRows(page, paged.current, order)}</span>
              {earlierCallNumber !== null &&
                page.rows.some(({ earlier }) => earlier.some((old) => old !== null)) && (
                  <span>
                    <span class="swatch changed" /> changed since {step} {formatCount(earlierCallNumber)}
                  </span>
                )}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function describeRows({ listed, matches }: Page, { rows, cut }: ShownBuffer, { filter }: RowOrder): string {
  const all = countOf(rows, cut ? 'kept row' : 'row');
  const text = filter ? `${formatCount(matches)} of ${all} pass the filter` : all;
  return listed < matches ? `${text}; only the first ${formatCount(listed)} are listed` : text;
}

interface RowsProps {
  buffer: ShownBuffer;
  page: Page;
  total: number;
  window: GridWindow;
  order: RowOrder;
  reorder: (change: Partial<RowOrder>) => void;
  display: Display;
  copy: () => void;
  edit: ((cell: Cell) => void) | undefined;
  editAtCursor: () => void;
}

function Rows(props: RowsProps): VNode {
  const { buffer, page, total, window, order, reorder, display, copy, edit, editAtCursor } = props;
  const isCall = useContext(HistoryUnitContext) === 'call';
  const { columns, rows, first, hex } = page;
  const widthOf = useSteadyWidths(
    display.format,
    rows.map(({ cells }) => cells),
  );
  const hasPlaces = rows.some(({ place }) => place !== '');
  const hasPeers = rows.some(({ peer }) => peer !== undefined);
  const heading = ({ path, type, kind }: ShownColumn, index: number): VNode => {
    const sort = order.sort?.path === path ? order.sort : null;
    const direction = sort?.descending ? 'descending' : 'ascending';
    const next = sort?.descending ? null : { path, descending: sort !== null };
    return (
      <th key={index} scope="col" class={kind} aria-label={path} aria-sort={sort ? direction : undefined}>
        <div class="heading" style={{ minWidth: widthOf(index) }}>
          {kind === 'scalar' && isCall && (
            <IconButton
              icon="eye"
              label={`Add watch reducer on ${path}`}
              onClick={() => void request('addWatchReducer', { ref: buffer.ref, path })}
            />
          )}
          <button
            type="button"
            disabled={kind !== 'scalar'}
            aria-label={`Sort by ${path}`}
            onClick={() => reorder({ sort: next })}
          >
            <span class="name">
              {sort && <Icon name={sort.descending ? 'arrow-small-down' : 'arrow-small-up'} />}
              {path}
            </span>
            <span class="type">{type}</span>
          </button>
        </div>
      </th>
    );
  };
  const cellsOf = (row: Row): VNode => (
    <>
      <th scope="row">{row.index}</th>
      {hasPlaces && <td class="muted">{row.place}</td>}
      {hasPeers && <td class="scalar muted">{row.peer ?? 'none'}</td>}
      {row.cells.map((cell, index) => {
        const old = row.earlier[index] ?? null;
        const { kind, path = '' } = columns[index] ?? {};
        const classes = [
          kind,
          old !== null && 'changed',
          kind === 'scalar' && isNotFinite(cell) && 'not-finite',
        ];
        const title = old !== null ? `Was ${old}` : kind === 'scalar' ? undefined : cell;
        return (
          <td
            key={index}
            class={classes.filter(Boolean).join(' ')}
            title={title}
            onDblClick={() => kind === 'scalar' && edit?.({ row: row.index, path })}
          >
            {cell}
          </td>
        );
      })}
      {display.hex && <HexCell map={hex} bytes={row.bytes} more={page.extent > hex.length} />}
    </>
  );
  return (
    <WindowedGrid
      label="Elements"
      total={total}
      window={window}
      onCopy={copy}
      onEdit={edit && editAtCursor}
      headings={
        <>
          <th scope="col" style={{ minWidth: `${`${buffer.rows}`.length + 3}ch` }}>
            #
          </th>
          {hasPlaces && (
            <th scope="col" class="text">
              place
            </th>
          )}
          {hasPeers && <th scope="col">peer</th>}
          {columns.map(heading)}
          {display.hex && (
            <th scope="col" class="text">
              bytes in memory
            </th>
          )}
        </>
      }
      cellsAt={(position) => {
        const row = rows[position - first];
        return row && cellsOf(row);
      }}
    />
  );
}

export function isNotFinite(cell: string): boolean {
  return cell === 'NaN' || cell.endsWith('Infinity');
}

function HexCell({ map, bytes, more }: { map: HexMap; bytes: readonly number[]; more: boolean }): VNode {
  const runs: { padding: boolean; texts: string[] }[] = [];
  map.forEach(({ padding, starts }, index) => {
    const byte = bytes[index] ?? -1;
    const text = byte < 0 ? '··' : byte.toString(16).padStart(2, '0');
    const run = runs.at(-1);
    if (run?.padding === padding && !starts) run.texts.push(text);
    else runs.push({ padding, texts: [text] });
  });
  return (
    <td class="bytes">
      {runs.map(({ padding, texts }, index) => (
        <span key={index} class={padding ? 'padding' : undefined} title={padding ? 'Padding' : undefined}>
          {texts.join(' ')}
        </span>
      ))}
      {more && '…'}
    </td>
  );
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CallTotals } from '../../extension/core/job';
import { countOf, formatBytes, formatCount, formatSeconds } from '../../extension/core/wording';
import type { SiteColumn, SiteRow } from '../../extension/features/jobs/protocol';
import { showPanel } from '../shared/panel';
import { Link, SortHeader, SourceLink } from '../shared/parts';
import { Loaded } from '../shared/states';
import { IconButton } from '../shared/toolkit';
import { useRequest } from './api';

const PAGE = 100;
const COLUMNS: readonly { column: SiteColumn; label: string; numeric?: boolean }[] = [
  { column: 'call', label: 'Call' },
  { column: 'place', label: 'Line' },
  { column: 'rankCount', label: 'Ranks' },
  { column: 'calls', label: 'Calls', numeric: true },
  { column: 'bytesSent', label: 'Sent', numeric: true },
  { column: 'bytesReceived', label: 'Received', numeric: true },
  { column: 'seconds', label: 'Time', numeric: true },
];

export function Sites({ process }: { process: number | null }): VNode {
  // Sorted by line at first, because rows sorted by a growing number move under the pointer.
  const [order, setOrder] = useState<{ sortBy: SiteColumn; descending: boolean }>({
    sortBy: 'place',
    descending: false,
  });
  const [limit, setLimit] = useState(PAGE);
  const [expanded, setExpanded] = useState<readonly string[]>([]);
  const query = useRequest('sites', { process, limit, expanded, ...order });
  const toggle = (key: string): void =>
    setExpanded(expanded.includes(key) ? expanded.filter((other) => other !== key) : [...expanded, key]);
  const header = ({ column, label, numeric = false }: (typeof COLUMNS)[number]): VNode => {
    const sorted = column === order.sortBy;
    return (
      <SortHeader
        label={label}
        numeric={numeric}
        order={sorted ? (order.descending ? 'descending' : 'ascending') : undefined}
        onSort={() => setOrder({ sortBy: column, descending: sorted ? !order.descending : numeric })}
      />
    );
  };
  return (
    <section class="section sites">
      <div class="section-head">
        <h3 class="section-title">Call sites</h3>
        <span class="muted">{process === null ? 'summed over all ranks' : 'of the selected rank'}</span>
      </div>
      <Loaded query={query}>
        {({ rows, total, maxSeconds }) =>
          total === 0 ? (
            <p class="muted">No call has been observed.</p>
          ) : (
            <>
              <table class="table" aria-label="Call sites">
                <thead>
                  <tr>
                    {COLUMNS.map(header)}
                    <th scope="col" aria-label="Show" />
                  </tr>
                </thead>
                <tbody>
                  {rows.map((row) => (
                    <Site key={row.key} {...{ row, process, maxSeconds }} onToggle={() => toggle(row.key)} />
                  ))}
                </tbody>
              </table>
              {total > rows.length && (
                <p>
                  {formatCount(rows.length)} of {countOf(total, 'call site')}.{' '}
                  <Link onClick={() => setLimit(limit + PAGE)}>Show more</Link>
                </p>
              )}
            </>
          )
        }
      </Loaded>
    </section>
  );
}

interface SiteProps {
  row: SiteRow;
  process: number | null;
  maxSeconds: number;
  onToggle: () => void;
}

function Site({ row, process, maxSeconds, onToggle }: SiteProps): VNode {
  const { key, call, location, place, ranks, peers, peerCount, unmeasured, hasBuffers, isReduction } = row;
  const selection = { siteKey: key, ...(process === null ? {} : { process }) };
  const open = peers.length > 0;
  return (
    <>
      <tr>
        <th scope="row" class="mono">
          {process !== null && (
            <span class="twisty">
              {peerCount > 0 && (
                <IconButton
                  icon={open ? 'chevron-down' : 'chevron-right'}
                  label={`${open ? 'Hide' : 'Show'} peers of ${call}`}
                  onClick={onToggle}
                />
              )}
            </span>
          )}
          {call}
        </th>
        <td class="place">
          <SourceLink location={location} fallback={place} />
        </td>
        <td class="ranks" title={ranks}>
          {ranks}
        </td>
        <Totals totals={row} unmeasured={unmeasured} maxSeconds={maxSeconds} />
        <td class="links">
          {hasBuffers && (
            <IconButton
              icon="table"
              label={`Show buffers of ${call}`}
              onClick={() => showPanel('showBuffers', selection)}
            />
          )}
          {isReduction && (
            <IconButton
              icon="symbol-operator"
              label={`Show reductions of ${call}`}
              onClick={() => showPanel('showReductions', selection)}
            />
          )}
        </td>
      </tr>
      {peers.map((totals) => (
        <tr key={totals.peer} class="peer">
          <th scope="row" colSpan={3}>
            {totals.peer}
          </th>
          <Totals totals={totals} unmeasured={unmeasured} maxSeconds={maxSeconds} />
          <td />
        </tr>
      ))}
      {open && peerCount > peers.length && (
        <tr class="peer">
          <th class="more" colSpan={COLUMNS.length + 1}>
            and {countOf(peerCount - peers.length, 'peer')} with fewer calls
          </th>
        </tr>
      )}
    </>
  );
}

interface TotalsProps {
  totals: CallTotals;
  unmeasured: boolean;
  maxSeconds: number;
}

function Totals({ totals, unmeasured, maxSeconds }: TotalsProps): VNode {
  const bytes = (count: number): VNode => (
    <td class="number" title={countOf(count, 'byte')}>
      {count === 0 ? <span class="muted">–</span> : formatBytes(count)}
    </td>
  );
  return (
    <>
      <td class="number">{formatCount(totals.calls)}</td>
      {bytes(totals.bytesSent)}
      {unmeasured ? (
        <td class="number muted" title="The MPI library does not say how much this call received">
          unknown
        </td>
      ) : (
        bytes(totals.bytesReceived)
      )}
      <td class="number time" style={{ '--share': `${(100 * totals.seconds) / (maxSeconds || 1)}%` }}>
        {formatSeconds(totals.seconds)}
      </td>
    </>
  );
}

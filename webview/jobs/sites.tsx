import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countOf, formatCount } from '../../extension/core/wording';
import type { SiteColumn, SiteRow } from '../../extension/features/jobs/protocol';
import { Link, SortHeader, SourceLink } from '../shared/parts';
import { Loaded } from '../shared/states';
import { IconButton } from '../shared/toolkit';
import { useRequest } from './api';
import { DataLinks, Totals } from './totals';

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
    <Loaded query={query}>
      {({ rows, total, maxSeconds }) =>
        total === 0 ? (
          <p class="muted">No call has been observed{process === null ? '' : ' on this rank'}.</p>
        ) : (
          <>
            <table class="table two-lines by-line" aria-label="Call sites">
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
  const open = peers.length > 0;
  return (
    <>
      <tr>
        <th scope="row" class="mono wraps">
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
        <td class="wraps">
          <SourceLink location={location} fallback={place} />
        </td>
        <td class="ranks wraps">{ranks}</td>
        <Totals totals={row} unmeasured={unmeasured} maxSeconds={maxSeconds} />
        <DataLinks name={call} siteKey={key} {...{ process, hasBuffers, isReduction }} />
      </tr>
      {peers.map((totals) => (
        <tr key={totals.peer} class="peer one-line">
          <th scope="row" colSpan={3} class="wraps">
            {totals.peer}
          </th>
          <Totals totals={totals} unmeasured={unmeasured} maxSeconds={maxSeconds} />
          <td />
        </tr>
      ))}
      {open && peerCount > peers.length && (
        <tr class="peer one-line">
          <th class="more" colSpan={COLUMNS.length + 1}>
            and {countOf(peerCount - peers.length, 'peer')} with fewer calls
          </th>
        </tr>
      )}
    </>
  );
}

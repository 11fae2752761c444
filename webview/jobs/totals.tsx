import type { VNode } from 'preact';
import type { CallTotals } from '../../extension/core/job';
import { countOf, formatBytes, formatCount, formatSeconds } from '../../extension/core/wording';
import { showPanel } from '../shared/panel';
import { IconButton } from '../shared/toolkit';

interface TotalsProps {
  totals: CallTotals;
  unmeasured: boolean;
  maxSeconds: number;
}

export function Totals({ totals, unmeasured, maxSeconds }: TotalsProps): VNode {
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

interface DataLinksProps {
  name: string;
  siteKey: string | null;
  process: number | null;
  hasBuffers: boolean;
  isReduction: boolean;
}

/** The cell that leads from a row to its buffers and reductions. */
export function DataLinks({ name, siteKey, process, hasBuffers, isReduction }: DataLinksProps): VNode {
  const selection = { siteKey: siteKey ?? undefined, ...(process === null ? {} : { process }) };
  return (
    <td class="links">
      {hasBuffers && (
        <IconButton
          icon="table"
          label={`Show buffers of ${name}`}
          onClick={() => showPanel('showBuffers', selection)}
        />
      )}
      {isReduction && (
        <IconButton
          icon="symbol-operator"
          label={`Show reductions of ${name}`}
          onClick={() => showPanel('showReductions', selection)}
        />
      )}
    </td>
  );
}

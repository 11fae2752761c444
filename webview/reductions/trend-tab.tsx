import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countOf, formatCount } from '../../extension/core/wording';
import type { Calls } from '../../extension/features/reductions/protocol';
import type { Trend } from '../../extension/features/reductions/trend';
import { Link, Toolbar } from '../shared/parts';
import { Plot } from '../shared/plot';
import { useSetting } from '../shared/settings';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { Checkbox, Dropdown } from '../shared/toolkit';
import { useRequest } from './api';
import { NumberField } from './controls';

interface Props {
  chooser: VNode;
  calls: Calls;
  cell: number;
  onCell: (cell: number) => void;
  onCall: (callNumber: number) => void;
}

export function TrendTab({ chooser, calls, cell, onCell, onCall }: Props): VNode {
  const [log, setLog] = useSetting(`log axis ${calls.siteKey}`, false);
  const [chosen, setChosen] = useState({ siteKey: '', field: 0 });
  const field = chosen.siteKey === calls.siteKey ? chosen.field : 0;
  const query = useRequest('trend', { ...calls, cell, field });
  const fields = query.data?.fields ?? [];

  const body = ({ calls: numbers, result, low, high, known, made, firstNonFinite }: Trend): VNode => {
    if (known === 0) {
      return (
        <EmptyState icon="graph-line" title={`No result for element ${formatCount(cell)}`}>
          No kept call from here has finished with this element.
        </EmptyState>
      );
    }
    return (
      <div class="scroll">
        {firstNonFinite && (
          <Notice severity={Number.isNaN(firstNonFinite.value) ? 'warning' : 'info'}>
            The result is {String(firstNonFinite.value)} in{' '}
            <Link onClick={() => onCall(firstNonFinite.call)}>call {formatCount(firstNonFinite.call)}</Link>.
            Values that are not finite leave a gap.
          </Notice>
        )}
        {log && result.some((value) => value <= 0) && (
          <Notice>A log axis leaves out zero and negative values.</Notice>
        )}
        <div class="section">
          <Plot
            label="Result over time"
            x={numbers}
            xLabel="call"
            series={[{ label: 'result', values: result }]}
            band={{ label: 'inputs', low, high }}
            log={log}
            height={320}
            onPick={(index) => onCall(numbers[index] ?? 1)}
          />
          <p class="muted" role="status">
            {formatCount(known)} of {countOf(made, 'call')}
            {numbers.length < known && ', drawn by the extremes of each stretch'}. The band spans the ranks’
            inputs. Click a point to see that call.
          </p>
        </div>
      </div>
    );
  };

  return (
    <>
      <Toolbar label="Plot">
        {chooser}
        <NumberField label="Element" value={cell} onSubmit={onCell} />
        {fields.length > 1 && (
          <Dropdown
            label="Field"
            value={field}
            options={fields.map((label, value) => ({ value, label }))}
            onChange={(index) => setChosen({ siteKey: calls.siteKey, field: index })}
          />
        )}
        <Checkbox label="Log axis" checked={log} onChange={setLog} />
      </Toolbar>
      <Loaded query={query}>{body}</Loaded>
    </>
  );
}

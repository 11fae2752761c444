import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { formatCount } from '../../extension/core/wording';
import type { Operation } from '../../extension/features/jobs/protocol';
import { Link, SourceLink } from '../shared/parts';
import { Loaded } from '../shared/states';
import { useRequest } from './api';

export function RankDetailsView({ process, onClose }: { process: number; onClose: () => void }): VNode {
  return (
    <section class="section rank-details" aria-label="Selected rank">
      <Loaded query={useRequest('rank', process)}>
        {(rank) =>
          rank && (
            <>
              <div class="section-head">
                <h3 class="section-title">{rank.name}</h3>
                <span class="muted">{rank.details.join(' · ')}</span>
                <Link onClick={onClose}>Show all ranks</Link>
              </div>
              <dl>
                <Operations label="Current call" operations={rank.currentCalls} />
                <Operations
                  label="Pending requests"
                  operations={rank.pendingRequests}
                  total={rank.pendingCount}
                />
              </dl>
            </>
          )
        }
      </Loaded>
    </section>
  );
}

interface OperationsProps {
  label: string;
  operations: readonly Operation[];
  total?: number;
}

function Operations({ label, operations, total = operations.length }: OperationsProps): VNode {
  // The list keeps its greatest height, or the table below would jump with every request.
  const lines = useRef(1);
  lines.current = Math.max(lines.current, operations.length);
  return (
    <>
      <dt class="muted">{label}</dt>
      <dd aria-label={label} style={{ '--lines': lines.current }}>
        {operations.map(({ call, location, place, detail }) => (
          <div class="operation">
            <span class="mono">{call}</span> <SourceLink location={location} fallback={place} />{' '}
            <span>{detail}</span>
          </div>
        ))}
        {total === 0 && <span class="muted">none</span>}
        {total > operations.length && (
          <div class="muted">and {formatCount(total - operations.length)} more</div>
        )}
      </dd>
    </>
  );
}

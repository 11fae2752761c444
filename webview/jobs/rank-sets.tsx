import type { VNode } from 'preact';
import { countOf } from '../../extension/core/wording';
import { Link } from '../shared/parts';
import { useRequest } from './api';

/** Lists ranks by activity, since the few that differ are hard to find among thousands of tiles. */
export function RankSets({ onSelect }: { onSelect: (process: number) => void }): VNode {
  const { sets = [], leftOut = 0 } = useRequest('rankSets', undefined).data ?? {};
  return (
    <section class="section" aria-label="Where the ranks are">
      {sets.map(({ process, ranks, activity }) => (
        <div key={activity}>
          <Link title="Select the first of these ranks" onClick={() => onSelect(process)}>
            {ranks}
          </Link>{' '}
          {activity}
        </div>
      ))}
      {leftOut > 0 && <div class="muted">… and {countOf(leftOut, 'more rank')} elsewhere</div>}
    </section>
  );
}

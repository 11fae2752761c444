import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countOf, formatCount, formatSeconds } from '../../extension/core/wording';
import { formatShare, type SiteWaiting } from '../../extension/features/timeline/views';
import { Link, SourceLink } from '../shared/parts';
import { EmptyState, Loaded } from '../shared/states';
import { useRequest } from './api';
import { Notes } from './notes';

const PAGE = 100;

export function WaitingTab(): VNode {
  const [limit, setLimit] = useState(PAGE);
  return (
    <Loaded query={useRequest('waiting', { limit })}>
      {({ sites, total, notes }) => (
        <>
          <Notes notes={notes} severity="warning" />
          {total === 0 ? (
            <EmptyState title="No call has waited" icon="watch">
              Receives, sends, waits and collectives appear here once they have returned.
            </EmptyState>
          ) : (
            <div class="scroll section waiting">
              <p class="muted">
                A call waits until the last rank that it needs has made its own call. Times are summed over
                ranks.
              </p>
              <table class="table two-lines" aria-label="Waiting time">
                <thead>
                  <tr>
                    <th scope="col">Call</th>
                    <th scope="col">Line</th>
                    <th scope="col">Waited for</th>
                    <th scope="col" class="number">
                      Waited
                    </th>
                    <th scope="col" class="number">
                      Time in call
                    </th>
                    <th scope="col" class="number">
                      Calls
                    </th>
                    <th
                      scope="col"
                      class="number"
                      title="The calls for which it is known when the other ranks came"
                    >
                      Judged
                    </th>
                  </tr>
                </thead>
                <tbody>
                  {sites.map((site) => (
                    <Site
                      key={`${site.world} ${site.siteKey}`}
                      site={site}
                      longest={sites[0]?.waitedSeconds ?? 0}
                      withWorld={sites.some(({ world }) => world > 0)}
                    />
                  ))}
                </tbody>
              </table>
              {total > sites.length && (
                <p>
                  {formatCount(sites.length)} of {countOf(total, 'call site')}.{' '}
                  <Link onClick={() => setLimit(limit + PAGE)}>Show more</Link>
                </p>
              )}
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

function Site({
  site,
  longest,
  withWorld,
}: {
  site: SiteWaiting;
  longest: number;
  withWorld: boolean;
}): VNode {
  const { call, location, place, world, calls, seconds, judgedCalls, waitedSeconds, waitedFor } = site;
  return (
    <tr>
      <th scope="row" class="mono wraps">
        {call}
      </th>
      <td class="wraps">
        <SourceLink location={location} fallback={place} />
        {withWorld && `, launch ${world}`}
      </td>
      <td class="waited-for">
        {waitedFor.map((entry, index) => (
          <>
            {index > 0 && ', '}
            <span class={index > 0 ? 'muted' : undefined}>
              rank {entry.rank} ({formatShare(entry.seconds, waitedSeconds)})
            </span>
          </>
        ))}
      </td>
      <td class="number bar" style={{ '--share': `${(100 * waitedSeconds) / (longest || 1)}%` }}>
        {judgedCalls === 0 ? (
          <span class="muted">unknown</span>
        ) : (
          `${judgedCalls < calls ? '≥ ' : ''}${formatSeconds(waitedSeconds)}`
        )}
      </td>
      <td class="number">{formatSeconds(seconds)}</td>
      <td class="number">{formatCount(calls)}</td>
      <td class="number" title={`${formatCount(judgedCalls)} of ${countOf(calls, 'call')}`}>
        {formatShare(judgedCalls, calls)}
      </td>
    </tr>
  );
}

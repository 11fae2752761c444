import type { VNode } from 'preact';
import { formatCount } from '../../extension/core/wording';
import type { Queue, QueueRow } from '../../extension/features/hangs/views';
import { showPanel } from '../shared/panel';
import { Link, SourceLink, Toolbar } from '../shared/parts';
import { useSetting } from '../shared/settings';
import { Loaded } from '../shared/states';
import { TextField } from '../shared/toolkit';
import { useRequest } from './api';

export function MessagesTab(): VNode {
  const [filter, setFilter] = useSetting('rank', '');
  const rank = /^\s*\d+\s*$/.test(filter) ? Number(filter) : null;
  const query = useRequest('queues', rank);
  return (
    <>
      <Toolbar label="Messages">
        <TextField
          label="Rank"
          placeholder="Only this rank"
          icon="filter"
          value={filter}
          onInput={setFilter}
        />
        {rank === null && filter.trim() !== '' && (
          <span class="muted" role="status">
            Not a rank's number, so all are shown.
          </span>
        )}
      </Toolbar>
      <Loaded query={query}>
        {({ pending, unreceived }) => (
          <div class="scroll">
            <QueueTable title="Sent, not yet received" queue={unreceived} />
            <QueueTable title="Pending sends and receives" queue={pending} />
          </div>
        )}
      </Loaded>
    </>
  );
}

function QueueTable({ title, queue }: { title: string; queue: Queue }): VNode {
  const { rows, total, empty } = queue;
  return (
    <section class="section" aria-label={title}>
      <h3 class="section-title">{title}</h3>
      {rows.length === 0 ? (
        <p class="muted">{empty}</p>
      ) : (
        <table class="table queue">
          <thead>
            <tr>
              {['From', 'To', 'Tag', 'Call', 'Communicator', 'Amount'].map((heading) => (
                <th scope="col" class={heading.toLowerCase()}>
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          {rows.map((row) => (
            <Row row={row} />
          ))}
        </table>
      )}
      {total > rows.length && (
        <p class="muted">
          The first {rows.length} of {formatCount(total)}. Give a rank to see others.
        </p>
      )}
    </section>
  );
}

function Row({ row }: { row: QueueRow }): VNode {
  const { direction, rank, peer, payload, process, siteKey } = row;
  const sends = direction === 'send';
  return (
    <tbody>
      <tr>
        <td>{sends ? rank : peer}</td>
        <td>{sends ? peer : rank}</td>
        <td>{row.tag}</td>
        <td class="call">
          <span class="mono">{row.call}</span> <SourceLink location={row.location} fallback={row.place} />
        </td>
        <td class="communicator">{row.communicator}</td>
        <td>{row.amount}</td>
      </tr>
      {sends && (
        <tr>
          <td colSpan={3} />
          <td colSpan={3} class="wraps">
            {payload === null ? (
              <span class="muted">The payload was not kept.</span>
            ) : (
              <Link
                title="Show this call's buffers"
                onClick={() => showPanel('showBuffers', { process, siteKey })}
              >
                <span class="mono">{payload}</span>
              </Link>
            )}
          </td>
        </tr>
      )}
    </tbody>
  );
}

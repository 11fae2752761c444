import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatBytes, formatCount, formatSeconds } from '../../extension/core/wording';
import type { CommandRow, CommandTotals } from '../../extension/features/opencl/protocol';
import { Link, SourceLink } from '../shared/parts';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { IconButton } from '../shared/toolkit';
import { useRequest } from './api';

const PAGE = 50;

interface Props {
  process: number;
  commandName: string;
  onSelectCommand: (commandName: string) => void;
}

export function CommandsTab({ process, commandName, onSelectCommand }: Props): VNode {
  const [skip, setSkip] = useState(0);
  // Only the newest page updates live, so that older pages can be read.
  const query = useRequest('commands', { process, commandName, skip, limit: PAGE }, { live: skip === 0 });
  return (
    <Loaded query={query}>
      {({ totals, rows, matching, made, listed }) =>
        listed === 0 ? (
          <EmptyState title="No kernel launch or buffer transfer on this rank" icon="zap" />
        ) : (
          <>
            {made > listed + 1 && (
              <Notice>
                {formatCount(listed)} of {formatCount(made)} launches and transfers are listed, and the
                figures cover only those. Busy lines are sampled and failed calls left out.
              </Notice>
            )}
            <div class="section">
              <Totals totals={totals} onSelectCommand={onSelectCommand} />
            </div>
            <div class="section">
              <div class="pager">
                <h3>{commandName || 'All'}, newest first</h3>
                {commandName && <Link onClick={() => onSelectCommand('')}>Show all</Link>}
                <span class="spacer" />
                <span class="muted">
                  {formatCount(Math.min(matching, skip + 1))}–{formatCount(skip + rows.length)} of{' '}
                  {formatCount(matching)}
                </span>
                <IconButton
                  icon="chevron-left"
                  label="Newer"
                  disabled={skip === 0}
                  onClick={() => setSkip(skip - PAGE)}
                />
                <IconButton
                  icon="chevron-right"
                  label="Older"
                  disabled={skip + PAGE >= matching}
                  onClick={() => setSkip(skip + PAGE)}
                />
              </div>
              <Rows rows={rows} />
            </div>
          </>
        )
      }
    </Loaded>
  );
}

function Head({ names, numeric }: { names: readonly string[]; numeric: readonly number[] }): VNode {
  return (
    <thead>
      <tr>
        {names.map((name, index) => (
          <th key={name} scope="col" class={numeric.includes(index) ? 'number' : undefined}>
            {name}
          </th>
        ))}
      </tr>
    </thead>
  );
}

function Totals({
  totals,
  onSelectCommand,
}: Pick<Props, 'onSelectCommand'> & { totals: readonly CommandTotals[] }): VNode {
  return (
    <table class="table totals" aria-label="Totals">
      <Head
        names={['Kernel or transfer', 'Listed', 'Mean on device', 'Longest', 'Bandwidth']}
        numeric={[1, 2, 3, 4]}
      />
      <tbody>
        {totals.map(({ commandName, listed, timed, seconds, longest, bytes }) => (
          <tr key={commandName}>
            <td>
              <Link onClick={() => onSelectCommand(commandName)}>{commandName}</Link>
            </td>
            <td class="number">{formatCount(listed)}</td>
            <td class="number">{timed > 0 ? formatSeconds(seconds / timed) : '–'}</td>
            <td class="number">{timed > 0 ? formatSeconds(longest) : '–'}</td>
            <td class="number">{bandwidth(bytes, seconds)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Rows({ rows }: { rows: readonly CommandRow[] }): VNode {
  return (
    <table class="table launches" aria-label="Launches">
      <Head names={['Command', 'Line', 'Size', 'On device', 'Bandwidth', 'Arguments']} numeric={[3, 4]} />
      <tbody>
        {rows.map((row) => (
          <tr key={row.number}>
            <td>
              {row.commandName} {row.launch !== null && <span class="muted">#{formatCount(row.launch)}</span>}
            </td>
            <td>
              <SourceLink location={row.location} fallback={row.place} />
            </td>
            <td>{row.sizes}</td>
            <td class="number time" title="On the device">
              {row.seconds === null ? '–' : formatSeconds(row.seconds)}
            </td>
            <td class="number">{row.bytes !== null && bandwidth(row.bytes, row.seconds)}</td>
            <td class="arguments mono">{row.arguments}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function bandwidth(bytes: number | null, seconds: number | null): string {
  return bytes && seconds ? `${formatBytes(Math.round(bytes / seconds))}/s` : '–';
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { TreeDirection } from '../../extension/features/jobs/call-tree';
import type { TreeRow, TreeTable } from '../../extension/features/jobs/protocol';
import { post } from '../shared/connection';
import { Link, SourceLink } from '../shared/parts';
import { Loaded } from '../shared/states';
import { Checkbox, Icon } from '../shared/toolkit';
import { useRequest } from './api';
import { DataLinks, Totals } from './totals';
import './call-tree.css';

const PAGE = 200;
const CAPTIONS = {
  'top-down': 'Each function, under its caller, with the line that calls it.',
  'bottom-up': 'Each call, above its callers, with the line in each caller.',
};

export function CallTree({
  process,
  direction,
}: {
  process: number | null;
  direction: TreeDirection;
}): VNode {
  const [libraries, setLibraries] = useState<boolean | null>(null);
  const [open, setOpen] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [limit, setLimit] = useState(PAGE);
  const query = useRequest('callTree', { process, direction, libraries, open: [...open], limit });
  return (
    <Loaded query={query}>
      {(tree) =>
        tree.rows.length === 0 ? (
          <p class="muted">No call has been observed{process === null ? '' : ' on this rank'}.</p>
        ) : (
          <>
            <div class="tree-options">
              <Checkbox label="Inside libraries" checked={tree.libraries} onChange={setLibraries} />
              <span class="muted">{CAPTIONS[direction]}</span>
            </div>
            <Rows
              tree={tree}
              process={process}
              onOpen={(id, wanted) => setOpen(new Map(open).set(id, wanted))}
            />
            {tree.hasMore && (
              <p>
                <Link onClick={() => setLimit(limit + PAGE)}>Show more</Link>
              </p>
            )}
          </>
        )
      }
    </Loaded>
  );
}

interface RowsProps {
  tree: TreeTable;
  process: number | null;
  onOpen: (id: string, open: boolean) => void;
}

function Rows({ tree: { rows, seconds }, process, onOpen }: RowsProps): VNode {
  const [focused, setFocused] = useState('');
  const tabStop = rows.find(({ id }) => id === focused) ?? rows[0];
  const onKey = (event: KeyboardEvent, { id, open, level, location }: TreeRow, index: number): void => {
    const focus = (next: number): void => {
      const siblings = (event.currentTarget as HTMLElement).parentElement?.children;
      (siblings?.[next] as HTMLElement | undefined)?.focus();
    };
    const actions: Partial<Record<string, () => void>> = {
      ArrowDown: () => focus(index + 1),
      ArrowUp: () => focus(index - 1),
      Home: () => focus(0),
      End: () => focus(rows.length - 1),
      ArrowRight: () => (open === false ? onOpen(id, true) : focus(open ? index + 1 : index)),
      ArrowLeft: () =>
        open ? onOpen(id, false) : focus(rows.slice(0, index).findLastIndex((row) => row.level < level)),
      Enter: () => (location ? post({ type: 'openSource', location }) : undefined),
    };
    const action = event.target === event.currentTarget ? actions[event.key] : undefined;
    if (!action) return;
    event.preventDefault();
    action();
  };
  return (
    <table class="table two-lines call-tree" role="treegrid" aria-label="Call tree">
      <thead>
        <tr>
          <th scope="col">Function</th>
          {['Calls', 'Sent', 'Received', 'Time'].map((label) => (
            <th scope="col" class="number">
              {label}
            </th>
          ))}
          <th scope="col" aria-label="Show" />
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr
            key={row.id}
            aria-level={row.level}
            aria-expanded={row.open ?? undefined}
            tabIndex={row === tabStop ? 0 : -1}
            onFocus={() => setFocused(row.id)}
            onKeyDown={(event) => onKey(event, row, index)}
          >
            <FunctionCell row={row} onToggle={() => onOpen(row.id, !row.open)} />
            <Totals totals={row} unmeasured={row.unmeasured} maxSeconds={seconds} />
            <DataLinks
              name={row.name}
              siteKey={row.siteKey}
              process={process}
              hasBuffers={row.siteKey !== null}
              isReduction={row.isReduction}
            />
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function FunctionCell({ row, onToggle }: { row: TreeRow; onToggle: () => void }): VNode {
  const { level, open, name, location, library, isCall } = row;
  return (
    <th scope="row">
      <div class="function" style={{ '--level': level - 1 }}>
        <span
          class={`name mono ${isCall ? 'call' : ''} ${library ? 'muted' : ''}`}
          title={library ? `${name} in ${library}` : name}
          onClick={open === null ? undefined : onToggle}
        >
          <span class="chevron">
            {open !== null && <Icon name={open ? 'chevron-down' : 'chevron-right'} />}
          </span>
          {name}
        </span>
        {location && <SourceLink location={location} />}
      </div>
    </th>
  );
}

import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ObjectRow, TableRef } from '../../extension/features/buffers/shown';
import { Loaded } from '../shared/states';
import { Icon } from '../shared/toolkit';
import { useAnswer } from './api';

const ROW_HEIGHT = 22;
const INDENT = 16;

/** The Python object in a pickle. What is expanded stays so from call to call. */
export function ObjectTab({ target }: { target: TableRef }): VNode {
  const [toggled, setToggled] = useState<readonly string[]>([]);
  const toggle = ({ id }: ObjectRow): void =>
    setToggled((last) => (last.includes(id) ? last.filter((other) => other !== id) : [...last, id]));
  return (
    <Loaded query={useAnswer('object', { ref: target, toggled })}>
      {(rows) => <ObjectTree rows={rows} toggle={toggle} />}
    </Loaded>
  );
}

function ObjectTree({
  rows,
  toggle,
}: {
  rows: readonly ObjectRow[];
  toggle: (row: ObjectRow) => void;
}): VNode {
  const tree = useRef<HTMLDivElement>(null);
  const [cursorId, setCursorId] = useState('');
  const cursor = Math.max(
    0,
    rows.findIndex(({ id }) => id === cursorId),
  );
  useLayoutEffect(() => tree.current?.children[cursor]?.scrollIntoView({ block: 'nearest' }), [cursorId]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const row = rows[cursor];
    if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
    const page = Math.floor((tree.current?.clientHeight ?? 0) / ROW_HEIGHT);
    const moves: Record<string, number> = {
      ArrowDown: cursor + 1,
      ArrowUp: cursor - 1,
      ArrowRight: row.expanded ? cursor + 1 : cursor,
      ArrowLeft: rows.findLastIndex(({ level }, index) => index < cursor && level < row.level),
      PageDown: cursor + page,
      PageUp: cursor - page,
      Home: 0,
      End: rows.length - 1,
    };
    const toggles = ['Enter', ' ', row.expanded ? 'ArrowLeft' : 'ArrowRight'].includes(event.key);
    const target = moves[event.key];
    if (toggles && row.expanded !== undefined) toggle(row);
    else if (target !== undefined) setCursorId(rows[Math.min(target, rows.length - 1)]?.id ?? '');
    else return;
    event.preventDefault();
  };

  return (
    <div
      ref={tree}
      class="scroll object-tree"
      role="tree"
      tabIndex={0}
      aria-label="Object"
      aria-activedescendant={rows[cursor]?.id}
      onKeyDown={onKeyDown}
    >
      {rows.map((row, index) => (
        <div
          key={row.id}
          id={row.id}
          role="treeitem"
          aria-level={row.level}
          aria-expanded={row.expanded}
          aria-selected={index === cursor}
          style={{ paddingLeft: `${INDENT * row.level - 4}px` }}
          onClick={() => {
            setCursorId(row.id);
            // A drag selects text for copying.
            if (row.expanded !== undefined && getSelection()?.isCollapsed !== false) toggle(row);
          }}
        >
          <Icon
            name={row.expanded === undefined ? 'blank' : row.expanded ? 'chevron-down' : 'chevron-right'}
          />
          {row.name && <span class="mono name">{row.name}</span>}
          <span class="mono value" title={row.text}>
            {row.text}
          </span>
          <span class="muted type" title={row.type}>
            {row.type}
          </span>
        </div>
      ))}
    </div>
  );
}

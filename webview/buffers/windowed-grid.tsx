import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const ROW_HEIGHT = 22;
const HEADING_HEIGHT = 40;
/** Browsers cap an element's height, so the scrollbar stands for the rows in proportion. */
const MAX_TRACK_HEIGHT = 4_000_000;
const FETCH_STEP = 32;

export interface GridWindow {
  readonly top: number;
  readonly visible: number;
  /** The selected positions run from `anchor` to `cursor`. */
  readonly cursor: number;
  readonly anchor: number;
  /** What to fetch: the rows in view and some more, in steps, so that a short scroll needs nothing new. */
  readonly fetched: { readonly first: number; readonly count: number };
  readonly scrollTo: (top: number) => void;
  readonly moveTo: (position: number, extend?: boolean) => void;
  readonly resize: (visible: number) => void;
}

export function useGridWindow(total: number, start = 0): GridWindow {
  const [state, setState] = useState({ top: Math.max(0, start - 3), cursor: start, anchor: start });
  const [visible, resize] = useState(20);
  const onRow = (position: number): number => Math.max(0, Math.min(total - 1, position));
  const asTop = (position: number): number => Math.max(0, Math.min(total - visible, position));
  const top = asTop(state.top);
  return {
    top,
    visible,
    cursor: onRow(state.cursor),
    anchor: onRow(state.anchor),
    fetched: {
      first: Math.max(0, Math.floor(top / FETCH_STEP - 0.5) * FETCH_STEP),
      count: visible + 2 * FETCH_STEP,
    },
    resize,
    scrollTo: (next) => setState((last) => ({ ...last, top: asTop(next) })),
    moveTo: (position, extend = false) =>
      setState((last) => {
        const cursor = Math.max(0, position);
        const nextTop = Math.max(cursor - visible + 1, Math.min(asTop(last.top), cursor));
        return { top: nextTop, cursor, anchor: extend ? last.anchor : cursor };
      }),
  };
}

interface WindowedGridProps {
  label: string;
  total: number;
  window: GridWindow;
  headings: ComponentChildren;
  /** The cells of a position; undefined while they are being fetched. */
  cellsAt: (position: number) => ComponentChildren;
  onCopy?: () => void;
  /** Called on Enter and F2. */
  onEdit?: () => void;
}

/** Draws only the rows in view, of any number. */
export function WindowedGrid({
  label,
  total,
  window,
  headings,
  cellsAt,
  onCopy,
  onEdit,
}: WindowedGridProps): VNode {
  const { top, visible, cursor, anchor, scrollTo, moveTo, resize } = window;
  const viewport = useRef<HTMLDivElement>(null);
  const scrollbar = useRef<HTMLDivElement>(null);
  const scroll = useRef({ placedAt: 0, wheelRest: 0 }).current;
  const lastTop = Math.max(0, total - visible);
  const travel = Math.min(MAX_TRACK_HEIGHT, lastTop * ROW_HEIGHT);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      const height = viewport.current?.clientHeight ?? 0;
      if (height > 0) resize(Math.max(1, Math.floor((height - HEADING_HEIGHT) / ROW_HEIGHT)));
    });
    if (viewport.current) observer.observe(viewport.current);
    return () => observer.disconnect();
  }, []);

  const topOf = (bar: HTMLElement): number => Math.round((bar.scrollTop / Math.max(1, travel)) * lastTop);
  useLayoutEffect(() => {
    const bar = scrollbar.current;
    if (!bar || topOf(bar) === top) return;
    bar.scrollTop = (top / Math.max(1, lastTop)) * travel;
    scroll.placedAt = bar.scrollTop;
  }, [top, lastTop]);

  const onScroll = ({ currentTarget: bar }: { currentTarget: HTMLElement }): void => {
    if (bar.scrollTop === scroll.placedAt) return;
    scroll.placedAt = bar.scrollTop;
    scrollTo(topOf(bar));
  };
  const onWheel = (event: WheelEvent): void => {
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    event.preventDefault();
    const rows = event.deltaY / ROW_HEIGHT + scroll.wheelRest;
    scroll.wheelRest = rows % 1;
    scrollTo(top + Math.trunc(rows));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const shortcut = event.ctrlKey || event.metaKey ? event.key : '';
    const moves: Record<string, number> = {
      ArrowDown: cursor + 1,
      ArrowUp: cursor - 1,
      PageDown: cursor + visible,
      PageUp: cursor - visible,
      Home: 0,
      End: total - 1,
    };
    const target = moves[event.key];
    if (target !== undefined) {
      moveTo(Math.min(total - 1, target), event.shiftKey);
    } else if (shortcut === 'a') {
      moveTo(total - 1);
      moveTo(0, true);
    } else if (shortcut === 'c' && onCopy) {
      onCopy();
    } else if (['Enter', 'F2'].includes(event.key) && onEdit && event.target === event.currentTarget) {
      onEdit();
    } else {
      return;
    }
    event.preventDefault();
    // Otherwise VS Code would also select or copy the page's text.
    event.stopPropagation();
  };

  const positions = Array.from({ length: Math.min(visible + 1, total - top) }, (_, step) => top + step);
  return (
    <div class="windowed" onWheel={onWheel}>
      <div class="viewport" ref={viewport}>
        <table
          class="grid"
          role="grid"
          tabIndex={0}
          aria-label={label}
          aria-rowcount={total + 1}
          aria-multiselectable
          aria-activedescendant={positions.includes(cursor) ? `row-${cursor}` : undefined}
          onKeyDown={onKeyDown}
        >
          <thead>
            <tr aria-rowindex={1}>{headings}</tr>
          </thead>
          <tbody>
            {positions.map((position) => (
              <tr
                key={position}
                id={`row-${position}`}
                class={[position % 2 === 1 && 'odd', position === cursor && 'cursor']
                  .filter(Boolean)
                  .join(' ')}
                aria-rowindex={position + 2}
                aria-selected={position >= Math.min(anchor, cursor) && position <= Math.max(anchor, cursor)}
                onMouseDown={(event) => moveTo(position, event.shiftKey)}
              >
                {cellsAt(position) ?? <td class="muted">…</td>}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="scrollbar" ref={scrollbar} tabIndex={-1} aria-hidden onScroll={onScroll}>
        <div style={{ height: `calc(100% + ${travel}px)` }} />
      </div>
    </div>
  );
}

/** Column widths in characters. They only grow, so that columns do not shift during scrolling. */
export function useSteadyWidths(
  key: string,
  rows: readonly (readonly string[])[],
): (column: number) => string {
  const memory = useRef({ key, widths: [] as number[] });
  if (memory.current.key !== key) memory.current = { key, widths: [] };
  const { widths } = memory.current;
  for (const row of rows)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return (column) => `${Math.min(48, widths[column] ?? 0)}ch`;
}

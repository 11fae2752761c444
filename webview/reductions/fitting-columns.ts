import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { CELLS_PER_PAGE, type ReductionView } from '../../extension/features/reductions/protocol';

/**
 * How many columns the table in `box` has room for: a page of cells, or a half or a quarter of one. The count
 * only falls while `key` and the window's size stay, so that a live table does not jump.
 */
export function useFittingColumns(key: string): { box: RefObject<HTMLDivElement | null>; count: number } {
  const box = useRef<HTMLDivElement>(null);
  const [count, setCount] = useState(CELLS_PER_PAGE);
  const [, setWidth] = useState(0);
  useLayoutEffect(() => {
    const reset = (): void => {
      setCount(CELLS_PER_PAGE);
      setWidth(innerWidth);
    };
    reset();
    addEventListener('resize', reset);
    return () => removeEventListener('resize', reset);
  }, [key]);
  useLayoutEffect(() => {
    if (box.current && box.current.scrollWidth > box.current.clientWidth && count > 1) setCount(count / 2);
  });
  return { box, count };
}

/** The view with only the `count` columns among which its chosen cell is. */
export function withColumns(view: ReductionView, count: number): ReductionView {
  const { grid, partial, cell } = view;
  const first = cell - (cell % count) - (grid.columns[0]?.cell ?? 0);
  const some = <Item>(items: readonly Item[]): Item[] => items.slice(first, first + count);
  const rows = grid.rows.map((row) => ({ ...row, cells: some(row.cells) }));
  return { ...view, grid: { ...grid, columns: some(grid.columns), rows }, partial: partial && some(partial) };
}

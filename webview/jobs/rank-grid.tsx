import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatCount } from '../../extension/core/wording';
import { ACTIVITIES, type Overview } from '../../extension/features/jobs/protocol';
import { Notice } from '../shared/states';
import { Icon } from '../shared/toolkit';
import { request, useRequest } from './api';
import { FocusBar, focusBetween, toggleInFocus } from './focus';

/** Tile sizes in pixels, including the gap. The first whose `upTo` covers the rank count is used. */
const DENSITIES = [
  { name: 'cards', upTo: 8, width: 160, widthWithLaunch: 176, height: 50 },
  { name: 'cards', upTo: 16, width: 124, widthWithLaunch: 176, height: 50 },
  { name: 'chips', upTo: 256, width: 56, widthWithLaunch: 76, height: 26 },
  { name: 'dots', upTo: Infinity, width: 20, widthWithLaunch: 20, height: 20 },
] as const;
const MAX_HEIGHT = 260;
/** Rows are fetched in blocks of this many, so that scrolling seldom waits. */
const BLOCK_ROWS = 6;

interface RanksProps {
  overview: Overview;
  selected: number | null;
  onSelect: (process: number | null) => void;
}

export function Ranks(props: RanksProps): VNode {
  return (
    <section class="section" aria-label="Ranks">
      <div class="section-head">
        <h3 class="section-title">Ranks</h3>
        {props.overview.activities.map(({ activity, count }) => (
          <span key={activity} class={`legend ${activity}`}>
            <Icon name={ACTIVITIES[activity].icon} /> {formatCount(count)} {ACTIVITIES[activity].label}
          </span>
        ))}
      </div>
      {props.overview.launches.map((line) => (
        <div key={line} class="launch muted" title={line}>
          {line}
        </div>
      ))}
      {props.overview.launchesLeftOut > 0 && (
        <div class="launch muted">
          The Jobs view lists {formatCount(props.overview.launchesLeftOut)} more.
        </div>
      )}
      <RankGrid {...props} />
      {props.overview.focus && <FocusBar focus={props.overview.focus} />}
      {props.overview.debuggerWaits.map((words) => (
        <Notice key={words}>{words}.</Notice>
      ))}
    </section>
  );
}

/** Only the rows in view are fetched and drawn, so the rank count does not matter. */
function RankGrid({ overview: { processCount, launches, focus }, selected, onSelect }: RanksProps): VNode {
  const viewport = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [scrollTop, setScrollTop] = useState(0);
  const [cursor, setCursor] = useState(0);
  /** The rank from which Shift takes a range. */
  const anchor = useRef(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(viewport.current?.clientWidth ?? 0));
    if (viewport.current) observer.observe(viewport.current);
    return () => observer.disconnect();
  }, []);

  const plain = DENSITIES.find(({ upTo }) => processCount <= upTo) ?? DENSITIES[2];
  const density = launches.length > 0 ? { ...plain, width: plain.widthWithLaunch } : plain;
  const columns = columnsFor(width / density.width);
  const rowsInView = Math.ceil(MAX_HEIGHT / density.height);
  const firstRow = Math.max(0, Math.floor(scrollTop / density.height / BLOCK_ROWS) - 1) * BLOCK_ROWS;
  const window = { first: firstRow * columns, count: (rowsInView + 2 * BLOCK_ROWS) * columns };
  const { first = 0, tiles = [] } = useRequest('tiles', window, { enabled: width > 0 }).data ?? {};

  const focused = focus?.kind === 'set' ? new Set(focus.ranks) : null;
  const take = (index: number, { ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent): void => {
    const tile = tiles[index - first];
    if (!tile) return;
    if (focus && shiftKey) return void request('focus', focusBetween(anchor.current, tile.rank));
    anchor.current = tile.rank;
    if (focus && (ctrlKey || metaKey)) void request('focus', toggleInFocus(focus, tile.rank));
    else onSelect(tile.process === selected ? null : tile.process);
  };
  const moveTo = (wanted: number): void => {
    const index = Math.max(0, Math.min(processCount - 1, wanted));
    const top = Math.floor(index / columns) * density.height;
    const element = viewport.current;
    if (element)
      element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + density.height - MAX_HEIGHT));
    setCursor(index);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const page = columns * (rowsInView - 1);
    const steps: Record<string, number> = {
      ...{ ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns },
      ...{ PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity },
    };
    const step = steps[event.key];
    if (step !== undefined) moveTo(cursor + step);
    else if (event.key === 'Enter' || event.key === ' ') take(cursor, event);
    else if (event.key === 'Escape') onSelect(null);
    else return;
    event.preventDefault();
  };

  const pitch = Math.min(width / columns, density.width * 1.5);
  return (
    <div
      ref={viewport}
      class={`rank-grid ${density.name}`}
      style={{ maxHeight: `${MAX_HEIGHT}px` }}
      role="listbox"
      aria-label="Ranks"
      aria-activedescendant={`rank-${cursor}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
    >
      <div role="presentation" style={{ height: `${Math.ceil(processCount / columns) * density.height}px` }}>
        {tiles.map(({ process, rank, name, label: short, activity, status }, offset) => {
          const index = first + offset;
          const label = `${name}, ${status}${focused?.has(rank) ? ', in the focus' : ''}`;
          const classes = [
            activity,
            index === cursor && 'focused',
            focused && (focused.has(rank) ? 'inside' : 'outside'),
          ];
          return (
            <div
              key={process}
              id={`rank-${index}`}
              class={`tile ${classes.filter(Boolean).join(' ')}`}
              role="option"
              aria-label={label}
              aria-selected={process === selected}
              aria-posinset={index + 1}
              aria-setsize={processCount}
              title={label}
              style={{
                left: `${(index % columns) * pitch}px`,
                top: `${Math.floor(index / columns) * density.height}px`,
                width: `calc(${pitch}px - var(--gap))`,
                height: `calc(${density.height}px - var(--gap))`,
              }}
              onClick={(event) => {
                setCursor(index);
                take(index, event);
              }}
            >
              <Icon name={ACTIVITIES[activity].icon} />
              {density.name !== 'dots' && <b>{density.name === 'cards' ? name : short}</b>}
              {density.name === 'cards' && <span class="status">{status}</span>}
            </div>
          );
        })}
      </div>
    </div>
  );
}

/** A multiple of four or eight, so that the ranks of a node line up. */
function columnsFor(room: number): number {
  const multiple = room >= 16 ? 8 : room >= 4 ? 4 : room >= 2 ? 2 : 1;
  return Math.max(1, Math.floor(room / multiple) * multiple);
}

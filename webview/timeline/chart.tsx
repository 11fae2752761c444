import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type {
  Interval,
  Picture,
  Range,
  Scope,
  SpanDetails,
  SpanRequest,
} from '../../extension/features/timeline/views';
import { Link } from '../shared/parts';
import { useTheme } from '../shared/theme';
import { request, showBuffer } from './api';
import { paint } from './paint';
import { useHover, useLatest } from './pointing';
import { lengthOf, rulerOf, shifted } from './zoom';

export type ClickAction = 'source' | 'buffer' | 'nothing';

export interface ChartProps {
  picture: Picture;
  interval: Interval;
  scope: Scope;
  width: number;
  showsArrows: boolean;
  click: ClickAction;
  selected: SpanDetails | null;
  navigation: {
    /** Null for the whole job. */
    show(interval: Interval | null): void;
    zoom(factor: number, pivot?: number): void;
    narrow(part: Range): void;
    widen(): void;
  };
  onWidth: (width: number) => void;
  onSelect: (span: SpanDetails | null) => void;
}

export const ZOOM_STEP = 2;
/** In pixels. */
const REACH = 4;
const WHEEL_PER_DOUBLING = 200;
const ROW_HEIGHT = { min: 19, max: 42, together: 420 };

export function Chart(props: ChartProps): VNode {
  const { picture, interval, scope, width, showsArrows, click, selected, navigation, onWidth, onSelect } =
    props;
  const { rows } = picture;
  const rowHeight = Math.max(
    ROW_HEIGHT.min,
    Math.min(ROW_HEIGHT.max, Math.floor(ROW_HEIGHT.together / rows.length)),
  );
  const secondsPerPixel = lengthOf(interval) / width;
  const ruler = rulerOf(interval, width);
  const canvas = useRef<HTMLCanvasElement>(null);
  const currentLabel = useRef<HTMLDivElement>(null);
  const drag = useRef<{ x: number; interval: Interval; moved: boolean } | null>(null);
  const [wantedRow, setRow] = useState(0);
  const row = Math.min(wantedRow, rows.length - 1);
  const hover = useHover();
  const latest = useLatest();

  useLayoutEffect(() => {
    const observer = new ResizeObserver(
      ([entry]) => entry?.contentRect.width && onWidth(Math.round(entry.contentRect.width)),
    );
    if (canvas.current) observer.observe(canvas.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const ticks = ruler.ticks.map(({ time }) => time);
    if (canvas.current)
      paint(canvas.current, { picture, interval, width, rowHeight, ticks, showsArrows, selected });
  }, [picture, interval, width, showsArrows, selected, useTheme()]);
  useLayoutEffect(() => currentLabel.current?.scrollIntoView({ block: 'nearest' }), [row]);

  const select = (asked: SpanRequest, then: (span: SpanDetails | null) => void): void => {
    setRow(asked.row);
    latest((signal) => request('details', asked, { signal }), then);
  };
  const open = (span: SpanDetails | null, what: ClickAction): void => {
    const buffer = span?.buffers[0] ?? span?.messages.find((message) => message.buffer)?.buffer;
    if (what === 'buffer' && buffer) showBuffer(buffer);
    if (what === 'source' && span?.location) void request('revealSource', span.location);
  };
  const narrow = (part: Range): void => {
    setRow(0);
    navigation.narrow(part);
    canvas.current?.focus();
  };

  const placeOf = ({ offsetX, offsetY }: MouseEvent): SpanRequest => ({
    scope,
    row: Math.max(0, Math.min(rows.length - 1, Math.floor(offsetY / rowHeight))),
    time: interval.from + offsetX * secondsPerPixel,
    reach: REACH * secondsPerPixel,
  });
  const onPointerDown = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    canvas.current?.setPointerCapture(event.pointerId);
    drag.current = { x: event.clientX, interval, moved: false };
  };
  const onPointerMove = (event: PointerEvent): void => {
    const start = drag.current;
    hover.point(start ? null : { place: placeOf(event), x: event.clientX, y: event.clientY });
    if (!start) return;
    start.moved ||= Math.abs(event.clientX - start.x) > REACH;
    if (start.moved) navigation.show(shifted(start.interval, (start.x - event.clientX) * secondsPerPixel));
  };
  const onPointerUp = (event: PointerEvent): void => {
    const isClick = drag.current?.moved === false;
    drag.current = null;
    if (!isClick) return;
    hover.point(null);
    select(placeOf(event), (span) => {
      onSelect(span);
      open(span, click);
    });
  };
  const onWheel = (event: WheelEvent): void => {
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && !event.shiftKey && Math.abs(sideways) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    hover.point(null);
    if (zooms) navigation.zoom(2 ** (event.deltaY / WHEEL_PER_DOUBLING), placeOf(event).time);
    else navigation.show(shifted(interval, sideways * secondsPerPixel));
  };

  const isVisible = (span: Interval): boolean => span.to >= interval.from && span.from <= interval.to;
  const anchor =
    selected && isVisible(selected)
      ? (Math.max(selected.from, interval.from) + Math.min(selected.to, interval.to)) / 2
      : undefined;
  const step = (toRow: number, time: number, reach: SpanRequest['reach']): void => {
    if (toRow < 0 || toRow >= rows.length) return;
    select({ scope, row: toRow, time, reach }, (span) => {
      if (span || toRow !== row) onSelect(span);
      if (span && !isVisible(span))
        navigation.show(shifted(interval, span.from - interval.from - lengthOf(interval) / 2));
    });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const middle = anchor ?? (interval.from + interval.to) / 2;
    const own = anchor === undefined ? undefined : selected?.from;
    const pan = (screens: number): void => navigation.show(shifted(interval, screens * lengthOf(interval)));
    const zoomIn = (): void => navigation.zoom(1 / ZOOM_STEP, anchor);
    const part = rows[row]?.part;
    const actions: Record<string, () => void> = {
      ArrowRight: () =>
        event.shiftKey ? pan(0.25) : step(row, own ?? interval.from - secondsPerPixel, 'next'),
      ArrowLeft: () => (event.shiftKey ? pan(-0.25) : step(row, own ?? interval.to, 'previous')),
      ArrowUp: () => step(row - 1, middle, lengthOf(interval) / 2),
      ArrowDown: () => step(row + 1, middle, lengthOf(interval) / 2),
      Home: () => step(row, -Infinity, 'next'),
      End: () => step(row, Infinity, 'previous'),
      '+': zoomIn,
      '=': zoomIn,
      '-': () => navigation.zoom(ZOOM_STEP, anchor),
      '0': () => navigation.show(null),
      z: () =>
        selected &&
        navigation.show({
          from: selected.from - lengthOf(selected) / 2,
          to: selected.to + lengthOf(selected) / 2,
        }),
      b: () => open(selected, 'buffer'),
      Enter: () => (part ? narrow(part) : open(selected, 'source')),
      Backspace: () => navigation.widen(),
      Escape: () => onSelect(null),
    };
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  };

  return (
    <div class="scroll chart" style={{ '--row': `${rowHeight}px` }}>
      <div class="origin muted">{ruler.origin}</div>
      <div
        class="ruler muted"
        role="img"
        aria-label={`From ${interval.from.toFixed(6)} s to ${interval.to.toFixed(6)} s`}
      >
        {ruler.ticks.map(({ left, label }) => (
          <span style={{ left: `${left}px` }}>{label}</span>
        ))}
      </div>
      <div class="rows" role="list" aria-label="Rows">
        {rows.map(({ label, leads, part }, index) => (
          <div
            role="listitem"
            ref={index === row ? currentLabel : null}
            class={leads ? 'leads' : 'muted'}
            aria-current={index === row}
            title={label}
          >
            {part ? (
              <Link title={`Show only ${label}`} onClick={() => narrow(part)}>
                {label}
              </Link>
            ) : (
              label
            )}
          </div>
        ))}
      </div>
      <canvas
        ref={canvas}
        role="application"
        aria-label="Calls by rank and time. The arrow keys step through them."
        tabIndex={0}
        style={{ height: `${rows.length * rowHeight}px` }}
        {...{ onPointerDown, onPointerMove, onPointerUp, onWheel, onKeyDown }}
        onPointerLeave={() => hover.point(null)}
        onPointerCancel={() => (drag.current = null)}
      />
      {hover.tip}
    </div>
  );
}

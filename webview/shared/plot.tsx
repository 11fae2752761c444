import 'uplot/dist/uPlot.min.css';
import './plot.css';
import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { formatTick, linearProjection, LOGARITHMIC, type Projection } from './plot-axis';
import { seriesColor, themeValue, useTheme } from './theme';

export interface PlotSeries {
  readonly label: string;
  /** One for each x. What the axis cannot show (NaN, infinity, not positive on a log axis) leaves a gap. */
  readonly values: ArrayLike<number>;
  /** A CSS variable such as `seriesColor(rank)`. The default goes by position. */
  readonly color?: string;
  readonly style?: 'line' | 'dashed' | 'bars';
}

export interface PlotProps {
  /** The accessible name. */
  readonly label: string;
  /** Ascending. */
  readonly x: ArrayLike<number>;
  readonly xLabel: string;
  readonly series: readonly PlotSeries[];
  /** A shaded range behind the lines. */
  readonly band?: {
    readonly label: string;
    readonly low: ArrayLike<number>;
    readonly high: ArrayLike<number>;
  };
  readonly log?: boolean;
  readonly height?: number;
  /** Called with the index of the clicked point. */
  readonly onPick?: (index: number) => void;
}

/** The current plot data. The chart outlives each `Drawing`, so its callbacks read it through a ref. */
interface Drawing {
  readonly props: PlotProps;
  /** The x values, then the band's edges, then the series: uPlot's own order. */
  readonly columns: readonly ArrayLike<number>[];
  readonly x: Projection;
  readonly y: Projection;
}

const WHOLE_STEPS = Array.from({ length: 11 }, (_, power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
).flat();
const DIGIT_WIDTH = 7;

/** A plot as wide as its parent. Dragging zooms; the zoom survives new data until a double click. */
export function Plot(props: PlotProps): VNode {
  const { label, x, xLabel, series, band, log = false, height = 260 } = props;
  const container = useRef<HTMLDivElement>(null);
  const chart = useRef<{ plot: uPlot; zoomed: boolean } | null>(null);
  const drawing = useMemo(() => drawingOf(props), [x, series, band, log]);
  const latest = useRef(drawing);
  latest.current = { ...drawing, props };
  const wholeX = Array.from(x).every(
    (value) => Number.isInteger(value) && drawing.x.position(value) === value,
  );
  const shape = JSON.stringify([xLabel, series.map((one) => [one.label, one.color, one.style]), band?.label]);

  useLayoutEffect(() => {
    const parent = container.current;
    if (!parent) return undefined;
    const options = { ...optionsOf(latest, wholeX), width: parent.clientWidth, height };
    const plot = new uPlot(options, positionsOf(drawing), parent);
    const state = (chart.current = { plot, zoomed: false as boolean });
    (plot.hooks.setSelect ??= []).push(() => (state.zoomed ||= plot.select.width > 0));
    plot.over.addEventListener('dblclick', () => (state.zoomed = false));
    plot.over.addEventListener('click', () => {
      if (typeof plot.cursor.idx === 'number') latest.current.props.onPick?.(plot.cursor.idx);
    });
    const observer = new ResizeObserver(() => plot.setSize({ width: parent.clientWidth, height }));
    observer.observe(parent);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [shape, wholeX, log, height, useTheme()]);

  useLayoutEffect(() => {
    if (!chart.current) return;
    const { plot, zoomed } = chart.current;
    plot.setData(positionsOf(drawing), !zoomed);
    if (zoomed) plot.redraw();
  }, [drawing]);

  return <div class="plot" role="figure" aria-label={label} ref={container} />;
}

function drawingOf(props: PlotProps): Drawing {
  const { x, series, band, log } = props;
  const ys = [...(band ? [band.high, band.low] : []), ...series.map(({ values }) => values)];
  return {
    props,
    columns: [x, ...ys],
    x: linearProjection([x]),
    y: log ? LOGARITHMIC : linearProjection(ys),
  };
}

function positionsOf({ columns, x, y }: Drawing): uPlot.AlignedData {
  return columns.map((column, index) =>
    Array.from(column, (value) => (index === 0 ? x : y).position(value)),
  ) as uPlot.AlignedData;
}

function optionsOf(latest: RefObject<Drawing>, wholeX: boolean): Omit<uPlot.Options, 'width' | 'height'> {
  const { xLabel, series, band, log } = latest.current.props;
  const font = `11px ${themeValue('--vscode-font-family')}`;
  const line = { stroke: themeValue('--grid-line'), width: 1 };
  const axis = (name: 'x' | 'y', whole?: boolean): uPlot.Axis => ({
    font,
    stroke: themeValue('--vscode-descriptionForeground'),
    grid: line,
    ticks: { ...line, size: 4 },
    values: (_, ticks) => ticks.map((tick) => formatTick(latest.current[name].value(tick))),
    ...(whole && { incrs: WHOLE_STEPS }),
  });
  const widthOf = (_: uPlot, labels: string[] | null): number =>
    20 + DIGIT_WIDTH * Math.max(5, ...(labels ?? []).map(({ length }) => length));
  const value: uPlot.Series.Value = (_, __, column, index) =>
    index === null ? '–' : `${latest.current.columns[column]?.[index] ?? '–'}`;
  const shade = themeValue('--band');
  const edge = (name: string): uPlot.Series => ({
    label: `${band?.label ?? ''} ${name}`,
    value,
    stroke: shade,
    points: { show: false },
  });
  const hasBars = series.some(({ style }) => style === 'bars');
  return {
    scales: {
      x: { time: false, ...(hasBars && { range: wholeBars }) },
      y: log ? { range: wholeDecades } : hasBars ? { range: fromZero } : {},
    },
    axes: [
      { ...axis('x', wholeX), label: xLabel, labelFont: font, labelSize: 16, size: 26, space: 80 },
      { ...axis('y', log), size: widthOf, space: 24 },
    ],
    bands: band ? [{ series: [1, 2], fill: shade }] : [],
    series: [
      { label: xLabel, value },
      ...(band ? [edge('high'), edge('low')] : []),
      ...series.map((one, index) => ({ ...styleOf(one, index), value })),
    ],
  };
}

function styleOf({ label, color, style }: PlotSeries, index: number): uPlot.Series {
  const stroke = themeValue(color ?? seriesColor(index));
  const drawn = { label, stroke, width: 1.5, dash: style === 'dashed' ? [6, 4] : [] };
  if (style !== 'bars') return { ...drawn, points: { size: 5, fill: stroke, filter: isolatedPoints } };
  return { ...drawn, fill: stroke, paths: uPlot.paths.bars?.({ size: [0.85] }), points: { show: false } };
}

function wholeDecades(_: uPlot, min: number, max: number): uPlot.Range.MinMax {
  return [Math.floor(min), Math.max(Math.ceil(max), Math.floor(min) + 1)];
}

function fromZero(_: uPlot, min: number, max: number): uPlot.Range.MinMax {
  return [Math.min(0, min), Math.max(0, max) * 1.05 || 1];
}

/** Leaves room for the outer halves of the first and the last bar. */
function wholeBars({ data: [xs] }: uPlot, min: number, max: number): uPlot.Range.MinMax {
  const [first = 0, second = first + 1, last = first] = [xs[0], xs[1], xs[xs.length - 1]];
  const half = (second - first) / 2;
  return [min <= first ? first - half : min, max >= last ? last + half : max];
}

/** A value between two gaps has no line, so it gets a point even where points are too dense to show. */
function isolatedPoints(plot: uPlot, series: number, showsAll: boolean): number[] | null {
  if (showsAll) return null;
  const values = plot.data[series] as (number | null)[];
  const isGap = (index: number): boolean => (values[index] ?? null) === null;
  const isolated = [...values.keys()].filter(
    (index) => !isGap(index) && isGap(index - 1) && isGap(index + 1),
  );
  return isolated.length > 0 ? isolated : null;
}

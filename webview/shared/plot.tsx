import 'uplot/dist/uPlot.min.css';
import './plot.css';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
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

/** As wide as its parent. Dragging zooms, which lasts through new data until a double click. */
export function Plot(props: PlotProps): VNode {
  const { label, xLabel, series, band, log = false, height = 260 } = props;
  const container = useRef<HTMLDivElement>(null);
  const chart = useRef<{ plot: uPlot; zoomed: boolean } | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const shape = JSON.stringify([xLabel, series.map((one) => [one.label, one.color, one.style]), band?.label]);

  useLayoutEffect(() => {
    const parent = container.current;
    if (!parent) return undefined;
    const plot = new uPlot({ ...optionsOf(props), width: parent.clientWidth, height }, dataOf(props), parent);
    const state = (chart.current = { plot, zoomed: false as boolean });
    (plot.hooks.setSelect ??= []).push(() => (state.zoomed ||= plot.select.width > 0));
    plot.over.addEventListener('dblclick', () => (state.zoomed = false));
    plot.over.addEventListener('click', () => {
      if (typeof plot.cursor.idx === 'number') latest.current.onPick?.(plot.cursor.idx);
    });
    const observer = new ResizeObserver(() => plot.setSize({ width: parent.clientWidth, height }));
    observer.observe(parent);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [shape, log, height, useTheme()]);

  useLayoutEffect(() => {
    if (!chart.current) return;
    const { plot, zoomed } = chart.current;
    plot.setData(dataOf(props), !zoomed);
    if (zoomed) plot.redraw();
  }, [props.x, series, band]);

  return <div class="plot" role="figure" aria-label={label} ref={container} />;
}

function dataOf({ x, series, band, log }: PlotProps): uPlot.AlignedData {
  const drawable = (values: ArrayLike<number>): (number | null)[] =>
    Array.from(values, (value) => (Number.isFinite(value) && (!log || value > 0) ? value : null));
  const columns = [...(band ? [band.high, band.low] : []), ...series.map(({ values }) => values)];
  return [Array.from(x), ...columns.map(drawable)];
}

function optionsOf({ xLabel, series, band, log }: PlotProps): Omit<uPlot.Options, 'width' | 'height'> {
  const font = `11px ${themeValue('--vscode-font-family')}`;
  const line = { stroke: themeValue('--grid-line'), width: 1 };
  const axis: uPlot.Axis = {
    font,
    stroke: themeValue('--vscode-descriptionForeground'),
    grid: line,
    ticks: { ...line, size: 4 },
    values: (_, ticks) => ticks.map((tick: number | null) => (tick === null ? '' : formatTick(tick))),
  };
  const value = (_: uPlot, number: number | null): string =>
    number === null ? '–' : `${+number.toPrecision(9)}`;
  const shade = themeValue('--band');
  const edge = (name: string): uPlot.Series => ({
    label: `${band?.label ?? ''} ${name}`,
    value,
    stroke: shade,
    points: { show: false },
  });
  const hasBars = series.some(({ style }) => style === 'bars');
  const fromZero: uPlot.Range.Function = (_, min, max) => [Math.min(0, min), Math.max(0, max) * 1.05 || 1];
  return {
    scales: { x: { time: false }, y: log ? { distr: 3 } : hasBars ? { range: fromZero } : {} },
    axes: [
      { ...axis, label: xLabel, labelFont: font, labelSize: 16, size: 26, space: 70 },
      { ...axis, size: 68 },
    ],
    bands: band ? [{ series: [1, 2], fill: shade }] : [],
    series: [
      { label: xLabel, value },
      ...(band ? [edge('high'), edge('low')] : []),
      ...series.map(({ label, color, style }, index): uPlot.Series => {
        const stroke = themeValue(color ?? seriesColor(index));
        const drawn = { label, value, stroke, width: 1.5, dash: style === 'dashed' ? [6, 4] : [] };
        if (style !== 'bars') return { ...drawn, points: { size: 5, fill: stroke, filter: isolatedPoints } };
        return {
          ...drawn,
          fill: stroke,
          paths: uPlot.paths.bars?.({ size: [0.85] }),
          points: { show: false },
        };
      }),
    ],
  };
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

function formatTick(tick: number): string {
  const size = Math.abs(tick);
  const rounded = +tick.toPrecision(7);
  if (size !== 0 && (size < 1e-3 || size >= 1e7)) return rounded.toExponential();
  return rounded.toLocaleString('en-US', { maximumSignificantDigits: 7 });
}

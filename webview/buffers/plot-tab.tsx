import type { ComponentChildren, VNode } from 'preact';
import { countOf, formatCount } from '../../extension/core/wording';
import type { ShownBuffer } from '../../extension/features/buffers/shown';
import { Link, Toolbar } from '../shared/parts';
import { Plot } from '../shared/plot';
import { Loaded, Notice } from '../shared/states';
import { SubmitField } from '../shared/submit-field';
import { seriesColor } from '../shared/theme';
import { Checkbox, Dropdown } from '../shared/toolkit';
import { useAnswer } from './api';
import { HeatMapView } from './heat-map';
import type { ShowRow } from './statistics';

const KINDS = [
  { value: 'line', label: 'Line' },
  { value: 'histogram', label: 'Histogram' },
  { value: 'heat', label: 'Heat map' },
] as const;
const BINS = [16, 32, 64, 128, 256].map((value) => ({ value, label: `${value}` }));
const PLOT_HEIGHT = 300;

export const DEFAULT_PLOT = {
  kind: 'line' as (typeof KINDS)[number]['value'],
  from: '',
  to: '',
  log: false,
  bins: 64,
  shape: '',
  margin: '',
  /** Null follows the buffer. */
  columnMajor: null as boolean | null,
  stitched: true,
};
export type PlotChoice = typeof DEFAULT_PLOT;

interface PlotProps {
  buffer: ShownBuffer;
  path: string;
  plot: PlotChoice;
  showRow: ShowRow;
}

export function PlotTab(
  props: PlotProps & { fieldChoice: ComponentChildren; setPlot: (plot: PlotChoice) => void },
): VNode {
  const { buffer, path, plot, setPlot, fieldChoice } = props;
  const bind =
    <Key extends keyof PlotChoice>(key: Key) =>
    (value: PlotChoice[Key]): void => {
      if (value !== plot[key]) setPlot({ ...plot, [key]: value });
    };
  const columnMajor = plot.columnMajor ?? buffer.columnMajor ?? false;
  const choice = {
    shape: plot.shape.trim() || buffer.suggestedShape,
    margin: Number(plot.margin),
    columnMajor,
  };
  return (
    <>
      <Toolbar label="Plot">
        {fieldChoice}
        <Dropdown label="Kind of plot" hideLabel value={plot.kind} options={KINDS} onChange={bind('kind')} />
        {plot.kind === 'line' && (
          <>
            <SubmitField
              label="From row"
              size={8}
              placeholder="0"
              value={plot.from}
              onChange={bind('from')}
            />
            <SubmitField
              label="To row"
              size={8}
              placeholder={`${buffer.rows - 1}`}
              value={plot.to}
              onChange={bind('to')}
            />
          </>
        )}
        {plot.kind === 'histogram' && (
          <Dropdown label="Bins" value={plot.bins} options={BINS} onChange={bind('bins')} />
        )}
        {plot.kind === 'heat' ? (
          <>
            <SubmitField
              label="Shape"
              size={11}
              placeholder={buffer.suggestedShape}
              value={plot.shape}
              onChange={bind('shape')}
            />
            <SubmitField
              label="Ghost cells"
              size={2}
              placeholder="0"
              value={plot.margin}
              onChange={bind('margin')}
            />
            <Checkbox label="Fortran order" checked={columnMajor} onChange={bind('columnMajor')} />
            {buffer.tileGrid && (
              <Checkbox
                label={`All ranks (${buffer.tileGrid.height} × ${buffer.tileGrid.width})`}
                checked={plot.stitched}
                onChange={bind('stitched')}
              />
            )}
          </>
        ) : (
          <Checkbox label="Log scale" checked={plot.log} onChange={bind('log')} />
        )}
      </Toolbar>
      {plot.kind === 'line' && <LinePlot {...props} />}
      {plot.kind === 'histogram' && <HistogramPlot {...props} />}
      {plot.kind === 'heat' && (
        <HeatMapView target={buffer.ref} path={path} choice={choice} stitched={plot.stitched} />
      )}
    </>
  );
}

function LinePlot({ buffer, path, plot, showRow }: PlotProps): VNode {
  const rowOf = (text: string, usual: number): number =>
    text.trim() ? Number(text.replace(/[,_\s]/g, '')) : usual;
  const [first, last] = [rowOf(plot.from, 0), rowOf(plot.to, Math.max(0, buffer.rows - 1))];
  const enabled = Number.isSafeInteger(first) && Number.isSafeInteger(last) && first >= 0 && first <= last;
  const query = useAnswer('line', { ref: buffer.ref, path, first, end: last + 1 }, { enabled });
  if (!enabled) return <Notice severity="warning">Give two row numbers, the smaller one first.</Notice>;
  return (
    <Loaded query={query}>
      {({ first: start, envelope: { bucketRows, low, high, notFinite } }) => {
        const color = seriesColor(0);
        const series =
          bucketRows === 1
            ? [{ label: path, values: low }]
            : [
                { label: `${path} max`, values: high, color },
                { label: `${path} min`, values: low, color },
              ];
        const x = low.map((_, bucket) => start + bucket * bucketRows);
        return (
          <div class="scroll section">
            <Plot
              key={`${start} ${bucketRows}`}
              label={`Line plot of ${path}`}
              x={x}
              xLabel="row"
              series={series}
              log={plot.log}
              height={PLOT_HEIGHT}
            />
            {bucketRows > 1 && (
              <p class="muted">
                Each point is the range of {formatCount(bucketRows)} rows. Give a narrower span of rows to see
                them all.
              </p>
            )}
            <LeftOut count={notFinite.reduce((sum, count) => sum + count, 0)} path={path} showRow={showRow} />
          </div>
        );
      }}
    </Loaded>
  );
}

function HistogramPlot({ buffer, path, plot, showRow }: PlotProps): VNode {
  return (
    <Loaded query={useAnswer('histogram', { ref: buffer.ref, path, bins: plot.bins })}>
      {({ low, binWidth, counts, notFinite }) => {
        // An empty bin on each side gives the outer bars their full width.
        const values = [0, ...counts, 0];
        const x = values.map((_, bin) => low + (bin - 0.5) * (binWidth || Math.abs(low)));
        const series = [{ label: 'rows', values, style: 'bars' } as const];
        return (
          <div class="scroll section">
            <Plot
              label={`Histogram of ${path}`}
              x={x}
              xLabel={path}
              series={series}
              log={plot.log}
              height={PLOT_HEIGHT}
            />
            <p class="muted">
              {countOf(
                counts.reduce((sum, count) => sum + count, 0),
                'value',
              )}{' '}
              in {countOf(counts.length, 'bin')}.
            </p>
            <LeftOut count={notFinite} path={path} showRow={showRow} />
          </div>
        );
      }}
    </Loaded>
  );
}

function LeftOut({ count, path, showRow }: { count: number; path: string; showRow: ShowRow }): VNode | null {
  if (count === 0) return null;
  return (
    <Notice severity="warning">
      {countOf(count, 'value is', 'values are')} NaN or infinite, and not drawn.{' '}
      <Link onClick={() => showRow(0, `!isfinite(${path})`)}>Show in the table</Link>
    </Notice>
  );
}

import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { countOf, formatBytes, formatCount } from '../../extension/core/wording';
import {
  binOf,
  formatRange,
  type Matrix,
  type MatrixAxis,
  type MatrixRequest,
  type Range,
} from '../../extension/features/timeline/views';
import { useJob } from '../shared/panel';
import { Toolbar } from '../shared/parts';
import { colorOf, RAMP_GRADIENT } from '../shared/ramp';
import { EmptyState, Loaded } from '../shared/states';
import { Button, Checkbox, type Choice, Dropdown } from '../shared/toolkit';
import { useRequest } from './api';
import { Notes } from './notes';

type Measure = 'bytes' | 'messages';

const MEASURES: readonly Choice<Measure>[] = [
  { value: 'bytes', label: 'Bytes' },
  { value: 'messages', label: 'Messages' },
];
const MAX_LABELS = 8;
const STEPS: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

export function MatrixTab(): VNode {
  const running = useJob().phase === 'running';
  const [world, setWorld] = useState(0);
  const [blocks, setBlocks] = useState<readonly Omit<MatrixRequest, 'world'>[]>([]);
  const [measure, setMeasure] = useState<Measure>('bytes');
  const [logarithmic, setLogarithmic] = useState(false);
  const query = useRequest('matrix', { world, senders: null, receivers: null, ...blocks.at(-1) });
  const worlds = query.data?.worlds ?? [];
  const back = (): void => setBlocks(blocks.slice(0, -1));
  return (
    <>
      <Toolbar label="Matrix">
        <Dropdown label="Colour by" value={measure} options={MEASURES} onChange={setMeasure} />
        <Checkbox label="Logarithmic" checked={logarithmic} onChange={setLogarithmic} />
        {worlds.length > 1 && (
          <Dropdown
            label="Launch"
            value={world}
            options={worlds.map((one) => ({
              value: one.world,
              label: `${one.world}: ${countOf(one.size, 'rank')}`,
            }))}
            onChange={(chosen) => {
              setWorld(chosen);
              setBlocks([]);
            }}
          />
        )}
        {blocks.length > 0 && (
          <Button icon="arrow-up" onClick={back}>
            Back to More Ranks
          </Button>
        )}
      </Toolbar>
      <Loaded query={query}>
        {(matrix) =>
          matrix ? (
            <>
              <Notes notes={matrix.notes} severity="info" />
              <Grid
                {...{ matrix, measure, logarithmic, back }}
                open={(senders, receivers) => setBlocks([...blocks, { senders, receivers }])}
              />
            </>
          ) : (
            <EmptyState title={running ? 'Waiting for the first rank' : 'No MPI'} icon="table">
              The matrix counts the messages between MPI ranks.
            </EmptyState>
          )
        }
      </Loaded>
    </>
  );
}

interface GridProps {
  matrix: Matrix;
  measure: Measure;
  logarithmic: boolean;
  open: (senders: Range, receivers: Range) => void;
  back: () => void;
}

function Grid({ matrix, measure, logarithmic, open, back }: GridProps): VNode {
  const { senders, receivers } = matrix;
  const values = matrix[measure];
  const max = values.reduce((a, b) => Math.max(a, b), 0);
  const isBinned = senders.step * receivers.step > 1;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [point, setPoint] = useState<{ row: number; column: number } | null>(null);
  const inside = (index: number, { bins }: MatrixAxis): number =>
    Math.max(0, Math.min(bins - 1, Math.floor(index)));
  const cell = point && { row: inside(point.row, senders), column: inside(point.column, receivers) };

  useLayoutEffect(() => {
    const image = new ImageData(receivers.bins, senders.bins);
    const scale = logarithmic ? Math.log1p : Number;
    values.forEach((value, index) => {
      if (value > 0) image.data.set([...colorOf(scale(value) / scale(max)), 255], 4 * index);
    });
    canvas.current?.getContext('2d')?.putImageData(image, 0, 0);
  }, [values, logarithmic]);

  const follow = (event: MouseEvent & { currentTarget: HTMLElement }): void => {
    const { top, left, width, height } = event.currentTarget.getBoundingClientRect();
    setPoint({
      row: ((event.clientY - top) / height) * senders.bins,
      column: ((event.clientX - left) / width) * receivers.bins,
    });
  };
  const openCell = (): void => {
    if (cell && isBinned) open(binOf(senders, cell.row), binOf(receivers, cell.column));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = STEPS[event.key];
    if (step)
      setPoint(cell ? { row: cell.row + step[0], column: cell.column + step[1] } : { row: 0, column: 0 });
    else if (event.key === 'Enter') openCell();
    else if (event.key === 'Backspace') back();
    else return;
    event.preventDefault();
  };
  const readout = (): string => {
    const [from, to] = cell
      ? [binOf(senders, cell.row), binOf(receivers, cell.column)]
      : [senders, receivers];
    const of = (all: Float64Array): number =>
      cell ? (all[cell.row * receivers.bins + cell.column] ?? 0) : all.reduce((a, b) => a + b);
    const hint = isBinned
      ? ' Click a block, or press Enter, for its ranks.'
      : cell
        ? ''
        : ' Point at a cell, or use the arrow keys.';
    return `From ${nameRange(from)} to ${nameRange(to)}: ${formatBytes(of(matrix.bytes))} in ${countOf(of(matrix.messages), 'message')}.${hint}`;
  };

  return (
    <>
      <div class="matrix-frame">
        <div class="matrix" style={{ '--rows': `${senders.bins}`, '--columns': `${receivers.bins}` }}>
          <div class="title across muted">Receiver</div>
          <div class="title down muted">Sender</div>
          <Axis axis={receivers} side="left" />
          <Axis axis={senders} side="top" />
          <div
            class={isBinned ? 'cells binned' : 'cells'}
            role="application"
            aria-label="Traffic by sender and receiver. The arrow keys move through it."
            tabIndex={0}
            onMouseMove={follow}
            onMouseLeave={() => setPoint(null)}
            onClick={openCell}
            onKeyDown={onKeyDown}
          >
            <canvas ref={canvas} width={receivers.bins} height={senders.bins} />
            {cell && <div class="cursor" style={{ '--row': `${cell.row}`, '--column': `${cell.column}` }} />}
          </div>
        </div>
      </div>
      <div class="footer">
        <span role="status" aria-label="Cell">
          {readout()}
        </span>
        <span class="spacer" />
        {max > 0 && (
          <span>
            0 <span class="ramp" style={{ background: RAMP_GRADIENT }} />{' '}
            {measure === 'bytes' ? formatBytes(max) : formatCount(max)}
          </span>
        )}
      </div>
    </>
  );
}

function Axis({ axis, side }: { axis: MatrixAxis; side: 'left' | 'top' }): VNode {
  const every =
    axis.bins <= 2 * MAX_LABELS && axis.last < 100
      ? 1
      : 2 ** Math.ceil(Math.log2(Math.max(1, axis.bins / MAX_LABELS)));
  return (
    <div class={`axis ${side === 'left' ? 'across' : 'down'} muted`} aria-hidden>
      {Array.from({ length: Math.ceil(axis.bins / every) }, (_, index) => (
        <span style={{ [side]: `${(100 * (index * every + 0.5)) / axis.bins}%` }}>
          {binOf(axis, index * every).first}
        </span>
      ))}
    </div>
  );
}

function nameRange(range: Range): string {
  return `${range.first === range.last ? 'rank' : 'ranks'} ${formatRange(range)}`;
}

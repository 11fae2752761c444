import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatCount } from '../../extension/core/wording';
import type { GridChoice, Tile } from '../../extension/features/buffers/grid';
import type { HeatMap, TableRef } from '../../extension/features/buffers/shown';
import { shortNumber } from '../../extension/layout/format';
import { colorOf, cssOf, RAMP_GRADIENT } from '../shared/ramp';
import { Loaded, Notice } from '../shared/states';
import { useAnswer } from './api';
import { fractionOf, rangeOf, type Range } from './statistics';

const NOT_FINITE = [255, 45, 45];
const MAX_ASPECT_RATIO = 6;

interface HeatMapViewProps {
  target: TableRef;
  path: string;
  choice: GridChoice;
  stitched: boolean;
}

export function HeatMapView({ target, path, choice, stitched }: HeatMapViewProps): VNode {
  return (
    <Loaded query={useAnswer('heatMap', { ref: target, path, choice, stitched })}>
      {(map) => <Mosaic map={map} path={path} />}
    </Loaded>
  );
}

function Mosaic({ map, path }: { map: HeatMap; path: string }): VNode {
  const { tiles, notes } = map;
  const drawn = tiles.flatMap(({ tile }) => (tile ? [tile] : []));
  const range = rangeOf(drawn.map(({ means }) => means));
  const longest = (side: 'height' | 'width', inLine: (index: number) => boolean): number =>
    Math.max(0, ...tiles.map(({ tile }, index) => (tile && inLine(index) ? tile[side] : 0))) ||
    (drawn[0]?.[side] ?? 1);
  const heights = Array.from({ length: map.height }, (_, down) =>
    longest('height', (index) => Math.floor(index / map.width) === down),
  );
  const widths = Array.from({ length: map.width }, (_, across) =>
    longest('width', (index) => index % map.width === across),
  );
  const [height, width] = [sum(heights), sum(widths)];
  const ratio = Math.max(1 / MAX_ASPECT_RATIO, Math.min(MAX_ASPECT_RATIO, width / height));

  // The pointer's position, from 0 to 1 over the whole heat map.
  const [point, setPoint] = useState<{ down: number; across: number } | null>(null);
  const move = (event: KeyboardEvent): void => {
    const steps: Record<string, [number, number]> = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
    };
    const step = steps[event.key];
    if (!step) return;
    event.preventDefault();
    const shift = (from: number | undefined, by: number, cells: number): number =>
      (from === undefined ? 0.5 : Math.max(0, Math.min(cells - 1, Math.floor(from * cells) + by)) + 0.5) /
      cells;
    const [cellsDown, cellsAcross] = [Math.min(height, 192), Math.min(width, 192)];
    setPoint({
      down: shift(point?.down, step[0], cellsDown),
      across: shift(point?.across, step[1], cellsAcross),
    });
  };
  const follow = (event: MouseEvent & { currentTarget: HTMLElement }): void => {
    const box = event.currentTarget.getBoundingClientRect();
    setPoint({
      down: (event.clientY - box.top) / box.height,
      across: (event.clientX - box.left) / box.width,
    });
  };
  const readout = (): string => {
    if (!point)
      return `${formatCount(height)} × ${formatCount(width)}. Point at a cell, or use the arrow keys.`;
    const [down, across] = [locate(heights, point.down), locate(widths, point.across)];
    const { label = '', tile, missing = '' } = tiles[down.line * map.width + across.line] ?? {};
    if (!tile) return `Rank ${label}: ${missing}`;
    const [row, column] = [Math.floor(down.within * tile.height), Math.floor(across.within * tile.width)];
    const cell =
      Math.floor((row * tile.cellsDown) / tile.height) * tile.cellsAcross +
      Math.floor((column * tile.cellsAcross) / tile.width);
    const averaged = tile.means.length < tile.height * tile.width ? 'mean near ' : '';
    const value = tile.kept[cell] ? shortNumber(tile.means[cell] ?? NaN) : 'not kept';
    return `Rank ${label}, ${averaged}[${row}][${column}]: ${value}`;
  };

  const tracks = (sizes: number[]): string => sizes.map((size) => `minmax(0, ${size}fr)`).join(' ');
  return (
    <>
      {notes.map((note, index) => (
        <Notice key={index} severity="warning">
          {note}
        </Notice>
      ))}
      <div class="heat-frame">
        <div
          class="mosaic"
          role="figure"
          aria-label={`Heat map of ${path}`}
          tabIndex={0}
          style={{
            gridTemplateRows: tracks(heights),
            gridTemplateColumns: tracks(widths),
            '--ratio': `${ratio}`,
          }}
          onKeyDown={move}
          onMouseMove={follow}
          onMouseLeave={() => setPoint(null)}
        >
          {tiles.map(({ label, tile }, index) => (
            <div key={index} class="tile">
              {tile && <TileCanvas tile={tile} range={range} />}
              {tiles.length > 1 && tiles.length <= 64 && <span>{label}</span>}
            </div>
          ))}
          {point && (
            <i class="pointer" style={{ top: `${100 * point.down}%`, left: `${100 * point.across}%` }} />
          )}
        </div>
      </div>
      <div class="footer">
        <span role="status" aria-label="Cell">
          {readout()}
        </span>
        <span class="legend">
          {range.low <= range.high && (
            <>
              {shortNumber(range.low)}
              <span class="ramp" style={{ background: RAMP_GRADIENT }} />
              {shortNumber(range.high)}
            </>
          )}
          <span class="swatch" style={{ background: cssOf(NOT_FINITE) }} /> NaN or infinite
        </span>
      </div>
    </>
  );
}

function TileCanvas({ tile, range }: { tile: Tile; range: Range }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const image = new ImageData(tile.cellsAcross, tile.cellsDown);
    tile.means.forEach((mean, cell) => {
      if (!tile.kept[cell]) return;
      image.data.set(
        [...(Number.isFinite(mean) ? colorOf(fractionOf(mean, range)) : NOT_FINITE), 255],
        4 * cell,
      );
    });
    canvas.current?.getContext('2d')?.putImageData(image, 0, 0);
  }, [tile, range.low, range.high]);
  return <canvas ref={canvas} width={tile.cellsAcross} height={tile.cellsDown} />;
}

function sum(sizes: readonly number[]): number {
  return sizes.reduce((total, size) => total + size, 0);
}

/** The row or column of tiles that a fraction of the whole falls in, and how far into it. */
function locate(sizes: readonly number[], fraction: number): { line: number; within: number } {
  let rest = Math.max(0, Math.min(1 - 1e-9, fraction)) * sum(sizes);
  for (const [line, size] of sizes.entries()) {
    if (rest < size) return { line, within: rest / size };
    rest -= size;
  }
  return { line: 0, within: 0 };
}

import { KINDS } from '../../extension/features/timeline/kinds';
import {
  type Arrow,
  type Interval,
  type Picture,
  PIXEL,
  type SpanDetails,
} from '../../extension/features/timeline/views';
import { themeValue } from '../shared/theme';
import { lengthOf } from './zoom';

const ARROWHEAD = 5;
const HATCH = 6;
/** The minimum height of a bar, as a fraction of the row's height. */
const MIN_BAR_HEIGHT = 0.3;
/** Beyond this many, arrows fade so that the calls show through. */
const BOLD_ARROWS = 60;

export interface Scene {
  readonly picture: Picture;
  /** The visible interval. It differs from the picture's while the next picture is loading. */
  readonly interval: Interval;
  readonly width: number;
  readonly rowHeight: number;
  readonly ticks: readonly number[];
  readonly showsArrows: boolean;
  readonly selected: SpanDetails | null;
}

export function paint(canvas: HTMLCanvasElement, scene: Scene): void {
  const { width, rowHeight, picture } = scene;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(rowHeight * picture.rows.length * devicePixelRatio);
  const context = canvas.getContext('2d');
  if (!context) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  new Painter(context, scene).paint();
}

class Painter {
  private readonly foreground = themeValue('--vscode-foreground');
  private readonly background = themeValue('--vscode-editor-background');
  private readonly warning = themeValue('--vscode-editorWarning-foreground');
  private readonly colors = KINDS.map((kind) => themeValue(`--kind-${kind}`));
  private readonly margin: number;
  private readonly barHeight: number;

  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly scene: Scene,
  ) {
    this.margin = Math.round(scene.rowHeight / 6);
    this.barHeight = scene.rowHeight - 2 * this.margin;
  }

  paint(): void {
    const { context, scene } = this;
    const { picture, selected, rowHeight } = scene;
    context.fillStyle = themeValue('--grid-line');
    for (const tick of scene.ticks)
      context.fillRect(Math.round(this.x(tick)), 0, 1, picture.rows.length * rowHeight);
    const hatch = this.hatch();
    picture.rows.forEach((_, row) => this.row(row, hatch));
    if (scene.showsArrows) {
      context.globalAlpha = Math.max(0.25, Math.min(0.75, BOLD_ARROWS / picture.arrows.length));
      this.arrows(picture.arrows, 1);
      context.globalAlpha = 1;
    }
    this.labels();
    if (!selected) return;
    const [left, right] = this.clipped(selected);
    context.strokeStyle = this.foreground;
    context.lineWidth = 2;
    context.strokeRect(
      left - 1,
      selected.row * rowHeight + this.margin - 1,
      right - left + 2,
      this.barHeight + 2,
    );
    this.arrows(
      selected.messages.flatMap(({ arrow }) => arrow ?? []),
      2,
    );
  }

  private x(time: number): number {
    const { interval, width } = this.scene;
    return ((time - interval.from) / lengthOf(interval)) * width;
  }

  private clipped({ from, to }: Interval): [number, number] {
    const clip = (time: number): number =>
      Math.max(-ARROWHEAD, Math.min(this.scene.width + ARROWHEAD, this.x(time)));
    return [clip(from), clip(to)];
  }

  private row(row: number, hatch: CanvasPattern | string): void {
    const { context, barHeight } = this;
    const { picture, rowHeight } = this.scene;
    const pixels = picture.pixels.subarray(row * picture.width, (row + 1) * picture.width);
    const edge = (pixel: number): number =>
      Math.round(this.x(picture.from + (pixel / picture.width) * lengthOf(picture)));
    const top = row * rowHeight + this.margin;
    for (let first = 0, end = 1; first < pixels.length; first = end++) {
      const value = pixels[first] ?? 0;
      while (pixels[end] === (value & ~PIXEL.beginsCall)) end++;
      // A gap separates a call from the one before it.
      const left = edge(first) + (value & PIXEL.beginsCall && end - first > 2 ? 1 : 0);
      const width = Math.max(1, edge(end) - left);
      if (value & PIXEL.sampled) {
        context.fillStyle = hatch;
        context.fillRect(left, top - 2, width, barHeight + 4);
        // Hatching alone would not show in a short stretch.
        context.fillStyle = this.warning;
        context.fillRect(left - 1, top - 3, width + 2, 2);
      }
      const share = (value >> PIXEL.shareShift) & PIXEL.fullShare;
      if (share === 0) continue;
      const height = Math.round(
        barHeight * (MIN_BAR_HEIGHT + ((1 - MIN_BAR_HEIGHT) * (share - 1)) / (PIXEL.fullShare - 1)),
      );
      context.fillStyle = this.colors[value & PIXEL.kind] ?? this.foreground;
      context.fillRect(left, top + barHeight - height, width, height);
    }
  }

  private hatch(): CanvasPattern | string {
    const tile = new OffscreenCanvas(HATCH, HATCH);
    const context = tile.getContext('2d');
    if (context) context.fillStyle = themeValue('--hatch');
    for (let step = 0; step < 2 * HATCH; step++)
      context?.fillRect((step + (step < HATCH ? 0 : 1)) % HATCH, HATCH - 1 - (step % HATCH), 1, 1);
    return this.context.createPattern(tile, 'repeat') ?? this.foreground;
  }

  private labels(): void {
    const { context, scene } = this;
    context.font = `11px ${themeValue('--vscode-font-family')}`;
    context.textBaseline = 'middle';
    for (const label of scene.picture.labels) {
      const [left, right] = this.clipped(label);
      const [start, middle] = [Math.max(0, left) + 5, (label.row + 0.5) * scene.rowHeight];
      const { width } = context.measureText(label.text);
      if (start + width + 3 > Math.min(right, scene.width)) continue;
      if (label.sampled) {
        context.fillStyle = this.background;
        context.fillRect(start - 2, middle - 7, width + 4, 14);
      }
      context.fillStyle = label.sampled ? this.foreground : themeValue('--on-kind');
      context.fillText(label.text, start, middle + 1);
    }
  }

  private arrows(arrows: readonly Arrow[], lineWidth: number): void {
    const { context } = this;
    const { rowHeight } = this.scene;
    context.strokeStyle = context.fillStyle = this.foreground;
    context.lineWidth = lineWidth;
    for (const { from, to, fromRow, toRow } of arrows) {
      const [x0, y0, x1, y1] = [
        this.x(from),
        (fromRow + 0.5) * rowHeight,
        this.x(to),
        (toRow + 0.5) * rowHeight,
      ];
      const angle = Math.atan2(y1 - y0, x1 - x0);
      context.beginPath();
      context.moveTo(x0, y0);
      context.lineTo(x1, y1);
      context.stroke();
      context.beginPath();
      context.moveTo(x1, y1);
      for (const turn of [-0.45, 0.45]) {
        const length = ARROWHEAD + 2 * lineWidth;
        context.lineTo(x1 - length * Math.cos(angle + turn), y1 - length * Math.sin(angle + turn));
      }
      context.fill();
    }
  }
}

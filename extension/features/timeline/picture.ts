import type { Pacer } from '../../core/pacer';
import { KINDS } from './kinds';
import { type Lane, ROWS_PER_BATCH } from './lane';
import { layOutRows, type Row, rowsByTrack } from './rows';
import { nameOf, SAMPLED } from './spans';
import type { Timeline } from './timeline';
import { type Arrow, type Interval, type Picture, type PictureRequest, PIXEL } from './views';

const MAX_WIDTH = 2048;
const MAX_ARROWS = 400;
const MAX_LABELS = 400;
/** In pixels. */
const LABELLED_WIDTH = 48;
const OUTLINED_WIDTH = 4;
const MIN_SECONDS = 1e-9;
/** A pixel has one slot for each kind of call, and one for the calls that were not kept. */
const SLOTS = KINDS.length + 1;

/** Reduces the timeline to one byte for each pixel of each row, so that the reply does not grow with the job. */
export async function drawPicture(
  timeline: Timeline,
  request: PictureRequest,
  pacer: Pacer,
): Promise<Picture> {
  const { extent, notes } = timeline;
  const interval = intervalOf(request.time, extent);
  const width = Math.max(1, Math.min(MAX_WIDTH, Math.floor(request.width)));
  const rows = layOutRows(timeline, request.scope);
  const slots = Uint8Array.from(timeline.spans.regions, ({ kind }) =>
    kind === 'sampled' ? KINDS.length : KINDS.indexOf(kind),
  );
  const pixels = new Uint8Array(rows.length * width);
  const labels: Picture['labels'][number][] = [];
  for (const [row, { lanes }] of rows.entries()) {
    const raster = new Raster(interval, slots, pixels.subarray(row * width, (row + 1) * width));
    for (const lane of lanes) {
      const onWide = (index: number, pixelsWide: number): void => {
        raster.outline(lane.begin(index));
        if (pixelsWide < LABELLED_WIDTH || labels.length === MAX_LABELS) return;
        const span = lane.span(index);
        labels.push({
          row,
          from: span.begin,
          to: span.end,
          text: nameOf(span),
          sampled: span.region === SAMPLED,
        });
      };
      const end = lane.after(interval.to);
      for (let first = lane.reaching(interval.from); first < end; first += ROWS_PER_BATCH) {
        raster.add(lane, first, Math.min(end, first + ROWS_PER_BATCH), lanes.length === 1 ? onWide : null);
        if (pacer.due) await pacer.rest();
      }
    }
    raster.finish(lanes.length);
  }
  const kinds = new Set(timeline.spans.regions.map(({ kind }) => kind));
  if (!pixels.some((pixel) => pixel & PIXEL.sampled)) kinds.delete('sampled');
  return {
    ...{ ...interval, extent, width, pixels, labels, notes, kinds: [...kinds] },
    rows: rows.map(({ label, leads, part }) => ({ label, leads, part })),
    ...(await chooseArrows(timeline, rows, interval, pacer)),
  };
}

function intervalOf(time: PictureRequest['time'], extent: Interval): Interval {
  const { from, to } =
    typeof time === 'number' ? { from: extent.to - time, to: extent.to } : (time ?? extent);
  return { from, to: Math.max(to, from + MIN_SECONDS) };
}

/** One row's pixels. */
class Raster {
  private readonly covered: Float64Array;
  private readonly scale: number;

  constructor(
    private readonly interval: Interval,
    private readonly slots: Uint8Array,
    private readonly pixels: Uint8Array,
  ) {
    this.covered = new Float64Array(pixels.length * SLOTS);
    this.scale = pixels.length / (interval.to - interval.from);
  }

  add(
    lane: Lane,
    first: number,
    end: number,
    onWide: ((index: number, pixels: number) => void) | null,
  ): void {
    const { covered, scale, slots } = this;
    const { from } = this.interval;
    const width = this.pixels.length;
    for (let index = first; index < end; index++) {
      const left = Math.max(0, (lane.begin(index) - from) * scale);
      const right = Math.min(width, (lane.end(index) - from) * scale);
      const slot = slots[lane.region(index).serial] ?? 0;
      let pixel = Math.min(width - 1, Math.floor(left));
      do {
        // Even the shortest call marks its pixel.
        const part = Math.max(Number.EPSILON, Math.min(right, pixel + 1) - Math.max(left, pixel));
        covered[pixel * SLOTS + slot] = (covered[pixel * SLOTS + slot] ?? 0) + part;
      } while (++pixel < right);
      if (right - left >= OUTLINED_WIDTH) onWide?.(index, right - left);
    }
  }

  outline(begin: number): void {
    if (begin > this.interval.from)
      this.pixels[Math.floor((begin - this.interval.from) * this.scale)] = PIXEL.beginsCall;
  }

  finish(lanes: number): void {
    const { covered, pixels } = this;
    for (let pixel = 0; pixel < pixels.length; pixel++) {
      let [busy, most, kind] = [0, 0, 0];
      for (let slot = 0; slot < KINDS.length; slot++) {
        const part = covered[pixel * SLOTS + slot] ?? 0;
        busy += part;
        if (part > most) [most, kind] = [part, slot];
      }
      const share = Math.min(PIXEL.fullShare, Math.ceil((PIXEL.fullShare * busy) / Math.max(1, lanes)));
      const sampled = covered[pixel * SLOTS + KINDS.length] ? PIXEL.sampled : 0;
      pixels[pixel] = (pixels[pixel] ?? 0) | sampled | (share << PIXEL.shareShift) | kind;
    }
  }
}

async function chooseArrows(
  timeline: Timeline,
  rows: readonly Row[],
  { from, to }: Interval,
  pacer: Pacer,
): Promise<{ arrows: Arrow[]; messages: number }> {
  const rowOf = rowsByTrack(timeline, rows);
  let chosen: number[] = [];
  let messages = 0;
  let mask = 0;
  // Sample by a hash. In a regular program, every n-th message would always be between the same two ranks.
  const isChosen = (index: number): boolean => (hashOf(index) & mask) === 0;
  await timeline.messages.forEachDuring(from, to, pacer, (index, fromTrack, toTrack) => {
    const [fromRow = -1, toRow = -1] = [rowOf[fromTrack], rowOf[toTrack]];
    if (fromRow < 0 || toRow < 0 || fromRow === toRow) return;
    messages++;
    if (!isChosen(index) || chosen.push(index) <= MAX_ARROWS) return;
    while (chosen.length > MAX_ARROWS) {
      mask = 2 * mask + 1;
      chosen = chosen.filter(isChosen);
    }
  });
  const arrows = chosen.map((index) => {
    const { sentAt, receivedAt, fromTrack, toTrack } = timeline.messages.get(index);
    return { from: sentAt, to: receivedAt, fromRow: rowOf[fromTrack] ?? 0, toRow: rowOf[toTrack] ?? 0 };
  });
  return { arrows, messages };
}

function hashOf(index: number): number {
  const product = Math.imul(index ^ (index >>> 15), 0x2c1b3c6d);
  return Math.imul(product ^ (product >>> 13), 0x297a2d39) >>> 8;
}

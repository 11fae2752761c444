import type { OpenClObject } from './object';

const MAX_POINTS = 1000;

/** The bytes in a process's live buffers, images, pipes and SVM allocations, over time. */
export class MemoryUse {
  bytes = 0;
  peak = 0;
  /** Samples: seconds since the process's record began, and the peak use until the next sample. */
  points: { readonly time: number; most: number; last: number }[] = [];
  private step = 0.001;

  change({ properties: { size }, parent }: OpenClObject, sign: 1 | -1, microseconds: number): void {
    // A sub-buffer, or an image over a buffer, has no bytes of its own.
    if (size === undefined || parent?.properties.size !== undefined) return;
    this.bytes += sign * size;
    this.peak = Math.max(this.peak, this.bytes);
    this.add({ time: microseconds / 1e6, most: this.bytes, last: this.bytes });
    while (this.points.length > MAX_POINTS) {
      const { points } = this;
      this.points = [];
      this.step *= 2;
      for (const point of points) this.add(point);
    }
  }

  private add(point: MemoryUse['points'][number]): void {
    const last = this.points.at(-1);
    if (!last || point.time - last.time >= this.step) this.points.push(point);
    else Object.assign(last, { most: Math.max(last.most, point.most), last: point.last });
  }
}

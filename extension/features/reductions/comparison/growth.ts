import type { Growth } from './difference';

const MAX_POINTS = 256;

type Point = Growth['points'][number];

/** Keeps the largest difference of each stretch of calls, in bounded memory. Calls may come in any order. */
export class GrowthCurve {
  private stretches = new Map<number, Point>();
  private width = 1;

  add(point: Point): void {
    if (Number.isNaN(point.callNumber)) return;
    this.place(point);
    while (this.stretches.size > MAX_POINTS) {
      const { points } = this;
      this.width *= 2;
      this.stretches = new Map();
      for (const each of points) this.place(each);
    }
  }

  get points(): Point[] {
    return [...this.stretches.values()].sort((a, b) => a.callNumber - b.callNumber);
  }

  private place(point: Point): void {
    const stretch = Math.floor((point.callNumber - 1) / this.width);
    if (point.relative > (this.stretches.get(stretch)?.relative ?? -1)) this.stretches.set(stretch, point);
  }
}

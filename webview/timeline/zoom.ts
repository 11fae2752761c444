import type { Interval } from '../../extension/features/timeline/views';

const MIN_SECONDS = 1e-7;
const UNITS = [
  [1, 's'],
  [1e-3, 'ms'],
  [1e-6, 'µs'],
  [1e-9, 'ns'],
] as const;

export function lengthOf({ from, to }: Interval): number {
  return to - from;
}

/** The interval, moved or shortened to lie in `extent`; null if it covers all of `extent`. */
export function within(interval: Interval, extent: Interval): Interval | null {
  const length = Math.max(MIN_SECONDS, lengthOf(interval));
  if (length >= lengthOf(extent)) return null;
  const from = Math.max(extent.from, Math.min(extent.to - length, interval.from));
  return { from, to: from + length };
}

/** `factor` times as long, with `pivot` staying where it is on the screen. */
export function zoomed(interval: Interval, factor: number, pivot: number): Interval {
  const allowed = Math.max(factor, MIN_SECONDS / lengthOf(interval));
  return { from: pivot - (pivot - interval.from) * allowed, to: pivot + (interval.to - pivot) * allowed };
}

export function shifted({ from, to }: Interval, seconds: number): Interval {
  return { from: from + seconds, to: to + seconds };
}

export interface Ruler {
  /** What the labels count from, if that is not the job's start. */
  readonly origin: string;
  readonly ticks: readonly { readonly time: number; readonly label: string }[];
}

/** A ruler with at most `maxTicks` ticks, at round times. */
export function rulerOf(interval: Interval, maxTicks: number): Ruler {
  const minStep = lengthOf(interval) / Math.max(1, maxTicks);
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= minStep) ?? 10);
  const [unit, name] = UNITS.find(([size]) => step >= 0.099 * size) ?? UNITS[3];
  // Far into a job, short labels need an origin of their own.
  const coarse = Math.min(1, 1000 * unit);
  const origin = unit === 1 ? 0 : Math.max(0, Math.floor(interval.from / coarse) * coarse);
  const first = Math.ceil(interval.from / step);
  const ticks = Array.from(
    { length: Math.min(maxTicks + 1, Math.floor(interval.to / step) - first + 1) },
    (_, index) => {
      const time = (first + index) * step;
      return { time, label: `${origin > 0 ? '+' : ''}${+((time - origin) / unit).toFixed(1)} ${name}` };
    },
  );
  return { origin: origin > 0 ? `${+origin.toFixed(6)} s` : '', ticks };
}

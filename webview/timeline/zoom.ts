import type { Interval } from '../../extension/features/timeline/views';

const MIN_SECONDS = 1e-7;
/** In pixels. No label's characters are wider than this on average, in the ruler's 11 px of a wide font. */
const CHARACTER_WIDTH = 7.5;
const LABEL_INDENT = 5;
const MIN_TICK_SPACING = 64;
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

export interface Tick {
  readonly time: number;
  /** In pixels. */
  readonly left: number;
  /** To the right of the tick. Empty where the ruler ends too soon for it. */
  readonly label: string;
}

export interface Ruler {
  /** What the labels count from, if that is not the job's start. */
  readonly origin: string;
  readonly ticks: readonly Tick[];
}

/** A ruler of `width` pixels, with ticks at round times that leave room for their labels. */
export function rulerOf(interval: Interval, width: number): Ruler {
  for (let spacing = MIN_TICK_SPACING; ; spacing *= 1.25) {
    const { origin, ticks } = withStep(interval, width, roundUp((lengthOf(interval) * spacing) / width));
    if (ticks.some((tick, index) => endOf(tick) > (ticks[index + 1]?.left ?? Infinity))) continue;
    return { origin, ticks: ticks.map((tick) => (endOf(tick) > width ? { ...tick, label: '' } : tick)) };
  }
}

function endOf({ left, label }: Tick): number {
  return left + LABEL_INDENT + label.length * CHARACTER_WIDTH;
}

/** To 1, 2 or 5 times a power of ten. */
function roundUp(seconds: number): number {
  const power = 10 ** Math.floor(Math.log10(seconds));
  return power * ([1, 2, 5].find((factor) => factor * power >= seconds) ?? 10);
}

function withStep(interval: Interval, width: number, step: number): Ruler {
  const [unit, name] = UNITS.find(([size]) => step >= 0.099 * size) ?? UNITS[3];
  // Far into a job, short labels need an origin of their own.
  const coarse = Math.min(1, 1000 * unit);
  const origin = unit === 1 ? 0 : Math.max(0, Math.floor(interval.from / coarse) * coarse);
  const first = Math.ceil(interval.from / step);
  const count = Math.min(width / MIN_TICK_SPACING + 1, Math.floor(interval.to / step) - first + 1);
  const ticks = Array.from({ length: count }, (_, index) => {
    const time = (first + index) * step;
    return {
      time,
      left: Math.round(((time - interval.from) / lengthOf(interval)) * width),
      label: `${origin > 0 ? '+' : ''}${+((time - origin) / unit).toFixed(1)} ${name}`,
    };
  });
  return { origin: origin > 0 ? `${+origin.toFixed(6)} s` : '', ticks };
}

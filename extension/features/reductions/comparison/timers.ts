// Tells a measured time from a computed value. A clock counts whole nanoseconds, or, as seconds since 1970 in a
// double, steps of 2^-22. A computed value hardly ever falls on those steps, unless it is a round number.

const NANOSECONDS = 1e9;
/** In nanoseconds: the rounding of a clock that has run for some hours. */
const CLOCK_ERROR = 0.01;
/** A single value falls within that by chance too often, so it has to come this near, or show the clock's steps. */
const SINGLE_ERROR = 0.0005;
const HOURS_STEPS = 2 ** 44;
const EPOCH_STEPS = 2 ** 22;
/** The steps of a clock that counts from the machine's start, once that is days ago. */
const UPTIME_STEPS = 2 ** 36;

/** When a call was made, in seconds. */
export interface Moment {
  /** The most time that its ranks together can have measured by then. */
  readonly elapsed: number;
  /** The job's start, since 1970. */
  readonly started: number;
}

/** What the ranks of one run gave for a value. */
export interface Readings extends Moment {
  readonly values: readonly number[];
}

/** `possible`: all values could be times, but they are as round as a program's constants are. */
export function judgeAsTimer(a: Readings, b: Readings): 'timer' | 'possible' | null {
  const isSingle = a.values.filter((value) => value !== 0).length < 2;
  // A variance of times is reduced as a sum of their squares.
  for (const toTime of [(value: number) => value, Math.sqrt]) {
    const areTimes = [a, b].every((run) => run.values.every((value) => isTime(toTime(value), run, isSingle)));
    if (!areTimes) continue;
    const varies = (own: Readings, other: Readings): boolean =>
      own.values.some((value, index) => value !== other.values[index] && !isRound(toTime(value)));
    return varies(a, b) && varies(b, a) ? 'timer' : 'possible';
  }
  return null;
}

function isTime(value: number, { elapsed, started }: Moment, isSingle: boolean): boolean {
  if (value >= started && value <= started + elapsed) return true;
  if (!(value === 0 || (value * NANOSECONDS >= 1 && value <= elapsed))) return false;
  const isStrict = isSingle && !Number.isInteger(value * HOURS_STEPS);
  if (isMultiple(value, 1, isStrict ? SINGLE_ERROR : CLOCK_ERROR)) return true;
  // A float that was widened to a double has few bits too.
  if (Math.fround(value) === value) return value < 1 && Number.isInteger(value * EPOCH_STEPS);
  return Number.isInteger(value * UPTIME_STEPS);
}

/** It has few digits, decimal or binary. */
function isRound(value: number): boolean {
  const hasFewBits = Number.isInteger(value * 2 ** (5 - Math.floor(Math.log2(value))));
  const hasFewDigits = Number(value.toPrecision(2)) === value;
  return isMultiple(value, 10_000) || Number.isInteger(value * 2 ** 16) || hasFewBits || hasFewDigits;
}

function isMultiple(seconds: number, nanoseconds: number, error = CLOCK_ERROR): boolean {
  const count = seconds * NANOSECONDS;
  return Math.abs(count - Math.round(count / nanoseconds) * nanoseconds) < error;
}

/** Dark blue through green to yellow: it rises in lightness, so it reads in any theme and without colour. */
const RAMP = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
] as const;

export const RAMP_GRADIENT = `linear-gradient(to right, ${RAMP.map(cssOf).join(', ')})`;

/** Red, green and blue for a fraction from 0 to 1. */
export function colorOf(fraction: number): number[] {
  const place = fraction * (RAMP.length - 1);
  const [from = RAMP[0], to = from] = RAMP.slice(Math.floor(place));
  return from.map((channel, index) => channel + ((to[index] ?? channel) - channel) * (place % 1));
}

export function cssOf(color: readonly number[]): string {
  return `rgb(${color.join(' ')})`;
}

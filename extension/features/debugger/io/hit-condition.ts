import { UserError } from '../../../core/user-error';

const TESTS: Readonly<Record<string, (hits: number, count: number) => boolean>> = {
  '': (hits, count) => hits === count,
  '=': (hits, count) => hits === count,
  '==': (hits, count) => hits === count,
  '>': (hits, count) => hits > count,
  '>=': (hits, count) => hits >= count,
  '<': (hits, count) => hits < count,
  '<=': (hits, count) => hits <= count,
  '%': (hits, count) => hits % count === 0,
};

/** Returns a test of whether a rank's nth hit should stop it. */
export function parseHitCondition(text: string): (hits: number) => boolean {
  const [, operator = '?', count] = /^\s*([<>=%]*)\s*0*([1-9]\d*)\s*$/.exec(text) ?? [];
  const test = TESTS[operator];
  if (test) return (hits) => test(hits, Number(count));
  throw new UserError(
    `"${text}" is not a hit count.`,
    'Write 5 for the fifth hit of each rank, >= 5, or % 5.',
  );
}

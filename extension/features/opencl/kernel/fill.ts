import { typeNameOf, type Layout, type ScalarLayout } from '../../../core/layout';
import { UserError } from '../../../core/user-error';
import { countOf } from '../../../core/wording';
import { enumValue } from '../../../layout/enums';
import type { Leaf } from '../../../layout/leaves';
import { isFloating, viewOf } from '../../../layout/scalars';
import { allocate, fieldsOf, writerOf } from './elements';
import { FILL_FIELDS, textOr, type ArgumentSetup } from './setup';

type Numeric = number | bigint;
/** One field's value in each element. */
type Series = (element: number) => Numeric;

const WORDS = new Map([
  ['nan', NaN],
  ['inf', Infinity],
  ['infinity', Infinity],
  ['true', 1],
  ['false', 0],
]);

/** `count` elements: a constant, a range or seeded random numbers. Padding is zero. */
export function fillElements(layout: Layout, count: number, setup: ArgumentSetup): Uint8Array {
  const bytes = allocate(layout, count);
  const fields = fieldsOf(layout);
  const seriesOf = seriesFor(layout, fields, setup);
  const made = setup.fill === 'range' || setup.fill === 'random' ? count : 1;
  fields.forEach(({ scalar, offset }, field) => {
    const [write, series] = [writerOf(scalar, viewOf(bytes)), seriesOf(field)];
    for (let element = 0; element < made; element++) write(element * layout.extent + offset, series(element));
  });
  for (let done = made * layout.extent; done < bytes.length; done *= 2) bytes.copyWithin(done, 0, done);
  return bytes;
}

function seriesFor(layout: Layout, fields: readonly Leaf[], setup: ArgumentSetup): (field: number) => Series {
  const list = (text: string | undefined, fallback: string): ((field: number) => Numeric) => {
    const numbers = numbersIn(textOr(text, fallback), layout, fields);
    return (field) => numbers[field] ?? 0;
  };
  if (setup.fill === 'range') {
    const [starts, steps] = [
      list(setup.start, FILL_FIELDS.range.start),
      list(setup.step, FILL_FIELDS.range.step),
    ];
    return (field) => range(starts(field), steps(field));
  }
  if (setup.fill === 'random') {
    const { min, max, seed } = FILL_FIELDS.random;
    const [lows, highs] = [list(setup.min, min), list(setup.max, max)];
    const key = seedIn(textOr(setup.seed, seed));
    return (field) => uniform(lows(field), highs(field), fields[field]?.scalar, mix(mix(key) + field));
  }
  const values = list(setup.value, FILL_FIELDS.constant.value);
  return (field) => () => values(field);
}

function range(start: Numeric, step: Numeric): Series {
  if (typeof start === 'bigint' && typeof step === 'bigint')
    return (element) => start + BigInt(element) * step;
  return (element) => Number(start) + element * Number(step);
}

/** An element's value depends on its index alone, so a longer buffer begins like a shorter one. */
function uniform(low: Numeric, high: Numeric, scalar: ScalarLayout | undefined, key: number): Series {
  const span = Number(high) - Number(low);
  if (!(low <= high) || !Number.isFinite(span)) {
    throw new UserError(
      `No number can be drawn from ${low} to ${high}.`,
      'Give a finite min that is at most max.',
    );
  }
  const fraction = (element: number): number => {
    const first = mix(mix(element) ^ key);
    return (first * 2 ** 21 + (mix(first + key) >>> 11)) / 2 ** 53;
  };
  if (typeof low === 'bigint' && typeof high === 'bigint') {
    return (element) => low + ((BigInt(fraction(element) * 2 ** 53) * (high - low + 1n)) >> 53n);
  }
  if (scalar && isFloating(scalar)) return (element) => Number(low) + fraction(element) * span;
  return (element) => Number(low) + Math.floor(fraction(element) * (span + 1));
}

/** The 32-bit finaliser of MurmurHash3, after a step that keeps 0 from being a fixed point. */
function mix(input: number): number {
  let bits = (input + 0x9e3779b9) | 0;
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

function seedIn(text: string): number {
  const seed = Number(text);
  if (Number.isInteger(seed) && seed >= 0 && seed < 2 ** 32) return seed;
  throw new UserError(`"${text}" is not a seed.`, `Give a whole number from 0 to ${2 ** 32 - 1}.`);
}

/**
 * Parses one number for each field. The text has one number for all fields, or a list in declaration order.
 */
function numbersIn(text: string, layout: Layout, fields: readonly Leaf[]): Numeric[] {
  const words = text
    .replace(/\s*\|\s*/g, '|')
    .split(/[\s,(){}[\]]+/)
    .filter(Boolean);
  if (words.length !== 1 && words.length !== fields.length) {
    throw new UserError(
      `"${text}" is ${countOf(words.length, 'number')}, but ${typeNameOf(layout)} holds ${fields.length}.`,
      fields.length === 1
        ? 'Give one, with a point before any decimals.'
        : 'Give one for all fields, or one for each.',
    );
  }
  return fields.map(({ scalar }, field) => numberIn(words[field] ?? words[0] ?? '', scalar));
}

/** Parses an enum's name, or a number, which may have a C suffix. 64-bit integers become bigints, to stay exact. */
function numberIn(word: string, scalar: ScalarLayout): Numeric {
  const named = enumValue(scalar, word);
  if (named !== undefined) return scalar.size <= 4 ? Number(named) : named;
  const [, sign, rest = ''] = /^([-+]?)(.*)$/.exec(word.toLowerCase()) ?? [];
  const digits = /^(0x[\da-f]+|\d+)[ul]*$/.exec(rest)?.[1];
  const decimal = /^((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)[fh]?$/.exec(rest)?.[1];
  const size = (digits ?? decimal) ? Number(digits ?? decimal) : WORDS.get(rest);
  if (size === undefined)
    throw new UserError(`"${word}" is not a number.`, 'Give one such as 3, -0.5, 1e-3 or 0xff.');
  if (!isFloating(scalar) && !Number.isInteger(size)) {
    throw new UserError(`${word} does not fit in ${typeNameOf(scalar)}.`, 'Give a whole number.');
  }
  const magnitude = isFloating(scalar) || scalar.size <= 4 ? size : BigInt(digits ?? size);
  return sign === '-' ? -magnitude : magnitude;
}

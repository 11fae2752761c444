import { UserError } from '../../../core/user-error';

export const FILLS = ['constant', 'range', 'random', 'npy'] as const;
export type Fill = (typeof FILLS)[number];

/** The fields of each way to fill a buffer, with their defaults. */
export const FILL_FIELDS = {
  constant: { value: '0' },
  range: { start: '0', step: '1' },
  random: { min: '0', max: '1', seed: '1' },
  npy: { file: '' },
} as const satisfies Record<Fill, Record<string, string>>;

export const ARGUMENT_FIELDS = ['count', 'value', 'start', 'step', 'min', 'max', 'seed', 'file'] as const;
export type ArgumentField = (typeof ARGUMENT_FIELDS)[number];
export type ArgumentSetup = { readonly fill?: Fill } & { readonly [Field in ArgumentField]?: string };

export const LAUNCH_FIELDS = ['device', 'global', 'local', 'options'] as const;

/** How to run one kernel, as the user typed it. Whatever is empty has its default. */
export type Setup = { readonly [Field in (typeof LAUNCH_FIELDS)[number]]?: string } & {
  readonly arguments?: Readonly<Record<string, ArgumentSetup>>;
};

export const DEFAULT_GLOBAL = '256';
const MAX_DIMENSIONS = 3;

export interface WorkSizes {
  readonly global: readonly number[];
  /** Empty to let the driver choose. */
  readonly local: readonly number[];
}

export function argumentOf({ arguments: all = {} }: Setup, name: string): ArgumentSetup {
  return (Object.hasOwn(all, name) ? all[name] : undefined) ?? {};
}

export function textOr(text: string | undefined, fallback: string): string {
  return text?.trim() ? text.trim() : fallback;
}

export function workSizesOf(setup: Setup): WorkSizes {
  const global = sizesOf('global', textOr(setup.global, DEFAULT_GLOBAL));
  const local = sizesOf('local', setup.local ?? '');
  if (global.length === 0 || (local.length > 0 && local.length !== global.length)) {
    throw new UserError(
      `The global size has ${global.length} dimensions and the local size ${local.length}.`,
      'Give both the same number, or leave the local size empty.',
    );
  }
  return { global, local };
}

/** `1024`, `1e6`, or a product such as `64 * 64`. */
export function countIn(text: string): number {
  const count = productOf(text.split(/[x×*]/i).map(positive));
  if (Number.isSafeInteger(count)) return count;
  throw new UserError(`"${text}" is not a count.`, 'Give a whole number above 0, such as 1024 or 64 * 64.');
}

export function productOf(sizes: readonly number[]): number {
  return sizes.reduce((product, size) => product * size, 1);
}

function sizesOf(which: string, text: string): number[] {
  const sizes = text
    .split(/[\sx×*,()[\]]+/i)
    .filter(Boolean)
    .map(positive);
  // "1,000,000" must not pass for three dimensions.
  if (sizes.length <= MAX_DIMENSIONS && Number.isSafeInteger(productOf(sizes)) && !/,0/.test(text))
    return sizes;
  throw new UserError(
    `"${text}" is not a ${which} size.`,
    'Give one to three whole numbers above 0, such as 1024 or 64 x 64.',
  );
}

function positive(text: string): number {
  const number = Number(text);
  return Number.isInteger(number) && number > 0 ? number : NaN;
}

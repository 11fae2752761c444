import { memoized } from '../../core/collections';
import { formatBytes } from '../../core/wording';
import { formatElement } from '../../layout/format';
import { viewOf } from '../../layout/scalars';
import { namedTitleOf } from './describe';
import type { Argument } from './metadata';
import type { OpenClObject } from './object';
import type { ObjectRegistry } from './registry';
import { KernelSource, type Parameter } from './signature';

const MAX_SOURCES = 32;
/** Parsed sources are cached, since every rank builds the same text. */
const sources = new Map<string, KernelSource>();

const sourceOf = memoized(({ source, build }: OpenClObject): KernelSource => {
  const key = `${build?.options ?? ''}\n${source ?? ''}`;
  const read = sources.get(key) ?? new KernelSource(source ?? '', build?.options);
  if (sources.size >= MAX_SOURCES) sources.clear();
  sources.set(key, read);
  return read;
});

/** A kernel's parameters, from the program's source or else from the driver. Empty if neither has them. */
export const parametersOf = memoized(({ parent, properties }: OpenClObject): readonly Parameter[] => {
  if (!parent) return [];
  const source = sourceOf(parent);
  const read = source.parametersOf(properties.name ?? '');
  if (read && read.length === properties.arguments) return read;
  return properties.parameters?.map(({ name, type }) => source.parameter(name, type)) ?? [];
});

/** `argument 1 (masses)`. */
export function nameArgument(kernel: OpenClObject | undefined, index: number): string {
  const name = kernel && parametersOf(kernel)[index]?.name;
  return `argument ${index}${name ? ` (${name})` : ''}`;
}

export interface ShownArgument {
  readonly name: string;
  /** Empty if it is not known. */
  readonly type: string;
  readonly value: string;
  readonly object: OpenClObject | undefined;
}

/** A kernel's parameters, with the values of one launch if there was any. */
export function showArguments(
  registry: ObjectRegistry,
  kernel: OpenClObject,
  values: readonly Argument[] | undefined,
): ShownArgument[] {
  const parameters = parametersOf(kernel);
  return Array.from({ length: values?.length ?? parameters.length }, (_, index) => {
    const [parameter, argument] = [parameters[index], values?.[index]];
    const object = argument?.id === undefined ? undefined : registry.get(argument.id);
    const value = object ? namedTitleOf(object) : argument ? valueOf(argument, parameter) : '';
    return { name: parameter?.name ?? `argument ${index}`, type: parameter?.type ?? '', value, object };
  });
}

function valueOf({ size, id, bytes }: Argument, parameter: Parameter | undefined): string {
  if (size === undefined) return 'not set';
  if (id !== undefined) return 'an object that is not listed';
  if (bytes === undefined)
    return parameter && !parameter.isLocal && size === 8 ? 'null' : `${formatBytes(size)} local`;
  const pairs = bytes.match(/../g) ?? [];
  const layout = parameter && !parameter.isPointer ? parameter.layout() : null;
  if (layout?.extent === size)
    return formatElement(layout, viewOf(Uint8Array.from(pairs, (pair) => parseInt(pair, 16))));
  if (parameter?.isPointer && /^0+$/.test(bytes)) return 'null';
  return size <= 8 ? `0x${pairs.reverse().join('')}` : `${size} bytes`;
}

import { countOf, formatBytes, formatCount } from '../../core/wording';
import type { OpenClObject } from './object';
import * as words from '../../core/opencl-constants';

export type InfoValue = string | number | boolean | readonly string[];
export type Info = Readonly<Record<string, InfoValue>>;

/** The kind as a user would say it. */
export function nounOf({ kind, parent }: OpenClObject): string {
  if (kind === 'svm') return 'SVM allocation';
  return parent?.kind === kind ? `sub-${kind}` : kind;
}

/** An object's properties, with OpenCL's numbers in words. This is `info` in `rankscope objects --json`. */
export function infoOf(object: OpenClObject): Info {
  const { kind, properties, build } = object;
  const { type, flags, channelOrder, channelType, normalized, addressing, filter } = properties;
  const inWords = <T>(value: number | undefined, convert: (value: number) => T): T | undefined =>
    value === undefined ? undefined : convert(value);
  const info = {
    ...properties,
    parameters: undefined,
    type: inWords(type, kind === 'image' ? words.imageType : words.deviceType),
    flags: inWords(flags, kind === 'queue' ? words.queueProperties : words.memoryFlags),
    devices:
      properties.devices && object.devices.map((device) => device.properties.name ?? device.handleText),
    channelOrder: inWords(channelOrder, words.channelOrder),
    channelType: inWords(channelType, words.channelType),
    normalized: inWords(normalized, Boolean),
    addressing: inWords(addressing, words.addressingMode),
    filter: inWords(filter, words.filterMode),
    buildStatus: kind === 'program' ? (build ? words.buildStatus(build.status) : 'NONE') : undefined,
    buildOptions: build?.options,
    call: object.site?.call,
    refCountSampled: object.refCountSampled || undefined,
  };
  return Object.fromEntries(
    Object.entries(info).filter(
      (entry): entry is [string, NonNullable<(typeof entry)[1]>] => entry[1] !== undefined,
    ),
  );
}

/** The object in a few words: `kernel advance`, `buffer 2.0 KiB`. */
export function titleOf(object: OpenClObject): string {
  return `${nounOf(object)} ${markOf(object)}`.trim();
}

/** Its own name, or else its size. */
export function markOf({ properties }: OpenClObject): string {
  const { name, size, width, height, depth } = properties;
  const extent = [width, height, depth].filter(Boolean).join(' × ');
  return name ?? (extent || (size === undefined ? '' : formatBytes(size)));
}

/** `cells (buffer 2.0 KiB)` where its variable is known, else its title. */
export function namedTitleOf(object: OpenClObject): string {
  return object.variable ? `${object.variable.name} (${titleOf(object)})` : titleOf(object);
}

const BUILD_PHRASES: Readonly<Record<string, string>> = {
  SUCCESS: 'built',
  NONE: 'not built',
  ERROR: 'build failed',
  IN_PROGRESS: 'building',
};

/** The properties shown after an object's title: `READ_ONLY | COPY_HOST_PTR`. */
export function traitsOf(object: OpenClObject): string {
  const info = infoOf(object);
  const { offset, computeUnits, arguments: argumentCount } = object.properties;
  const traits = [
    object.kind === 'device' && info.type,
    computeUnits !== undefined && countOf(computeUnits, 'compute unit'),
    object.devices.length > 1 && countOf(object.devices.length, 'device'),
    offset !== undefined && `at offset ${formatCount(offset)}`,
    info.channelOrder,
    info.channelType,
    info.flags,
    info.addressing,
    info.filter,
    BUILD_PHRASES[String(info.buildStatus)],
    info.buildOptions,
    argumentCount !== undefined && countOf(argumentCount, 'argument'),
    object.kind === 'event' && info.call,
  ];
  return traits.filter(Boolean).join(', ');
}

/** `2 refs`, `released`; empty for an object that is not counted. */
export function stateOf({ alive, refCount, refCountSampled }: OpenClObject): string {
  if (refCount === null) return '';
  if (!alive) return 'released';
  if (refCount === 0) return 'released but kept alive';
  return `${refCountSampled ? 'about ' : ''}${countOf(refCount, 'ref')}`;
}

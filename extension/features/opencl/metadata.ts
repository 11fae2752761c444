import * as v from 'valibot';

// What the OpenCL layer records; docs/internals/opencl-recording.md describes each field. Numbers are OpenCL's own.

export const OBJECT_KINDS = [
  'platform',
  'device',
  'context',
  'queue',
  'buffer',
  'image',
  'pipe',
  'sampler',
  'program',
  'kernel',
  'event',
  'svm',
] as const;
export type ObjectKind = (typeof OBJECT_KINDS)[number];

const natural = v.pipe(v.number(), v.integer(), v.minValue(0));
const number = v.optional(natural);
const text = v.optional(v.string());
/** A `size_t` argument. A faulty call may pass a negative number, which wraps around. */
const size = v.pipe(
  v.number(),
  v.transform((value) => (value < 0 ? value + 2 ** 64 : value)),
);
const sizes = v.optional(v.pipe(v.array(size), v.maxLength(3)));
const hex = v.pipe(v.string(), v.regex(/^0x[0-9a-f]{1,16}$/));
const kind = v.picklist(OBJECT_KINDS);

/** A field is absent if the kind has none, or if the driver did not report it. */
const properties = v.object({
  name: text,
  vendor: text,
  version: text,
  type: number,
  computeUnits: number,
  devices: v.optional(v.array(natural)),
  flags: number,
  size: number,
  offset: number,
  width: number,
  height: number,
  depth: number,
  arraySize: number,
  channelOrder: number,
  channelType: number,
  packetSize: number,
  maxPackets: number,
  normalized: number,
  addressing: number,
  filter: number,
  arguments: number,
  parameters: v.optional(v.array(v.object({ name: v.string(), type: v.string() }))),
});
export type Properties = v.InferOutput<typeof properties>;

/** A kernel argument. Without `size` it was never set; with only `size` it is local memory or null. */
const argument = v.object({
  size: number,
  id: number,
  bytes: v.optional(v.pipe(v.string(), v.regex(/^([0-9a-f]{2}){0,128}$/))),
});
export type Argument = v.InferOutput<typeof argument>;
const launch = { offset: sizes, global: sizes, local: sizes, arguments: v.optional(v.array(argument)) };

export const openClRecord = v.variant('fact', [
  v.object({
    fact: v.literal('opencl.created'),
    id: natural,
    kind,
    handle: hex,
    parent: number,
    site: number,
    time: natural,
    properties: v.optional(properties),
  }),
  v.object({ fact: v.literal('opencl.destroyed'), id: natural, site: number, time: natural }),
  v.object({
    fact: v.literal('opencl.references'),
    id: natural,
    count: natural,
    site: number,
    sampled: v.optional(v.boolean()),
  }),
  v.object({
    fact: v.literal('opencl.build'),
    id: natural,
    status: v.pipe(v.number(), v.integer()),
    options: text,
    log: text,
    files: v.optional(v.array(v.object({ path: v.string(), firstLine: natural, lines: natural }))),
    site: number,
  }),
  v.object({ fact: v.literal('opencl.source'), id: natural, text: v.string() }),
  v.object({ fact: v.literal('opencl.host'), id: natural, site: natural, address: hex }),
  v.object({ fact: v.literal('opencl.stale'), id: natural, kind, release: v.boolean(), site: number }),
  v.object({
    fact: v.literal('opencl.error'),
    site: number,
    code: v.number(),
    id: number,
    name: text,
    index: number,
    size: v.optional(size),
    flags: v.optional(size),
    host: v.optional(v.boolean()),
    ranges: v.optional(v.array(v.object({ id: natural, offset: size, size }))),
    largestGroup: number,
    requiredGroup: sizes,
    ...launch,
  }),
  v.object({ fact: v.literal('opencl.recovered'), site: natural, code: v.number(), time: natural }),
  v.object({
    fact: v.literal('opencl.command'),
    number: natural,
    id: natural,
    queue: natural,
    site: number,
    time: natural,
    size: number,
    launch: number,
    ...launch,
  }),
  v.object({
    fact: v.literal('opencl.reports'),
    id: natural,
    site: number,
    launch: natural,
    log: v.string(),
    buffers: v.array(v.object({ argument: natural, id: natural, address: hex, size: natural })),
  }),
  v.object({ fact: v.literal('opencl.unchecked'), id: natural, site: number }),
  v.object({ fact: v.literal('opencl.timed'), command: natural, nanoseconds: natural, delay: number }),
  v.object({
    fact: v.literal('opencl.snapshot'),
    id: natural,
    command: natural,
    before: v.boolean(),
    file: v.optional(v.pipe(natural, v.safeInteger())),
    size: number,
    skipped: v.optional(v.picklist(['mapped', 'overtaken', 'backlog', 'budget', 'failed'])),
  }),
  v.object({
    fact: v.literal('opencl.unlisted'),
    kind,
    site: number,
    created: natural,
    alive: natural,
    sampled: v.optional(v.boolean()),
  }),
]);
export type OpenClRecord = v.InferOutput<typeof openClRecord>;
export type RecordNamed<Name extends string> = Extract<OpenClRecord, { fact: `opencl.${Name}` }>;

import * as v from 'valibot';

// What the OpenCL layer records; docs/opencl.md describes each field. Numbers are OpenCL's own.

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
] as const;
export type ObjectKind = (typeof OBJECT_KINDS)[number];

const natural = v.pipe(v.number(), v.integer(), v.minValue(0));
const number = v.optional(natural);
const text = v.optional(v.string());
const kind = v.picklist(OBJECT_KINDS);

/** A field is absent where the kind has none or the driver would not tell. */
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
});
export type Properties = v.InferOutput<typeof properties>;

export const openClFact = v.variant('fact', [
  v.object({
    fact: v.literal('opencl.created'),
    id: natural,
    kind,
    handle: v.pipe(v.string(), v.regex(/^0x[0-9a-f]{1,16}$/)),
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
    site: number,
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
export type OpenClFact = v.InferOutput<typeof openClFact>;
export type FactNamed<Name extends string> = Extract<OpenClFact, { fact: `opencl.${Name}` }>;

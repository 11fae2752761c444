import * as v from 'valibot';
import { ARCHITECTURES } from '../../core/architecture';
import { PATH_CUTS } from '../../core/call-site';
import { COMBINERS } from '../../core/datatype';
import { integer, natural as count } from '../debug-info/schemas';

const triples = v.pipe(
  v.array(integer),
  v.check((numbers) => numbers.length % 3 === 0),
);
export const codeAddress = v.object({ module: v.string(), buildId: v.string(), offset: v.number() });
const pythonFrame = v.object({ file: v.string(), line: count, function: v.string() });
export const rawFrame = v.union([codeAddress, pythonFrame]);
const record = <const Kind extends string, Entries extends v.ObjectEntries>(
  kind: Kind,
  entries: Entries,
): v.ObjectSchema<{ fact: v.LiteralSchema<Kind, undefined> } & Entries, undefined> =>
  v.object({ fact: v.literal(kind), ...entries });

export type DtypeRecord =
  | { code: string }
  | { base: DtypeRecord; shape: number[] }
  | { size: number; fields: { name: string; offset: number; dtype: DtypeRecord }[] };
const lengths = v.pipe(v.array(count), v.maxLength(32));
const dtype: v.GenericSchema<DtypeRecord> = v.lazy(() =>
  v.union([
    v.object({ code: v.string() }),
    v.object({ base: dtype, shape: lengths }),
    v.object({ size: count, fields: v.array(v.object({ name: v.string(), offset: count, dtype })) }),
  ]),
);

/** The metadata records that the reader itself interprets. docs/internals/recording-format.md explains each. */
const CORE_RECORD = v.variant('fact', [
  record('process', {
    host: v.string(),
    architecture: v.optional(v.picklist(ARCHITECTURES)),
    executable: v.string(),
    forked: v.optional(v.boolean()),
  }),
  record('failure', { message: v.string() }),
  record('unlisted', { what: v.string() }),
  record('site', {
    id: count,
    call: v.string(),
    frames: v.array(codeAddress),
    path: v.optional(count),
    cut: v.optional(v.picklist(PATH_CUTS)),
  }),
  record('module', { id: count, module: v.string(), buildId: v.string() }),
  record('frame', { id: count, caller: count, module: count, offset: v.number() }),
  record('frame.python', { id: count, caller: count, ...pythonFrame.entries }),
  record('mpi.starting', {
    family: v.picklist(['openmpi', 'mpich', 'standard']),
    version: v.string(),
    launcher: v.optional(
      v.object({
        family: v.picklist(['openmpi', 'pmi', 'slurm']),
        size: count,
        rank: count,
        job: v.string(),
      }),
    ),
    launch: v.optional(
      v.object({
        id: v.string(),
        server: count,
        command: v.array(v.string()),
        cwd: v.string(),
        test: v.optional(v.string()),
      }),
    ),
  }),
  record('mpi.joined', { rank: count, size: count, milliseconds: v.optional(count) }),
  record('mpi.threads', { anyMayCall: v.boolean(), library: v.array(count) }),
  record('datatype', {
    id: count,
    name: v.string(),
    size: count,
    lowerBound: integer,
    extent: integer,
    combiner: v.optional(v.picklist(COMBINERS)),
    repeat: v.optional(count, 1),
    stride: v.optional(integer, 0),
    blocks: triples,
    sharedBlocks: v.optional(v.pipe(v.string(), v.hexadecimal())),
  }),
  record('array', {
    id: count,
    datatype: count,
    dtype,
    shape: lengths,
    order: v.picklist(['C', 'F']),
    whole: v.boolean(),
  }),
  record('operator', {
    id: count,
    name: v.optional(v.string(), ''),
    entry: v.optional(codeAddress),
    commutes: v.optional(v.boolean(), true),
    site: v.optional(count, 0),
  }),
  record('communicator', {
    id: count,
    identity: v.string(),
    name: v.string(),
    site: count,
    members: triples,
    remoteMembers: v.optional(triples),
    grid: v.optional(triples),
  }),
  record('communicator.named', { id: count, name: v.string() }),
  record('communicator.freed', { id: count }),
]);

export type CoreRecord = v.InferOutput<typeof CORE_RECORD>;
export type MetadataOf<Kind extends CoreRecord['fact']> = Extract<CoreRecord, { fact: Kind }>;

export const CORE_SCHEMAS = new Map<string, v.GenericSchema<unknown, CoreRecord>>(
  CORE_RECORD.options.map((schema) => [schema.entries.fact.literal, schema]),
);

export function* inTriples(numbers: readonly number[]): Generator<[number, number, number]> {
  for (let start = 0; start < numbers.length; start += 3) {
    yield numbers.slice(start, start + 3) as [number, number, number];
  }
}

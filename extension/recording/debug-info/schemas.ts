import * as v from 'valibot';
import { ARCHITECTURES } from '../../core/architecture';

// Schemas of the addon's replies about a module, which recordings also store. Unknown values are empty or 0.

// Not pipes, which take several times as long, and a job's records hold very many numbers.
export const integer = v.custom<number>(Number.isSafeInteger, 'not a whole number');
export const natural = v.custom<number>(
  (value) => Number.isSafeInteger(value) && Number(value) >= 0,
  'not a whole number from 0',
);
const location = v.object({ file: v.string(), line: natural });

/** A call's source location, followed by that of each call that it was inlined through. */
export const PLACES = v.array(v.object({ ...location.entries, function: v.string() }));
export type Place = v.InferOutput<typeof PLACES>[number];

/**
 * A route is a chain of pointers to a buffer. It starts at a register, by DWARF number, or at one of these.
 */
export const FROM_FRAME = -1;
export const FROM_MODULE = -2;

/** Start at `from` and add the first step; for each further step, load a word and add the step. */
export const ROUTE = v.object({ from: integer, steps: v.pipe(v.array(v.number()), v.minLength(1)) });
export type Route = v.InferOutput<typeof ROUTE>;

export const VARIABLES = v.array(
  v.object({
    name: v.string(),
    type: v.string(),
    size: v.number(),
    declaredAt: location,
    overlaid: v.boolean(),
    isParameter: v.optional(v.boolean()),
    /** With `isValue`, the route gives the piece's value and not its address. */
    pieces: v.array(
      v.object({ ...ROUTE.entries, isValue: v.boolean(), offset: v.number(), size: v.nullable(v.number()) }),
    ),
  }),
);
export const VARIABLE = VARIABLES.item;
export type Variable = v.InferOutput<typeof VARIABLES>[number];

/** What a name means at a call: one variable or none. With `isThis` it is `this`, and the name may be a member's. */
export const NAMED_VARIABLES = v.array(
  v.object({
    isThis: v.boolean(),
    type: v.string(),
    declaredAt: location,
    isShared: v.boolean(),
    isPassed: v.boolean(),
  }),
);
export type NamedVariable = v.InferOutput<typeof NAMED_VARIABLES>[number];

/** `variables` is null in a function that has many. */
export const FRAME = v.object({
  places: PLACES,
  unit: v.string(),
  callee: v.string(),
  variables: v.nullable(VARIABLES),
});

/** Registers that point into a frame, each with its distance from the canonical frame address. */
export type Bases = readonly (readonly [number, number])[];

export const TYPE = v.object({
  kind: v.picklist([
    'base',
    'enum',
    'struct',
    'union',
    'array',
    'descriptor',
    'pointer',
    'reference',
    'alias',
    'string',
    'other',
  ]),
  name: v.string(),
  size: v.optional(natural),
  /** A `DW_ATE_` constant. */
  encoding: v.optional(natural),
  /** Of a base type, unless it is x86-64. */
  architecture: v.optional(v.picklist(ARCHITECTURES)),
  target: v.optional(v.string()),
  /** The one that varies slowest first; null where the length is known only at run time. */
  dimensions: v.optional(v.array(v.nullable(v.number()))),
  enumerators: v.optional(
    v.array(v.object({ name: v.string(), value: v.pipe(v.string(), v.regex(/^-?\d{1,20}$/)) })),
  ),
  members: v.optional(
    v.array(
      v.object({ name: v.string(), type: v.string(), bitOffset: natural, bitWidth: v.nullable(natural) }),
    ),
  ),
});
export type TypeEntry = v.InferOutput<typeof TYPE>;
export const TYPES_BY_ID = v.record(v.string(), TYPE);

export const NAMED_TYPES = v.array(
  v.object({ id: v.string(), name: v.string(), size: natural, declaredAt: location }),
);
export type NamedType = v.InferOutput<typeof NAMED_TYPES>[number];

import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import type { Capture } from '../../core/capture';
import { memoized, groupBy } from '../../core/collections';
import type { Datatype } from '../../core/datatype';
import type { Layout } from '../../core/layout';
import type { BufferOrigin, ProgramTypes } from '../../core/program-types';
import { baseName } from '../../core/wording';
import { memoryLayout } from '../datatype-layout';
import { withEnumOf, withNames } from './field-names';
import { areAlike, clashOf, fitsExactly, isRaw, sampleLeaves, soleScalar } from './fit';
import { cellOf, objectsAround, objectsAt, spanAt } from './objects';
import { unboundedArrayOf, isTyped, memoryOf, type TypedVariable } from './variable-memory';

export interface BufferDescription {
  /** `memoryLayout` of the datatype with the program's names; null if there are none to add. */
  readonly layout: Layout | null;
  /** The program's own type for one element, with its holes. */
  readonly declared: Layout | null;
  /** Where the buffer starts in `declared`. */
  readonly declaredOffset: number;
  /** True if the buffer is bytes, or scalars of one type, that fill a whole number of `declared`. */
  readonly regroup: boolean;
  readonly variable: string | null;
  /** How the names were found, or how to get them. May be empty. */
  readonly note: string;
}

const NOTHING: BufferDescription = {
  layout: null,
  declared: null,
  declaredOffset: 0,
  regroup: false,
  variable: null,
  note: '',
};

/** Describes a capture with the program's own names and types, as far as debug information allows. */
export async function describeBuffer(types: ProgramTypes, capture: Capture): Promise<BufferDescription> {
  const { site, datatype } = capture;
  if (capture.declared) return { ...NOTHING, declared: capture.declared, regroup: true, variable: site.call };
  if (capture.dtype) return describeByDtype(capture, capture.dtype);
  const source = variableOf(capture, await types.originsOf(capture.process));
  if (source) return describeByVariable(capture, source.variable, source.isSame);
  const record = recordIn(memoryLayout(datatype));
  if (!record) return NOTHING;
  if (!site.location)
    return { ...NOTHING, note: 'Build the program with -g to see the names of these fields.' };
  const fitting = await structThatFits(types, site, datatype);
  const [declared, file] = [fitting?.struct, baseName((fitting ?? site.location).file)];
  if (!declared) {
    return {
      ...NOTHING,
      note: `The fields have no names: the buffer's variable was not found, and no single struct in ${file} fits the datatype.`,
    };
  }
  return {
    ...NOTHING,
    declared,
    layout: namedBy(declared)(datatype),
    note: `Field names are those of ${declared.name}, the one struct in ${file} that fits the datatype.`,
  };
}

/** `describeBuffer`'s `variable` alone. */
export async function variableNameOf(types: ProgramTypes, capture: Capture): Promise<string | null> {
  const source = variableOf(capture, await types.originsOf(capture.process));
  return source?.isSame ? source.variable.name : null;
}

/** The one struct with the datatype's extent and fields, in the innermost compilation unit that has any. */
export async function structThatFits(
  types: ProgramTypes,
  site: CallSite,
  datatype: Datatype,
): Promise<{ struct: Layout; file: string } | null> {
  const record = recordIn(memoryLayout(datatype));
  if (!record) return null;
  for (const { file, structs } of await types.structsNear(site, record.extent)) {
    const fitting = structs.filter((type) => fitsExactly(type, record, 0));
    const filled = fitting.filter((type) => type.size === record.size);
    const [struct, other] = filled.length > 0 ? filled : fitting;
    if (struct) return other ? null : { struct, file };
  }
  return null;
}

const namedBy = memoized((declared: Layout) =>
  memoized((datatype: Datatype) => withNames(memoryLayout(datatype), unboundedArrayOf(declared), 0)),
);

function recordIn(layout: Layout): Layout | null {
  const cell = cellOf(layout);
  return cell.kind === 'struct' && cell.role === 'struct' ? cell : null;
}

const bySite = memoized((origins: readonly BufferOrigin[]) => groupBy(origins, ({ site }) => site.key));

/**
 * The variable that holds a buffer. Only the first calls of a site are traced, so a later call reuses their
 * result where it must still be valid.
 */
function variableOf(
  capture: Capture,
  origins: readonly BufferOrigin[],
): { variable: TypedVariable; isSame: boolean } | null {
  const ofSite = (bySite(origins).get(capture.site.key) ?? []).filter(
    ({ site, direction }) => isSameCode(site, capture.site) && direction === capture.direction,
  );
  const hasAddress = (origin: BufferOrigin): boolean => origin.address === capture.address;
  for (const origin of [...ofSite.filter(hasAddress), ...ofSite.filter((each) => !hasAddress(each))]) {
    const hasDatatype = origin.datatype === capture.datatype;
    const isSameCall = hasAddress(origin) && hasDatatype && (origin.count ?? Infinity) >= capture.count;
    const isSameRecord = hasDatatype && recordIn(memoryLayout(origin.datatype)) !== null;
    for (const variable of likelyVariables(origin)) {
      // A wrapper may choose between its arguments, so a caller's variable must have been found each time.
      const isAlways = (): boolean =>
        variable.depth === 0 ||
        ofSite.every(({ variables }) => variables.some(({ name }) => name === variable.name));
      const isSame = isSameCall || (variable.mention === 'named' && isAlways());
      if (isSame || isSameRecord) return { variable, isSame };
    }
  }
  return null;
}

/** The variables that an origin's buffer may be, the most telling first. */
export const likelyVariables = memoized((origin: BufferOrigin): readonly TypedVariable[] => {
  const candidates = origin.variables.filter(isTyped).filter((variable) => isPlausible(variable, origin));
  // A wrapper's `double *x` or `char *bytes` says less than what its caller passed.
  const isPlain = ({ isParameter, type }: TypedVariable): boolean =>
    isParameter && cellOf(type).kind === 'scalar';
  const telling = candidates.filter(({ type }) => !isRaw(type));
  const passed = (among: readonly TypedVariable[]): TypedVariable[] =>
    among.filter((variable) => !isPlain(variable) && (variable.mention === 'named' || variable === among[0]));
  return [...new Set([...passed(telling), ...telling, ...passed(candidates), ...candidates])];
});

/** Inlined copies of a call share a key, but not their variables. */
function isSameCode(a: CallSite, b: CallSite): boolean {
  return a.key === b.key && a.frames[0]?.offset === b.frames[0]?.offset;
}

/** A variable that the call does not name may be a stale pointer, so it must at least match the datatype. */
function isPlausible(variable: TypedVariable, { datatype, site }: BufferOrigin): boolean {
  if (variable.mention === 'named' && (!variable.overlaid || variable.storage !== 'stack')) return true;
  const isOwn = variable.storage === 'static' || (variable.storage === 'stack' && !variable.overlaid);
  const layout = memoryLayout(datatype);
  if (isRaw(layout))
    return (
      isOwn ||
      variable.mention === 'reinterpreted' ||
      // No call that synchronises a window names its memory.
      ((variable.mention === 'unknown' || callOf(site).keepsWindow) && variable.offset === 0)
    );
  return fitsExactly(memoryOf(variable), layout, variable.offset);
}

const namesFrom = memoized((variable: TypedVariable) =>
  memoized((datatype: Datatype) => {
    const [layout, memory] = [memoryLayout(datatype), memoryOf(variable)];
    if (sampleLeaves(layout, variable.offset).some((leaf) => clashOf(memory, leaf))) return null;
    const named = isRaw(layout) ? layout : withNames(layout, memory, variable.offset);
    return recordIn(named) && named !== layout ? named : null;
  }),
);

const pointerTo = memoized((type: Layout): TypedVariable => ({
  name: '',
  declaredAt: null,
  storage: 'pointer',
  type,
  offset: 0,
  depth: 0,
  mention: 'named',
  overlaid: false,
  isParameter: false,
}));

function describeByDtype(capture: Capture, dtype: Layout): BufferDescription {
  const description = describeByVariable(capture, pointerTo(dtype), false);
  const source = capture.array
    ? "the array's dtype"
    : 'the dtype of the other arrays that went with this datatype';
  return { ...description, note: description.note && `Field names are those of ${source}.` };
}

function describeByVariable(capture: Capture, variable: TypedVariable, isSame: boolean): BufferDescription {
  const [layout, memory] = [memoryLayout(capture.datatype), memoryOf(variable)];
  const named = namesFrom(variable)(capture.datatype);
  const whole = wholeElements(capture, memory, variable.offset);
  const around = objectsAround(memory, spanAt(layout, variable.offset)).filter(
    (part) => part.layout !== memory || variable.storage !== 'pointer',
  );
  const element = around.findLast((part) => part.layout.kind === 'struct') ?? around.at(-1);
  const fallback = cellOf(variable.type);
  return {
    layout: named ?? asEnums(capture, memory, variable.offset),
    declared: whole ?? element?.layout ?? fallback,
    declaredOffset: whole ? 0 : element ? variable.offset - element.start : variable.offset % fallback.extent,
    regroup: whole !== null,
    variable: isSame ? variable.name : null,
    note:
      named || whole
        ? `Field names are those of the variable ${variable.name}${isSame ? '' : ', which an earlier call passed'}.`
        : '',
  };
}

/** The datatype's layout with named values, if all of the buffer lies in one enum or in an array of them. */
function asEnums({ datatype, count }: Capture, memory: Layout, offset: number): Layout | null {
  const layout = memoryLayout(datatype);
  const holder = objectsAround(memory, spanAt(layout, offset, Math.max(1, count))).at(-1);
  const named = holder && datatype.name !== 'MPI_PACKED' ? withEnumOf(layout, cellOf(holder.layout)) : layout;
  return named === layout ? null : named;
}

/** The outermost type whose elements a buffer of bytes, or of scalars of one type, fills exactly. */
function wholeElements({ datatype, size, blocks }: Capture, memory: Layout, offset: number): Layout | null {
  const layout = memoryLayout(datatype);
  const scalar = soleScalar(layout);
  const isPacked = datatype.name === 'MPI_PACKED';
  if (!scalar || isPacked || layout.size !== layout.extent || size === 0) return null;
  if (
    datatype.kind === 'named'
      ? layout.kind !== 'scalar'
      : !isRaw(layout) || datatype.combiner !== 'contiguous'
  )
    return null;
  const parts = objectsAt(memory, offset);
  const found = parts.find(({ layout: type, start }, index) => {
    if (start !== offset || type.kind === 'array' || isRaw(type)) return false;
    const parent = parts[index - 1];
    const repeats =
      parent?.layout.kind === 'array' &&
      objectsAround(memory, { low: offset, high: offset + size }).some(
        (part) => cellOf(part.layout) === type,
      );
    const sizes = [
      size,
      ...blocks.flatMap((block) => [block.count * block.datatype.size, block.displacement]),
    ];
    if (!sizes.every((bytes) => bytes % type.extent === 0) || (size > type.extent && !repeats)) return false;
    if (isRaw(scalar)) return true;
    const own = soleScalar(type);
    return type.kind === 'struct' && type.size === type.extent && own !== null && areAlike(own, scalar);
  });
  return found?.layout ?? null;
}

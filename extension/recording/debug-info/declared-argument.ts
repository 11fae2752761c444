import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import type { Direction } from '../../core/capture';
import type { Datatype } from '../../core/datatype';
import { scalarOf } from '../../core/layout';
import type { BufferVariable, DeclaredArgument } from '../../core/program-types';
import { cellOf } from '../../layout/variables/objects';
import { ARROW, DATA, spellPath, SUBSCRIPT } from './call-arguments';
import { locationOf } from './library-code';
import type { ModuleInfo } from './module-info';

const DEFAULT_INTEGER = scalarOf('signed', 4, 'integer(kind=4)');
const VECTOR = /^vector<(?!bool)/;

/** A part of a variable. */
interface Part {
  readonly type: string;
  /** How many dimensions of a C array have been subscripted. */
  readonly subscripts: number;
  /** It lies outside the variable itself. */
  readonly isIndirect: boolean;
}

/** What an argument of the site's call passes, by the declarations of what its source names. */
export async function declarationOf(
  module: ModuleInfo,
  returnAddress: number,
  call: string,
  position: number,
): Promise<DeclaredArgument | null> {
  const { list, isFortran, hasNarrowIntegers } = await module.argumentsAt(returnAddress, call);
  const { path = [], takesAddress = false, isCast = false, literal } = list[position] ?? {};
  if (literal !== undefined && hasNarrowIntegers) {
    const flags = { isCast: false, isShared: false, isPassed: false };
    return { name: String(literal), declaredAt: null, element: DEFAULT_INTEGER, bytes: null, ...flags };
  }
  const [root, ...steps] = path;
  // MPI's own constants, such as MPI_STATUS_IGNORE, are variables in Fortran.
  // eslint-disable-next-line no-restricted-syntax -- the name of a constant, not of a call
  const variable = root && !/^mpi_/i.test(root) ? await module.variableNamed(returnAddress, root) : undefined;
  if (!root || !variable) return null;

  const walk = new TypeWalk(module);
  let part = await walk.start(variable.type);
  for (const step of variable.isThis ? [ARROW, root, ...steps] : steps)
    part &&= await (isFortran ? walk.fortranStep(part, step) : walk.step(part, step));
  const isPointer = !!part && !isFortran && !takesAddress && walk.kindOf(part) === 'pointer';
  // An array or a pointer passes its elements.
  if (part && isFortran) part = await walk.elementOf(part);
  else if (part && !takesAddress && steps.at(-1) !== DATA) part = await walk.step(part, ARROW);
  if (!part) return null;

  const element = cellOf(module.types.layoutOf(part.type));
  const { extent } = module.types.layoutOf(variable.type);
  if (element.extent === 0) return null;
  const wasPointer = isPointer || (part.isIndirect && !walk.isInContainer);
  return {
    name: spellPath(path, isFortran),
    declaredAt: locationOf(variable.declaredAt),
    element,
    bytes: part.isIndirect || variable.isShared || extent === 0 ? null : extent,
    isCast: isCast && wasPointer,
    isShared: variable.isShared,
    isPassed: variable.isPassed,
  };
}

/** Follows subscripts and members through the types of a module. A step that does not apply gives null. */
class TypeWalk {
  /** The last pointer that was followed is a `std::vector`'s. */
  isInContainer = false;

  constructor(private readonly module: ModuleInfo) {}

  start(type: string): Promise<Part | null> {
    return this.partOf(type, false);
  }

  kindOf({ type }: Part): string {
    return this.module.types.underlying(type).kind;
  }

  async step(part: Part, step: string): Promise<Part | null> {
    if (step !== SUBSCRIPT && step !== ARROW && step !== DATA) return this.memberOf(part, step);
    const { kind, name, target, dimensions = [], members = [] } = this.module.types.underlying(part.type);
    if (kind === 'array' && part.subscripts + 1 < dimensions.length)
      return { ...part, subscripts: part.subscripts + 1 };
    if (kind === 'array') return this.partOf(target, part.isIndirect);
    if (kind === 'pointer' && step !== DATA) {
      this.isInContainer = false;
      return this.partOf(target, true);
    }
    if (kind !== 'struct' || step === ARROW) return null;
    if (VECTOR.test(name)) {
      this.isInContainer = true;
      return this.partOf(this.module.types.pointerAt(part.type, 0)?.pointer.target, true);
    }
    const elements = name.startsWith('array<') ? await this.partOf(members[0]?.type, part.isIndirect) : null;
    return elements && this.step(elements, SUBSCRIPT);
  }

  async fortranStep(part: Part, step: string): Promise<Part | null> {
    const element = await this.elementOf(part);
    return element && step !== SUBSCRIPT ? this.memberOf(element, step) : element;
  }

  /** Of a Fortran array, pointer or allocatable. Anything else is its own element. */
  async elementOf(part: Part): Promise<Part | null> {
    const { kind, target } = this.module.types.underlying(part.type);
    if (kind !== 'array' && kind !== 'descriptor' && kind !== 'pointer') return part;
    return this.partOf(target, part.isIndirect || kind !== 'array');
  }

  private async memberOf({ type, isIndirect }: Part, name: string): Promise<Part | null> {
    const { kind, members } = this.module.types.underlying(type);
    if (kind !== 'struct') return null;
    return this.partOf(members?.find((member) => member.name === name)?.type, isIndirect);
  }

  private async partOf(type: string | undefined, isIndirect: boolean): Promise<Part | null> {
    if (type === undefined || !(await this.module.load(type))) return null;
    const { kind, target } = this.module.types.underlying(type);
    if (kind !== 'reference') return { type, subscripts: 0, isIndirect };
    return target !== undefined && (await this.module.load(target))
      ? { type: target, subscripts: 0, isIndirect: true }
      : null;
  }
}

/**
 * The variable that a Fortran call names as its buffer, for when the optimiser has not recorded its place. The
 * statement must name the datatype too, since the call may have been given the line of another.
 */
export async function declaredBuffer(
  module: ModuleInfo,
  site: CallSite,
  direction: Direction,
  datatype: Datatype,
): Promise<BufferVariable[]> {
  const [frame] = site.frames;
  const position = callOf(site).buffers[direction];
  if (!frame || position === undefined || datatype.kind !== 'named' || datatype.pair) return [];
  const { list, isFortran } = await module.argumentsAt(frame.offset, site.call);
  const constant = list
    .slice(position + 1)
    .find(({ path }) => path[0]?.startsWith('mpi_') && path[0] !== 'mpi_in_place');
  // Where the datatype is a variable, the next constant may be that of the call's other buffer.
  const isNear = constant !== undefined && list.indexOf(constant) - position <= 3;
  if (!isFortran || !isNear || constant.path[0] !== datatype.name.toLowerCase()) return [];
  const declared = await declarationOf(module, frame.offset, site.call, position);
  if (!declared?.declaredAt || declared.isShared || declared.element.kind !== 'scalar') return [];
  const { name, declaredAt, element: type } = declared;
  const place = { storage: 'pointer', offset: 0, depth: 0 } as const;
  return [{ name, declaredAt, type, ...place, mention: 'named', overlaid: false, isParameter: false }];
}

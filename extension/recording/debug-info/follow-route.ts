import { arrayOf } from '../../core/layout';
import type { BufferVariable } from '../../core/program-types';
import { isFortran } from '../../layout/variables/declaration-text';
import { objectsAt } from '../../layout/variables/objects';
import type { ModuleInfo } from './module-info';
import type { BufferRoute } from './origin-record';
import { FROM_FRAME, FROM_MODULE, type Variable } from './schemas';
import { isReserved, type PointerMember } from './type-graph';

/** The first pointer of a `std::vector` in libstdc++ and libc++, and the two that are not its data. */
const VECTOR_START = /^(_M_start|__begin_)$/;
const VECTOR_END = /^(_M_finish|_M_end_of_storage|__end_|__end_cap_|__cap_)$/;

export interface Reached extends Pick<BufferVariable, 'name' | 'storage' | 'type' | 'offset' | 'overlaid'> {
  /** A call that passes this variable contains at least one of these identifiers. */
  readonly spellings: readonly string[];
  /** A Fortran dummy argument, whose type its callers need not share. */
  readonly isDummy: boolean;
  /** True if a pointer was assumed to start an array, so the route may have read past its real end. */
  readonly isGuess: boolean;
}

type Piece = Variable['pieces'][number];

interface Cursor {
  readonly name: string;
  readonly spelling: string;
  readonly type: string | undefined;
  /** The pointer that led here; null within the variable itself. */
  readonly through: PointerMember | null;
  readonly isGuess: boolean;
  readonly overlaid: boolean;
}

/** The memory that a recorded route leads to, if the route starts in this piece of the variable. */
export async function followRoute(
  module: ModuleInfo,
  variable: Variable,
  piece: Piece,
  route: BufferRoute,
): Promise<Reached | null> {
  const steps = stepsFromVariable(variable, piece, route);
  if (!steps || !(await module.load(variable.type))) return null;
  const { types } = module;
  const fortran = isFortran(variable.declaredAt.file);
  const { name, type, overlaid } = variable;
  let cursor: Cursor = { name, spelling: name, type, through: null, isGuess: false, overlaid };
  for (const step of steps.slice(0, -1)) {
    const next = throughPointer(module, cursor, step, fortran);
    if (!next || (next.type !== undefined && !(await module.load(next.type)))) return null;
    cursor = next;
  }

  const offset = steps.at(-1) ?? 0;
  const element = types.elementOf(cursor.type);
  const isDirect =
    !cursor.through &&
    types.layoutOf(type).extent > 0 &&
    !piece.isValue &&
    piece.steps.length === 1 &&
    (piece.from === FROM_FRAME || piece.from === FROM_MODULE);
  const isVector = VECTOR_START.test(String(cursor.through?.path.at(-1))) && element.extent > 0;
  const members =
    name === 'this' && cursor.spelling === name ? objectsAt(element, offset).map(({ path }) => path) : [];
  const reached = {
    name: cursor.name,
    offset,
    overlaid: cursor.overlaid,
    isGuess: cursor.isGuess,
    spellings: [cursor.spelling, ...members.flatMap((path) => /\w+/.exec(path) ?? [])],
    isDummy: fortran && !isDirect && !cursor.through && variable.isParameter !== false,
  };
  if (isDirect) {
    // A piece of a variable that the compiler split up says nothing about the memory next to it.
    if (piece.size !== null) return null;
    return { ...reached, storage: piece.from === FROM_FRAME ? 'stack' : 'static', type: element };
  }
  if (isVector && route.capacity) {
    return {
      ...reached,
      storage: 'vector',
      type: arrayOf(element, Math.floor(route.capacity / element.extent)),
    };
  }
  if (offset > 0 && offset >= element.extent && !route.inside) return null;
  if (!cursor.through && types.underlying(type).kind === 'descriptor') return null;
  return { ...reached, storage: 'pointer', type: element.extent > 0 ? element : null };
}

/** The route again, with the variable's own address as its start. */
function stepsFromVariable(variable: Variable, piece: Piece, route: BufferRoute): number[] | null {
  const last = piece.steps.length - 1;
  const [own, taken] = [piece.steps[last], route.steps[last]];
  if (piece.from !== route.from || own === undefined || taken === undefined) return null;
  if (piece.steps.slice(0, last).some((step, index) => step !== route.steps[index]) || taken < own)
    return null;
  const rest = route.steps.slice(last + 1);
  if (piece.isValue) return [piece.offset, taken - own, ...rest];
  // The size of what lies behind a pointer, such as a variable-length array, is not in the variable's type.
  const isBehindPointer = last > 0 || piece.from >= 0;
  return isBehindPointer || taken - own < (piece.size ?? variable.size)
    ? [piece.offset + taken - own, ...rest]
    : null;
}

function throughPointer(
  { types }: ModuleInfo,
  cursor: Cursor,
  offset: number,
  fortran: boolean,
): Cursor | null {
  const { extent } = types.layoutOf(cursor.type);
  const byPointer = cursor.through !== null && cursor.through.pointer.kind !== 'reference';
  const index = byPointer && cursor.name !== 'this' && extent > 0 ? Math.floor(offset / extent) : 0;
  const member = types.pointerAt(cursor.type ?? '', offset - index * extent);
  if (!member || member.path.some((part) => VECTOR_END.test(String(part)))) return null;

  const shown = member.path.filter((part) => typeof part === 'number' || !isReserved(part));
  const isIndexed = byPointer && (index > 0 || typeof shown[0] !== 'string');
  let name = cursor.name;
  for (const [position, part] of (isIndexed ? [index, ...shown] : shown).entries()) {
    const dot = fortran ? '%' : byPointer && position === 0 ? '->' : '.';
    if (typeof part === 'number') name += fortran ? '(…)' : `[${part}]`;
    // OpenMP passes the shared variables of a region in a struct without a name.
    else name = name === 'this' || name === '' ? part : name + dot + part;
  }
  return {
    name,
    spelling: shown.findLast((part) => typeof part === 'string') ?? cursor.spelling,
    type: member.pointer.target,
    through: member,
    isGuess: cursor.isGuess || index > 0,
    overlaid: cursor.overlaid || member.inUnion,
  };
}

import type { MpiIdentity } from '../../../core/job';
import { typeNameOf } from '../../../core/layout';
import type { DeclaredArgument } from '../../../core/program-types';
import { countOf, formatCount } from '../../../core/wording';
import { isFloating } from '../../../layout/scalars';
import { isRaw } from '../../../layout/variables/fit';
import type { Element, EnvelopeParameter, TypedParameter } from './parameters';

/** One call's use of an argument. */
export interface Use {
  readonly family: MpiIdentity['family'];
  readonly isFortran: boolean;
  /** How many elements the call takes. */
  readonly length: number;
  /** The bytes of the library's Fortran `integer`; 0 if they are not known. */
  readonly fortranInteger: number;
  /** Its values look like wider ones that are read in halves. */
  readonly looksWide: boolean;
}

const FORTRAN_KINDS: Partial<Record<Element, string>> = {
  MPI_Aint: 'MPI_ADDRESS_KIND',
  MPI_Count: 'MPI_COUNT_KIND',
  MPI_Offset: 'MPI_OFFSET_KIND',
};

const STATUS_BYTES = { openmpi: 24, mpich: 20, standard: 32 };

function widthOf(element: Element, { family, isFortran, fortranInteger }: Use): number {
  if (element === 'byte') return 1;
  if (element === 'status') return STATUS_BYTES[family];
  if (element !== 'int' && element !== 'handle') return 8;
  if (isFortran) return fortranInteger || 4;
  return element === 'handle' && family !== 'mpich' ? 8 : 4;
}

/** What follows "MPI_Gatherv (solver.c:9) ", if the argument certainly does not fit its parameter. */
export function explainArgument(
  parameter: TypedParameter,
  argument: DeclaredArgument,
  use: Use,
): string | null {
  const { element, name } = parameter;
  const width = widthOf(element, use);
  const kind = FORTRAN_KINDS[element];
  const declared = typeNameOf(argument.element);
  if (hasWrongType(parameter, argument, use, width)) {
    const wanted = !use.isFortran
      ? element
      : kind
        ? `integer(kind=${kind})`
        : 'the default kind of integer or logical';
    const remedy = argument.declaredAt
      ? `Declare it as ${wanted}${parameter.arrays === null ? '' : ', or pass a copy of that type'}.`
      : `Write ${argument.name}_${kind ?? ''}.`;
    return (
      `takes its ${name} as ${wanted} (${countOf(width, 'byte')}), but ${argument.name} is ` +
      `${parameter.arrays === null ? '' : 'made of '}${declared} (${countOf(argument.element.extent, 'byte')}). ${remedy}`
    );
  }
  const { bytes } = argument;
  if (bytes === null || bytes >= use.length * width || (use.length > 1 && !argument.isPassed)) return null;
  if (element === 'byte') {
    const isPointer = argument.element.kind === 'scalar' && argument.element.encoding === 'pointer';
    return (
      `takes ${countOf(use.length, 'byte')} as its ${name}, but ${argument.name} has only ${formatCount(bytes)}. ` +
      (isPointer ? 'Pass the pointer itself, and not its address.' : 'Pass a size that fits.')
    );
  }
  if (element === 'status' && use.isFortran) {
    const shape = parameter.arrays === null ? 'MPI_STATUS_SIZE' : `MPI_STATUS_SIZE, ${use.length}`;
    return (
      `needs ${countOf(use.length * width, 'byte')} for its ${name}, but ${argument.name} has only ` +
      `${formatCount(bytes)}. Declare it as integer ${argument.name}(${shape}).`
    );
  }
  return (
    `takes ${countOf(use.length, 'element')} as its ${name}, but ${argument.name} has room for only ` +
    `${formatCount(Math.floor(bytes / width))}. Make it longer, or pass the right count.`
  );
}

function hasWrongType(
  { element: wanted, arrays, isFortranOnly }: TypedParameter,
  { element, isCast }: DeclaredArgument,
  use: Use,
  width: number,
): boolean {
  if (element.kind !== 'scalar' || isRaw(element) || wanted === 'status' || wanted === 'byte') return false;
  if (wanted === 'handle' && !use.isFortran) return false;
  // Allocated memory may be reused for another type, so the values must bear the cast out.
  if (isCast) return use.looksWide && element.size > width;
  if (element.size < width) return true;
  // One wider value is read correctly, by its low bytes.
  if (element.size > width) return use.length > 1 && (!use.isFortran || use.fortranInteger > 0);
  // A real of the right width can hold a handle or an address that only MPI reads.
  const isNumber =
    // eslint-disable-next-line no-restricted-syntax -- the name of a type, not of a call
    wanted !== 'handle' && (arrays !== null || (isFortranOnly === true && wanted === 'MPI_Offset'));
  return isNumber && isFloating(element);
}

/** The values of MPI's wildcards, which differ between the ABIs. */
const CONSTANTS: Record<string, Record<string, number>> = {
  mpich: { MPI_PROC_NULL: -1, MPI_ANY_SOURCE: -2, MPI_ANY_TAG: -1 },
  openmpi: { MPI_PROC_NULL: -2, MPI_ANY_SOURCE: -1, MPI_ANY_TAG: -1 },
  standard: { MPI_PROC_NULL: -3, MPI_ANY_SOURCE: -1, MPI_ANY_TAG: -2 },
};

/** Likewise for a negative literal that the library happens to accept. The probe reports any other. */
export function explainLiteral({ role }: EnvelopeParameter, literal: number, family: string): string | null {
  const allowed =
    role === 'tag' ? ['MPI_ANY_TAG'] : ['MPI_PROC_NULL', ...(role === 'source' ? ['MPI_ANY_SOURCE'] : [])];
  const constant = allowed.find((name) => CONSTANTS[family]?.[name] === literal);
  if (!constant) return null;
  const effect = constant === 'MPI_PROC_NULL' ? ', so nothing is moved' : '';
  return (
    `has ${role} ${literal}, which is not a valid ${role === 'tag' ? 'tag' : 'rank'}. This library happens to take it for ` +
    `${constant}${effect}; another need not. If that is meant, write ${constant}.`
  );
}

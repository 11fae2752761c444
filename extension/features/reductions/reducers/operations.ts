import { typeNameOf, type Layout, type ScalarLayout } from '../../../core/layout';
import { isFloating } from '../../../layout/scalars';
import { Extremum } from './extremum';
import { ComplexProduct, ComplexSum, FloatProduct, FloatSum } from './float-operations';
import { Bitwise, IntegerProduct, IntegerSum, Logical } from './integer-operations';
import type { Operation } from './operation';

type Operand = 'integer' | 'float' | 'logical' | 'byte' | 'complex' | 'pair';
type Create = (kind: string, scalar: ScalarLayout) => Operation;
type ByOperand = Partial<Record<Operand, Create>>;

function extremum(direction: 1 | -1): ByOperand {
  const create: Create = (kind, scalar) => new Extremum(kind, scalar, direction, false);
  return { integer: create, float: create };
}

function located(direction: 1 | -1): ByOperand {
  return { pair: (kind, scalar) => new Extremum(kind, scalar, direction, true) };
}

function logical(holds: (trues: number, count: number) => boolean): ByOperand {
  const create: Create = (kind, scalar) => new Logical(kind, scalar, holds);
  return { integer: create, logical: create };
}

function bitwise(apply: (a: bigint, b: bigint) => bigint): ByOperand {
  const create: Create = (kind, scalar) => new Bitwise(kind, scalar, apply);
  return { integer: create, byte: create };
}

const OPERATIONS = new Map<string, ByOperand>(
  Object.entries<ByOperand>({
    MPI_SUM: {
      integer: (kind, scalar) => new IntegerSum(kind, scalar),
      float: (kind, scalar) => new FloatSum(kind, scalar),
      complex: (kind, scalar) => new ComplexSum(kind, scalar),
    },
    MPI_PROD: {
      integer: (kind, scalar) => new IntegerProduct(kind, scalar),
      float: (kind, scalar) => new FloatProduct(kind, scalar),
      complex: (kind, scalar) => new ComplexProduct(kind, scalar),
    },
    MPI_MIN: extremum(-1),
    MPI_MAX: extremum(1),
    MPI_MINLOC: located(-1),
    MPI_MAXLOC: located(1),
    MPI_LAND: logical((trues, count) => trues === count),
    MPI_LOR: logical((trues) => trues > 0),
    MPI_LXOR: logical((trues) => trues % 2 === 1),
    MPI_BAND: bitwise((a, b) => a & b),
    MPI_BOR: bitwise((a, b) => a | b),
    MPI_BXOR: bitwise((a, b) => a ^ b),
  }),
);

/** Makes reducers for an operator on a scalar, pair or complex type; null where MPI gives that no meaning. */
export function operationFor(operator: string, operand: Layout): (() => Operation) | null {
  const scalar = operand.kind === 'struct' ? operand.fields[0]?.layout : operand;
  if (scalar?.kind !== 'scalar') return null;
  const group = groupOf(operand);
  const create = group && OPERATIONS.get(operator)?.[group];
  const kind = `${operator} on ${typeNameOf(operand)}`;
  return create ? () => create(kind, scalar) : null;
}

/** What an operator works on in a type: the type itself, or the one type that a derived type repeats. */
export function operandOf(layout: Layout): Layout | null {
  if (layout.kind === 'array') return operandOf(layout.element);
  if (layout.kind === 'scalar' || layout.role === 'pair' || layout.role === 'complex') return layout;
  const [first, ...others] = [...new Set(layout.fields.map((field) => field.layout))].map(operandOf);
  return first && others.every((other) => other && typeNameOf(other) === typeNameOf(first)) ? first : null;
}

function groupOf(layout: Layout): Operand | null {
  if (layout.kind === 'array') return null;
  if (layout.kind === 'struct')
    return layout.role === 'pair' || layout.role === 'complex' ? layout.role : null;
  if (isFloating(layout)) return 'float';
  if (layout.encoding === 'bool') return 'logical';
  if (layout.encoding === 'byte') return 'byte';
  // The standard leaves MPI_CHAR out, but every library reduces it as C's char.
  const integer =
    layout.encoding === 'signed' || layout.encoding === 'unsigned' || layout.name === 'MPI_CHAR';
  return integer ? 'integer' : null;
}

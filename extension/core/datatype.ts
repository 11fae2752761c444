import type { Architecture } from './architecture';

/** An MPI datatype as the running library described it. Sizes and offsets are in bytes. */
export type Datatype = NamedDatatype | DerivedDatatype;

interface DatatypeBounds {
  /** Bytes of data in one element, without holes. Captures hold exactly these, in type-map order. */
  readonly size: number;
  readonly lowerBound: number;
  readonly extent: number;
}

export interface NamedDatatype extends DatatypeBounds {
  readonly kind: 'named';
  /** `MPI_DOUBLE`. The result of `MPI_Type_create_f90_real` and its kin is named by size: `MPI_REAL8`. */
  readonly name: string;
  /** It decides what `MPI_LONG_DOUBLE` and `MPI_CHAR` are. */
  readonly architecture?: Architecture;
  /** Set for the pair types. The value lies at offset 0. */
  readonly pair?: {
    readonly value: NamedDatatype;
    readonly index: NamedDatatype;
    readonly indexOffset: number;
  };
}

/**
 * Every constructor in one normal form: `blocks`, laid down `repeat` times, `stride` bytes apart. Each
 * dimension of a subarray or darray is a nested type whose combiner is `dimension`.
 */
export interface DerivedDatatype extends DatatypeBounds {
  readonly kind: 'derived';
  /** From `MPI_Type_set_name`, or empty. */
  readonly name: string;
  readonly combiner: Combiner;
  readonly repeat: number;
  readonly stride: number;
  readonly blocks: readonly DatatypeBlock[];
  /** Set where `blocks` are many, of one datatype, and costly to read: one block with the same type signature. */
  readonly merged?: DatatypeBlock;
}

/** `count` elements of `datatype`, one extent apart, the first at `offset`. */
export interface DatatypeBlock {
  readonly offset: number;
  readonly count: number;
  readonly datatype: Datatype;
}

export const COMBINERS = [
  'dup',
  'contiguous',
  'vector',
  'hvector',
  'indexed',
  'hindexed',
  'indexed_block',
  'hindexed_block',
  'struct',
  'subarray',
  'darray',
  'resized',
  'dimension',
] as const;
export type Combiner = (typeof COMBINERS)[number];

import type { Layout } from '../../../core/layout';
import type { SourceLocation } from '../../../core/source';

/** Identifies a stack frame in a way that also works on other ranks and at later stops. */
export interface Scope {
  readonly function: string;
  /** How many frames of the same function are nearer the top of the stack. */
  readonly recursion: number;
}

export interface Question {
  readonly expression: string;
  /** Null for each rank's innermost frame of the user's code. */
  readonly scope: Scope | null;
}

export interface ArrayQuestion extends Question {
  /** An expression for the number of elements, where the type does not say. */
  readonly count?: string;
}

export type RankAnswer<Answer> = {
  readonly rank: number;
  /** The line of the frame in which the expression was evaluated. */
  readonly location: SourceLocation | null;
} & ({ readonly answer: Answer } | { readonly error: string });

/** Where an array lies in a rank. */
export interface LocatedArray {
  /** In hex. */
  readonly address: string;
  /** The element type. In a multidimensional array it spans every dimension but the slowest-varying one. */
  readonly element: Layout;
  /** Null if the type does not say, and no count was given. */
  readonly count: number | null;
  /** The subscripts of a Fortran array's first element; else null. */
  readonly origin: readonly number[] | null;
}

/** What keeps a part of a value from being compared: see `compareRanks`. */
export type Gap = 'pointer' | 'opaque' | 'unreadable' | 'optimised';

/** A scalar within a value. Its `text` is null where a sequence ends. */
export interface Part {
  readonly name: string;
  readonly text: string | null;
}

/** The first place in which a value differs from that of the rank `from`. */
export interface Difference {
  readonly from: number;
  readonly own: Part;
  readonly other: Part;
}

/** What a value holds, without its addresses, capacities and padding. */
export interface Contents {
  /** The same on ranks whose contents are equal. */
  readonly digest: string;
  /** A scalar, or the start of anything longer. */
  readonly text: string;
  readonly isScalar: boolean;
  /** Of an array or a string. */
  readonly length: number | null;
  /** The first part that has each gap. */
  readonly gaps: Readonly<Partial<Record<Gap, string>>>;
  /** From the commonest contents. Given for the first rank of each other value. */
  readonly difference?: Difference;
}

export interface ComparedRanks {
  readonly ranks: readonly RankAnswer<Contents>[];
  /** It is a pointer, or an array whose type does not say its length. */
  readonly takesCount: boolean;
}

/** The debug adapter's requests for looking at data across ranks. They ask stopped ranks only. */
export interface InspectRequests {
  'rankscope/scope': { arguments: { readonly frameId: number }; result: Scope };
  'rankscope/evaluateOnRanks': {
    arguments: Question;
    result: { readonly ranks: readonly RankAnswer<string>[] };
  };
  'rankscope/compare': { arguments: ArrayQuestion; result: ComparedRanks };
  'rankscope/locateArray': {
    arguments: ArrayQuestion & { readonly ranks: readonly number[] };
    result: { readonly ranks: readonly RankAnswer<LocatedArray>[] };
  };
}

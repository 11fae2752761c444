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

/** The debug adapter's requests for looking at data across ranks. They ask stopped ranks only. */
export interface InspectRequests {
  'rankscope/scope': { arguments: { readonly frameId: number }; result: Scope };
  'rankscope/evaluateOnRanks': {
    arguments: Question;
    result: { readonly ranks: readonly RankAnswer<string>[] };
  };
  'rankscope/locateArray': {
    arguments: ArrayQuestion & { readonly ranks: readonly number[] };
    result: { readonly ranks: readonly RankAnswer<LocatedArray>[] };
  };
}

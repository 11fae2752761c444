import type { Frame } from '../frame';
import type { Variable } from './variable';

/** How many children are listed at once. */
export const MOST_CHILDREN = 1000;

/** Something that the client can unfold: a scope, or a variable with parts. */
export interface Container {
  readonly frame: Frame;
  /** Only elements are paged: all else starts at 0. */
  children(start: number, count: number): Promise<Variable[]>;
  child(name: string): Promise<Variable | undefined>;
}

import type { Direction } from './capture';

/** One of a rank's calls from a site, and a place in its buffers, as far as they are known. */
export interface OneCall {
  /** A `Capture.callNumber`. */
  readonly number?: number;
  /** A `Communicator.id`, and the collective's number on it. */
  readonly collective?: { readonly communicator: string; readonly sequence: number };
  readonly direction?: Direction;
  /** A cell of a reduction. */
  readonly cell?: number;
}

import type { Capture } from '../../../core/capture';
import type { Difference, ShownDifference } from './difference';
import type { Judgement } from './values';

/** A difference within one call. */
export interface Found
  extends
    Pick<Difference, 'a' | 'b' | 'cause' | 'explanation'>,
    Pick<ShownDifference, 'in' | 'textA' | 'textB'> {
  /** Of run A. */
  readonly capture: Capture;
  readonly element: number;
  /** The scalar's path within the element, if it has several. */
  readonly field?: string;
}

export interface Compared {
  /** The first difference of each kind. Describing one takes long, and few are wanted. */
  readonly differences: ReadonlyMap<Judgement, () => Found>;
  /** See `Growth`. Null if no values were compared. */
  readonly relative: number | null;
  /** A buffer was cut, or not kept on some rank. */
  readonly inPart: boolean;
}

/** `absent`: a run has none of the data. `unlike`: the buffers are not expected to be equal. */
export type Outcome = Compared | 'absent' | 'unlike';

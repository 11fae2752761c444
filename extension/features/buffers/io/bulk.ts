import type { Leaf } from '../../../layout/leaves';
import { loadAddon } from '../../../recording/installation';
import type { FilterStep } from '../filter';

export type ScanRequest =
  /**
   * Gives the counts of finite values, NaNs and infinities, the mean, the rows of the minimum and the
   * maximum, and then for each bucket its minimum, its maximum and how many values are not finite.
   */
  | { readonly kind: 'summary'; readonly field: Leaf; readonly bucketRows: number; readonly buckets: number }
  /** Gives each bin's count. */
  | {
      readonly kind: 'histogram';
      readonly field: Leaf;
      readonly low: number;
      readonly high: number;
      readonly bins: number;
    }
  /** Gives each cell's mean and count. */
  | {
      readonly kind: 'grid';
      readonly field: Leaf;
      readonly height: number;
      readonly width: number;
      readonly margin: number;
      readonly cellsDown: number;
      readonly cellsAcross: number;
    }
  /** Gives how many rows pass, and how many of their numbers were written, sorted by `field` if given. */
  | {
      readonly kind: 'selection';
      readonly filter: readonly FilterStep[];
      readonly field?: Leaf;
      readonly descending?: boolean;
      readonly limit: number;
    };

/** Scans that share one pass over a table. The work is done on another thread, one call at a time. */
export interface Pass {
  /** Scans the next chunk of whole rows. */
  accept(bytes: Uint8Array): Promise<void>;
  /** One result for each request. A selection writes to `rowNumbers`. */
  finish(rowNumbers: Uint32Array): Promise<Float64Array[]>;
  /** Frees the memory of a pass that will not be finished. */
  discard(): void;
}

interface BulkAddon {
  startPass(stride: number, requests: readonly ScanRequest[]): Pass;
}

export function startPass(stride: number, requests: readonly ScanRequest[]): Pass {
  return (loadAddon('rankscope') as BulkAddon).startPass(stride, requests);
}

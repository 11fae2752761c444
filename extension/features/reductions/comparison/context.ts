import type { Pacer } from '../../../core/pacer';
import type { Recording } from '../../../core/recording';
import type { Coverage } from './coverage';
import type { Tolerance } from './difference';
import type { Scope } from './scope';
import type { Tally } from './tally';

/** What the comparison of two launches shares between its reductions and its messages. */
export interface Context {
  readonly a: Recording;
  readonly b: Recording;
  readonly tolerance: Tolerance;
  readonly scope: Scope;
  readonly pacer: Pacer;
  readonly tally: Tally;
  readonly coverage: Coverage;
  readonly onProgress: (fraction: number) => void;
}

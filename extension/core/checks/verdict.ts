import type { Finding } from '../finding';
import type { Analysis } from './analyser';

/** An analysis after suppressions: `findings` are those that are not suppressed. */
export interface Verdict extends Analysis {
  readonly suppressed: readonly Finding[];
  readonly suppressionsFile: string | null;
  /** What is wrong with that file, in sentences. */
  readonly suppressionFaults: readonly string[];
}

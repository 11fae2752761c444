import type { Finding } from '../../model/finding';
import type { CallSite } from '../../model/job';
import type { SourceLocation } from '../../model/source';
import { placeOf } from '../../model/wording';

/** A finding on one process. Those of a kind with the same key become one. */
export interface Fault extends Pick<Finding, 'kind' | 'severity' | 'message' | 'details'> {
  readonly key: string;
  readonly site: CallSite | null;
  readonly locations: readonly (SourceLocation | null | undefined)[];
}

/** `clCreateBuffer at solver.c:9`. */
export function callAt(site: CallSite | null): string {
  return site ? `${site.call} at ${placeOf(site)}` : 'an unknown call';
}

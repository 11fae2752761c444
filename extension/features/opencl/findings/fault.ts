import type { CallSite } from '../../../core/call-site';
import type { Finding } from '../../../core/finding';
import type { SourceLocation } from '../../../core/source';
import { placeOf } from '../../../core/wording';

/** A finding on one process. Findings with the same kind and key are merged across ranks. */
export interface Fault extends Pick<Finding, 'kind' | 'severity' | 'message' | 'details'> {
  readonly key: string;
  readonly site: CallSite | null;
  readonly locations: readonly (SourceLocation | null | undefined)[];
}

/** `clCreateBuffer at solver.c:9`. */
export function callAt(site: CallSite | null): string {
  return site ? `${site.call} at ${placeOf(site)}` : 'an unknown call';
}

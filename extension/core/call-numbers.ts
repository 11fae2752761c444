import * as v from 'valibot';
import type { MetadataLog } from './job';

export const COUNT = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const SITE_COUNTS = v.object({
  thread: COUNT,
  call: COUNT,
  site: COUNT,
  /** For each site whose count has changed: the site, its calls, and how many of them began after `call`. */
  counts: v.array(v.tuple([COUNT, COUNT, COUNT])),
});

interface ReportedCall {
  readonly site: number;
  readonly call?: number | undefined;
  readonly callNumber: number;
}

/**
 * The probe numbers a call among those from its return address. This gives its number among those from its source
 * line, or NaN if the recording does not tell.
 */
export function numberingByLine(metadata: MetadataLog): (reported: ReportedCall) => number {
  const numbers = new Map<number | undefined, number>();
  const siteCalls = new Map<string, number>();
  const lineCalls = new Map<string, number>();
  for (const record of metadata.about('site.counts')) {
    const parsed = v.safeParse(SITE_COUNTS, record);
    // Each record builds on the earlier ones, so none after a damaged one can be used.
    if (!parsed.success) break;
    const { thread, call, site: own, counts } = parsed.output;
    const lineOf = (site: number): string => `${thread} ${metadata.site(site)?.key ?? ''}`;
    let later = 0;
    for (const [site, calls, laterCalls] of counts) {
      const added = calls - (siteCalls.get(`${thread} ${site}`) ?? 0);
      siteCalls.set(`${thread} ${site}`, calls);
      lineCalls.set(lineOf(site), (lineCalls.get(lineOf(site)) ?? 0) + added);
      if (lineOf(site) === lineOf(own)) later += laterCalls;
    }
    numbers.set(call, (lineCalls.get(lineOf(own)) ?? NaN) - later);
  }
  return ({ site, call, callNumber }) => (metadata.hasCopies(site) ? (numbers.get(call) ?? NaN) : callNumber);
}

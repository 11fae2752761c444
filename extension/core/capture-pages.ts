import type { Capture, CaptureQuery } from './capture';
import type { Recording } from './recording';

export type CaptureFilter = Omit<CaptureQuery, 'limit' | 'skip' | 'newestFirst'>;

export const PAGE_SIZE = 1024;
/** Each query visits every process and site, so pages grow with their number to keep the total cost linear. */
const CAPTURES_PER_PROCESS = 8;

export interface OrderedPage {
  readonly captures: readonly Capture[];
  /** Matches after this page. */
  readonly remaining: number;
}

/** All matches, oldest first. Each page starts from a time, not an index, so a refresh between two of them loses nothing. */
export async function* capturePages(
  recording: Recording,
  filter: CaptureFilter,
): AsyncGenerator<OrderedPage> {
  const limit = Math.max(
    PAGE_SIZE,
    CAPTURES_PER_PROCESS * (filter.processes ?? recording.snapshot.processes).length,
    filter.sites?.length ?? 0,
  );
  for (let { since } = filter, skip = 0; ;) {
    const { total, captures } = await recording.captures({ ...filter, since, skip, limit });
    const last = captures.at(-1);
    if (!last) return;
    const remaining = total - skip - captures.length;
    yield { captures, remaining };
    if (remaining <= 0) return;
    skip = (last.time === since ? skip : 0) + captures.filter(({ time }) => time === last.time).length;
    since = last.time;
  }
}

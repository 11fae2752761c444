import type { Capture, CaptureQuery } from './capture';
import type { Recording } from './recording';

export type CaptureFilter = Omit<CaptureQuery, 'limit' | 'skip' | 'newestFirst'>;

export const PAGE_SIZE = 1024;

export interface OrderedPage {
  readonly captures: readonly Capture[];
  /** Matches after this page. */
  readonly remaining: number;
}

/** All matches, oldest first. Pages go on from a time, so a refresh between two of them loses nothing. */
export async function* capturePages(
  recording: Recording,
  filter: CaptureFilter,
): AsyncGenerator<OrderedPage> {
  for (let { since } = filter, skip = 0; ;) {
    const { total, captures } = await recording.captures({ ...filter, since, skip, limit: PAGE_SIZE });
    const last = captures.at(-1);
    if (!last) return;
    const remaining = total - skip - captures.length;
    yield { captures, remaining };
    if (remaining <= 0) return;
    skip = (last.time === since ? skip : 0) + captures.filter(({ time }) => time === last.time).length;
    since = last.time;
  }
}

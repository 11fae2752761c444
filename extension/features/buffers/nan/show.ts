import type { Capture } from '../../../core/capture';
import { capturePages } from '../../../core/capture-pages';
import type { CallSite } from '../../../core/call-site';
import type { Recording } from '../../../core/recording';
import type { CaptureCache } from '../capture-cache';
import type { ShownNaN } from '../shown';
import type { ViewAs } from '../view-as';
import { findFirstNaN } from './answer';
import type { NonFinite } from './search';

/** A report's time and its capture's come from different clocks. */
const CLOCK_SLACK_SECONDS = 1;

/** The job's first NaN, and the way to its row in the Buffers panel. */
export async function showFirstNaN(
  cache: CaptureCache,
  viewAsAt: (site: CallSite) => ViewAs | null,
): Promise<ShownNaN> {
  const { firsts, headlines, unsearched } = findFirstNaN(cache.recording.snapshot);
  const targets = await Promise.all(firsts.map(({ found }) => targetOf(cache, found, viewAsAt(found.site))));
  const isLost = targets.includes(null);
  return {
    headlines: headlines.map((text, index) => ({ text, target: targets[index] ?? null })),
    notes: [...(isLost ? ['The recording does not hold that buffer.'] : []), ...unsearched],
  };
}

async function targetOf(
  cache: CaptureCache,
  found: NonFinite,
  viewAs: ViewAs | null,
): Promise<ShownNaN['headlines'][number]['target']> {
  const { recording } = cache;
  // A partitioned send is searched when it ends, which may be long after it began.
  const capture =
    (await captureOf(recording, found, found.time - CLOCK_SLACK_SECONDS)) ??
    (await captureOf(recording, found));
  if (!capture) return null;
  const at = { process: capture.process.id, id: capture.id };
  const { id: part, table } = await cache.table({ ...at, part: '', viewAs, earlierId: null });
  const offset = found.place?.offset ?? found.element * capture.datatype.size;
  const row = part === 'all' ? Math.floor(offset / table.row.extent) : 0;
  return { siteKey: found.site.key, process: at.process, direction: found.direction, part, at, row };
}

async function captureOf(
  recording: Recording,
  found: NonFinite,
  since?: number,
): Promise<Capture | undefined> {
  const { process, site, direction, callNumber, peer, time } = found;
  // Threads and persistent requests each number their own calls.
  const matches = (capture: Capture): boolean =>
    Object.is(capture.callNumber, callNumber) &&
    (peer === null || capture.sequence > 0 || capture.peer === peer);
  let nearest: Capture | undefined;
  const filter = { processes: [process.id], sites: [site.key], direction, since };
  for await (const { captures } of capturePages(recording, filter)) {
    for (const capture of captures.filter(matches)) {
      if (!nearest || Math.abs(capture.time - time) < Math.abs(nearest.time - time)) nearest = capture;
    }
    if ((captures.at(-1)?.time ?? 0) > time + CLOCK_SLACK_SECONDS) break;
  }
  return nearest;
}

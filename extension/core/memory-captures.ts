// Queries over captures of device or debuggee memory. They are not messages, and have the direction `receive`.
import type { Capture, CapturePage, CaptureQuery } from './capture';

export function asksAbout(
  { direction, processes, sites }: CaptureQuery,
  { process, site }: Pick<Capture, 'process' | 'site'>,
): boolean {
  return (
    direction !== 'send' && (processes?.includes(process.id) ?? true) && (sites?.includes(site.key) ?? true)
  );
}

/** `matches` are oldest first. */
export function pageOf<Match>(
  matches: readonly Match[],
  { newestFirst, skip = 0, limit }: CaptureQuery,
  captureOf: (match: Match) => Capture,
): CapturePage {
  const ordered = newestFirst ? [...matches].reverse() : matches;
  return { total: matches.length, captures: ordered.slice(skip, skip + limit).map(captureOf) };
}

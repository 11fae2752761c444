import type { Finding } from '../../core/finding';
import type { Process, SiteTotals } from '../../core/job';
import type { Selection } from '../../core/panels/envelope';

export interface DataLink {
  readonly command: 'showBuffers' | 'showReductions';
  readonly selection: Selection;
}

/** The way to the data of a finding's call, on a rank at fault. Null if that call has moved none. */
export function dataLinkOf(finding: Finding, processes: readonly Process[]): DataLink | null {
  const { kind, siteKey, locations, ranks, worlds, call } = finding;
  const [place] = locations;
  const isThere = ({ site: { key, location }, bytesSent, bytesReceived }: SiteTotals): boolean =>
    bytesSent + bytesReceived > 0 &&
    (siteKey
      ? key === siteKey
      : place !== undefined && location?.file === place.file && location.line === place.line);
  const callers = processes.filter(
    ({ world, sites }) => world === (worlds?.[0] ?? world) && sites.some(isThere),
  );
  const named = callers.find(({ rank }) => rank === call?.rank);
  const atFault = new Set(ranks);
  const caller = named ?? callers.find(({ rank }) => atFault.has(rank)) ?? callers[0];
  const site = caller?.sites.find(isThere)?.site;
  if (!caller || !site) return null;
  return {
    command: kind.startsWith('reduction-') ? 'showReductions' : 'showBuffers',
    selection: { siteKey: site.key, process: caller.id, ...(named && { call }) },
  };
}

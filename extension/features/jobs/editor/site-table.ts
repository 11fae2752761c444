import type { CallSite } from '../../../core/call-site';
import { callOf, keepsBuffers, reduces } from '../../../core/calls';
import type { Process } from '../../../core/job';
import { formatProcesses } from '../../../core/launches';
import { lineKeyOf } from '../../../core/sites';
import { type SiteSummary, summariseSites, totalsByLine } from '../../../core/totals';
import { unmeasuredSiteKeys } from '../../../core/unmeasured';
import { nameOfCall, placeOf } from '../../../core/wording';
import type { Place, SiteColumn, SiteQuery, SiteRow, SiteTable } from '../protocol';
import { namePeer } from './describe';

const MAX_PEERS = 100;
const naturally = new Intl.Collator('en', { numeric: true }).compare;

export function placeFor(site: CallSite): Place {
  return { call: site.call, location: site.location, place: placeOf(site) };
}

export function siteTable(processes: readonly Process[], query: SiteQuery): SiteTable {
  const selected = processes.find(({ id }) => id === query.process);
  const slowestFirst = summariseSites(selected ? [selected] : processes);
  const unmeasured = unmeasuredSiteKeys(selected ? [selected] : processes);
  const peersByLine = new Map(
    selected && totalsByLine(selected).map(({ site, peers }) => [lineKeyOf(site), peers]),
  );
  const sign = query.descending ? -1 : 1;
  const sorted = slowestFirst.toSorted(
    (a, b) => sign * compare(query.sortBy, a, b) || naturally(lineKeyOf(a.site), lineKeyOf(b.site)),
  );
  const rowOf = ({ site, processes: callers, ...totals }: SiteSummary): SiteRow => {
    const routes = peersByLine.get(lineKeyOf(site)) ?? [];
    const peers = routes.some(({ peer }) => peer !== null) ? routes : [];
    return {
      key: site.key,
      ...placeFor(site),
      call: nameOfCall(site),
      ...totals,
      ranks: formatProcesses(callers),
      unmeasured: unmeasured.has(lineKeyOf(site)),
      hasBuffers:
        callOf(site).keepsWindow || (keepsBuffers(site) && totals.bytesSent + totals.bytesReceived > 0),
      isReduction: reduces(site),
      peerCount: peers.length,
      peers: (query.expanded.includes(site.key) ? peers : [])
        .toSorted((a, b) => b.calls - a.calls)
        .slice(0, MAX_PEERS)
        .map((row) => ({ ...row, peer: namePeer(row.peer) }))
        .sort((a, b) => naturally(a.peer, b.peer)),
    };
  };
  return {
    rows: sorted.slice(0, query.limit).map(rowOf),
    total: sorted.length,
    maxSeconds: slowestFirst[0]?.seconds ?? 0,
  };
}

function compare(column: SiteColumn, a: SiteSummary, b: SiteSummary): number {
  switch (column) {
    case 'call':
      return naturally(a.site.call, b.site.call);
    case 'place':
      return naturally(placeOf(a.site), placeOf(b.site));
    case 'rankCount':
      return a.processes.length - b.processes.length;
    default:
      return a[column] - b[column];
  }
}

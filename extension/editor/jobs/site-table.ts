import { setImmediate as breathe } from 'node:timers/promises';
import type { CallSite, CallTotals, Process, SiteTotals } from '../../model/job';
import { formatRanks } from '../../model/rank-set';
import { placeOf } from '../../model/wording';
import type { Place, SiteColumn, SiteQuery, SiteRow, SiteTable } from '../../protocol/job';
import { namePeer } from './describe';

const MOST_PEERS = 100;
const PROCESSES_AT_A_STRETCH = 256;
const TOTALS = ['calls', 'bytesSent', 'bytesReceived', 'seconds'] as const;
const naturally = new Intl.Collator('en', { numeric: true }).compare;

type Sum = Record<keyof CallTotals, number> & {
  readonly site: CallSite;
  readonly ranks: number[];
  readonly peers: SiteTotals['peers'];
};

export function placeFor(site: CallSite): Place {
  return { call: site.call, location: site.location, place: placeOf(site) };
}

export async function siteTable(all: readonly Process[], query: SiteQuery): Promise<SiteTable> {
  const alone = query.process !== null;
  const sums = await sumBySite(alone ? all.filter(({ id }) => id === query.process) : all);
  const sign = query.descending ? -1 : 1;
  sums.sort((a, b) => sign * compare(query.sortBy, a, b));
  const rowOf = ({ site, ranks, peers, ...totals }: Sum): SiteRow => {
    const shown = alone && peers.some(({ peer }) => peer !== null) ? peers : [];
    return {
      key: site.key,
      ...placeFor(site),
      ...totals,
      ranks: formatRanks(ranks),
      peerCount: shown.length,
      peers: (query.expanded.includes(site.key) ? shown : [])
        .toSorted((a, b) => b.calls - a.calls)
        .slice(0, MOST_PEERS)
        .map((row) => ({ ...row, peer: namePeer(row.peer) }))
        .sort((a, b) => naturally(a.peer, b.peer)),
    };
  };
  return {
    rows: sums.slice(0, query.limit).map(rowOf),
    total: sums.length,
    mostSeconds: sums.reduce((most, { seconds }) => Math.max(most, seconds), 0),
  };
}

async function sumBySite(processes: readonly Process[]): Promise<Sum[]> {
  const sums = new Map<string, Sum>();
  for (const [index, { rank, sites }] of processes.entries()) {
    if ((index + 1) % PROCESSES_AT_A_STRETCH === 0) await breathe();
    for (const totals of sites) {
      const { site, peers } = totals;
      let sum = sums.get(site.key);
      if (!sum) {
        sum = { site, peers, ranks: [], calls: 0, bytesSent: 0, bytesReceived: 0, seconds: 0 };
        sums.set(site.key, sum);
      }
      sum.ranks.push(rank);
      for (const name of TOTALS) sum[name] += totals[name];
    }
  }
  return [...sums.values()];
}

function compare(column: SiteColumn, a: Sum, b: Sum): number {
  switch (column) {
    case 'call':
      return naturally(a.site.call, b.site.call);
    case 'place':
      return naturally(placeOf(a.site), placeOf(b.site));
    case 'rankCount':
      return a.ranks.length - b.ranks.length;
    default:
      return a[column] - b[column];
  }
}

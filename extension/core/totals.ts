import type { CallSite } from './call-site';
import { groupBy } from './collections';
import type { CallTotals, CurrentCall, Process, SiteTotals } from './job';
import { lineKeyOf } from './sites';

export const NO_TOTALS: CallTotals = { calls: 0, bytesSent: 0, bytesReceived: 0, seconds: 0 };

export function addTotals(a: CallTotals, b: CallTotals): CallTotals {
  return {
    calls: a.calls + b.calls,
    bytesSent: a.bytesSent + b.bytesSent,
    bytesReceived: a.bytesReceived + b.bytesReceived,
    seconds: a.seconds + b.seconds,
  };
}

/** How long a call that has not returned has taken. Each poll has returned, and so has been counted. */
export function secondsSoFar({ polling, since }: CurrentCall, until: number): number {
  return polling || since === null ? 0 : Math.max(0, until - since);
}

export interface SiteSummary extends CallTotals {
  readonly site: CallSite;
  readonly processes: readonly Process[];
}

/** The totals of one function on one line of the user's. `site` is the path that moved most bytes. */
export interface LineTotals extends SiteTotals {
  readonly paths: readonly SiteTotals[];
}

const bytesOf = ({ bytesSent, bytesReceived }: CallTotals): number => bytesSent + bytesReceived;

export function totalsByLine({ sites }: Process): LineTotals[] {
  return [...groupBy(sites, ({ site }) => lineKeyOf(site)).values()].map((paths) => {
    if (paths.length === 1) return { ...paths[0], paths };
    const byPeer = groupBy(
      paths.flatMap(({ peers }) => peers),
      ({ peer }) => peer,
    );
    return {
      site: paths.reduce((busiest, path) => (bytesOf(path) > bytesOf(busiest) ? path : busiest)).site,
      ...paths.reduce(addTotals, NO_TOTALS),
      peers: [...byPeer].map(([peer, rows]) => ({ peer, ...rows.reduce(addTotals, NO_TOTALS) })),
      paths,
    };
  });
}

/** The totals of each function and line over the given processes, the slowest first. */
export function summariseSites(processes: readonly Process[]): SiteSummary[] {
  const sites = new Map<string, { site: CallSite; processes: Process[]; totals: CallTotals }>();
  for (const process of processes) {
    for (const own of totalsByLine(process)) {
      const key = lineKeyOf(own.site);
      const entry = sites.get(key) ?? { site: own.site, processes: [], totals: NO_TOTALS };
      sites.set(key, entry);
      entry.processes.push(process);
      entry.totals = addTotals(entry.totals, own);
    }
  }
  return [...sites.values()]
    .map(({ totals, ...rest }) => ({ ...rest, ...totals }))
    .sort((a, b) => b.seconds - a.seconds);
}

export function callsByName(process: Process): Map<string, number> {
  const calls = new Map<string, number>();
  for (const { site, calls: count } of process.sites)
    calls.set(site.call, (calls.get(site.call) ?? 0) + count);
  return calls;
}

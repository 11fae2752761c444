import type { CallSite } from './call-site';
import type { CallTotals, CurrentCall, Process } from './job';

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

/** Each call site's totals over the given processes, the slowest first. */
export function summariseSites(processes: readonly Process[]): SiteSummary[] {
  const sites = new Map<string, { site: CallSite; processes: Process[]; totals: CallTotals }>();
  for (const process of processes) {
    for (const own of process.sites) {
      const entry = sites.get(own.site.key) ?? { site: own.site, processes: [], totals: NO_TOTALS };
      sites.set(own.site.key, entry);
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

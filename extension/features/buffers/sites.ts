import type { CallSite } from '../../core/call-site';
import { callOf, keepsBuffers } from '../../core/calls';
import type { JobSnapshot, Process } from '../../core/job';
import { withLaunch } from '../../core/launches';
import { namePaths } from '../../core/path-names';
import { formatCount, countOf, placeOf } from '../../core/wording';
import type { Labelled } from './shown';

/** The totals of a call site over all ranks. */
export interface SiteUse {
  readonly site: CallSite;
  readonly processes: readonly Process[];
  /** One for each process. */
  readonly calls: readonly number[];
  readonly bytes: number;
}

/** All call sites, sorted by file and line. */
export function siteUses({ processes }: JobSnapshot): SiteUse[] {
  const uses = new Map<string, { site: CallSite; processes: Process[]; calls: number[]; bytes: number }>();
  for (const process of processes) {
    for (const { site, calls, bytesSent, bytesReceived } of process.sites) {
      const use = uses.get(site.key) ?? { site, processes: [], calls: [], bytes: 0 };
      use.processes.push(process);
      use.calls.push(calls);
      use.bytes += bytesSent + bytesReceived;
      uses.set(site.key, use);
    }
  }
  const fileOf = ({ site }: SiteUse): string => site.location?.file ?? `\uffff${placeOf(site)}`;
  const lineOf = ({ site }: SiteUse): number => site.location?.line ?? 0;
  return [...uses.values()].sort(
    (a, b) => Number(fileOf(a) > fileOf(b)) - Number(fileOf(a) < fileOf(b)) || lineOf(a) - lineOf(b),
  );
}

export function hasBuffers({ site, bytes }: SiteUse): boolean {
  return callOf(site).keepsWindow || (bytes > 0 && keepsBuffers(site));
}

export function labelSites(uses: readonly SiteUse[]): Labelled<string>[] {
  const names = namePaths(uses.map(({ site }) => site));
  return uses.map(({ site: { key, call } }) => ({ value: key, label: `${call} · ${names.get(key) ?? ''}` }));
}

/** `3`, or `3 of launch 2` in a job that has several. */
export function rankLabel(process: Process): string {
  return withLaunch(`${process.rank}`, process);
}

/** `4 ranks · 1,017 calls` for the sites of one line. The call count is per rank. */
export function describeUses(uses: readonly SiteUse[]): string {
  const byProcess = new Map<number, number>();
  for (const { processes, calls } of uses) {
    processes.forEach(({ id }, index) => byProcess.set(id, (byProcess.get(id) ?? 0) + (calls[index] ?? 0)));
  }
  const counts = [...byProcess.values()].sort((a, b) => a - b);
  const [fewest = 0, most = 0] = [counts[0], counts.at(-1)];
  const range = fewest === most ? '' : `${formatCount(fewest)}–`;
  return `${countOf(counts.length, 'rank')} · ${range}${countOf(most, 'call')}`;
}

import type { CallSite } from '../../../core/call-site';
import { reductionOf } from '../../../core/calls';
import type { JobSnapshot } from '../../../core/job';
import { baseName } from '../../../core/wording';
import { reductionSites } from '../calls';

/**
 * Pairs the reduction sites of two runs, from A's key to B's site. One build has the same sites in both.
 * After a rebuild, sites pair by their order within a function, so that edits above them do not matter, or
 * failing that by line.
 */
export function pairSites(a: JobSnapshot, b: JobSnapshot): Map<string, CallSite> {
  const pairs = new Map<string, CallSite>();
  let [left, right] = [reductionSites(a), reductionSites(b)];
  const pairBy = (identity: (site: CallSite) => string | null): void => {
    const others = groupsOf(right, identity);
    for (const [key, sites] of groupsOf(left, identity)) {
      const partners = others.get(key) ?? [];
      if (partners.length !== sites.length) continue;
      for (const [index, partner] of partners.entries()) pairs.set(sites[index]?.key ?? '', partner);
    }
    const taken = new Set(pairs.values());
    [left, right] = [left.filter(({ key }) => !pairs.has(key)), right.filter((site) => !taken.has(site))];
  };
  const [buildsA, buildsB] = [new Set(left.map(buildOf)), new Set(right.map(buildOf))];
  const rebuilt = (site: CallSite): boolean => !buildsA.has(buildOf(site)) || !buildsB.has(buildOf(site));
  const fileOf = (site: CallSite): string =>
    `${reductionOf(site) ?? ''} ${baseName(site.location?.file ?? '')}`;

  pairBy((site) => (rebuilt(site) ? null : site.key));
  pairBy((site) => (rebuilt(site) && site.caller ? `${fileOf(site)} ${site.caller}` : null));
  pairBy((site) => (rebuilt(site) && site.location ? `${fileOf(site)} ${site.location.line}` : null));
  return pairs;
}

/**
 * Whether each rank made as many reductions of each shape in both runs, and as many collectives on each
 * communicator.
 */
export function haveSameCallCounts(a: JobSnapshot, b: JobSnapshot): boolean {
  const [countsA, countsB] = [collectiveCounts(a), collectiveCounts(b)];
  return countsA.size === countsB.size && [...countsA].every(([key, count]) => countsB.get(key) === count);
}

function collectiveCounts({ processes }: JobSnapshot): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { world, rank, sites, channels } of processes) {
    for (const { site, calls } of sites) {
      const shape = reductionOf(site);
      const key = `${world} ${rank} ${shape ?? ''}`;
      if (shape) counts.set(key, (counts.get(key) ?? 0) + calls);
    }
    for (const { communicator, peer, sent } of channels()) {
      const key = `${world} ${rank} ${communicator?.id ?? ''}`;
      if (peer === null) counts.set(key, Math.max(counts.get(key) ?? 0, sent));
    }
  }
  return counts;
}

export function isRebuilt(a: JobSnapshot, b: JobSnapshot): boolean {
  const builds = (snapshot: JobSnapshot): string =>
    [...new Set(reductionSites(snapshot).map(buildOf))].sort().join();
  return builds(a) !== builds(b);
}

function buildOf({ frames: [frame] }: CallSite): string {
  return frame ? frame.buildId || frame.module : '';
}

function groupsOf(
  sites: readonly CallSite[],
  identity: (site: CallSite) => string | null,
): Map<string, CallSite[]> {
  const lineOf = ({ location }: CallSite): number => location?.line ?? 0;
  const offsetOf = ({ frames }: CallSite): number => frames[0]?.offset ?? 0;
  const groups = new Map<string, CallSite[]>();
  for (const site of sites.toSorted((x, y) => lineOf(x) - lineOf(y) || offsetOf(x) - offsetOf(y))) {
    const key = identity(site);
    if (key !== null) groups.set(key, [...(groups.get(key) ?? []), site]);
  }
  return groups;
}

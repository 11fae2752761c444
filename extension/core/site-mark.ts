import type { CallSite } from './call-site';
import { groupBy, memoized } from './collections';
import type { JobSnapshot } from './job';
import { distinctLocations } from './source';

/** What finds a call site again in another run, also after an edit has moved its lines. It is plain JSON. */
export interface SiteMark {
  readonly key: string;
  /** The call and the functions that lead to it. */
  readonly functions: string;
  /** Its place among the `count` sites with those functions, in the order of their lines. */
  readonly index: number;
  readonly count: number;
}

export function markOf(snapshot: JobSnapshot, site: CallSite): SiteMark {
  const functions = functionsOf(site);
  const alike = sitesByFunctions(snapshot).get(functions) ?? [];
  return {
    key: site.key,
    functions,
    index: alike.findIndex(({ key }) => key === site.key),
    count: alike.length,
  };
}

/** Undefined if the run has not made the call, or has other such calls than the marked run had. */
export function findMarked(
  snapshot: JobSnapshot,
  { key, functions, index, count }: SiteMark,
): CallSite | undefined {
  const alike = sitesByFunctions(snapshot).get(functions) ?? [];
  return alike.find((site) => site.key === key) ?? (alike.length === count ? alike[index] : undefined);
}

const functionsOf = memoized(({ call, stack }: CallSite): string => {
  const own = stack.filter(({ library }) => !library);
  const frames = (own.length > 0 ? own : stack).map(({ location, caller, address }) => [
    location?.file ?? address?.module,
    caller,
  ]);
  return JSON.stringify([call, frames]);
});

const sitesByFunctions = memoized(({ processes }: JobSnapshot): Map<string, readonly CallSite[]> => {
  const sites = new Map(processes.flatMap((process) => process.sites.map(({ site }) => [site.key, site])));
  return groupBy([...sites.values()].sort(compareLines), functionsOf);
});

function compareLines(a: CallSite, b: CallSite): number {
  const [first, second] = [linesOf(a), linesOf(b)];
  const differing = first.findIndex((line, index) => line !== second[index]);
  const order =
    differing < 0 ? first.length - second.length : (first[differing] ?? 0) - (second[differing] ?? 0);
  return order || a.key.localeCompare(b.key);
}

const linesOf = memoized(({ stack }: CallSite): number[] =>
  distinctLocations(stack.map(({ location }) => location)).map(({ line }) => line),
);

// How a call path is named to the user, and found again by that name.
import type { CallSite } from './call-site';
import { groupBy, memoized } from './collections';
import type { Process } from './job';
import { lineKeyOf } from './sites';
import type { SourceLocation, StackFrame } from './source';
import { libraryOf } from './stack';
import { formatAddress, formatLocation, placeOf, shortName } from './wording';

const FURTHER_CALLERS = 'further callers';
const JOINTS = / (?:from|in|›) /;

const wordFor = memoized(({ library, location, caller }: StackFrame): string =>
  !library && location ? formatLocation(location) : shortName(caller ?? ''),
);

/**
 * A name for each site's place, by key. Paths from one line are told apart by the frames that they do not share:
 * `comm.c:5 from main.c:20`, `ksp.c:29 in VecMDot`.
 */
export function namePaths(sites: Iterable<CallSite>): Map<string, string> {
  const names = new Map<string, string>();
  const distinct = new Map([...sites].map((site) => [site.key, site]));
  for (const paths of groupBy(distinct.values(), lineKeyOf).values()) {
    const counts = new Map<string, number>();
    for (const word of paths.flatMap((site) => [...new Set(site.stack.map(wordFor))]))
      counts.set(word, (counts.get(word) ?? 0) + 1);
    const nameOf = (site: CallSite): string => {
      const telling = site.stack.filter((frame) => counts.get(wordFor(frame)) !== paths.length);
      // The rarest say most. They are named in the order of the stack.
      const countOf = (word: string): number => counts.get(word) ?? 0;
      const words = (library: boolean): string[] => {
        const all = [
          ...new Set(telling.flatMap((frame) => (frame.library === library && wordFor(frame)) || [])),
        ];
        const rarest = all.toSorted((a, b) => countOf(a) - countOf(b)).slice(0, 2);
        return all.filter((word) => rarest.includes(word));
      };
      const [inside, outside] = [words(true).reverse(), words(false)];
      const parts = [placeOf(site), inside.length > 0 && `in ${inside.join(' › ')}`];
      const others = site.cut === 'paths' && `from ${FURTHER_CALLERS}`;
      return [...parts, ...outside.map((word) => `from ${word}`), others].filter(Boolean).join(' ');
    };
    for (const [name, alike] of groupBy(paths, nameOf)) {
      alike.forEach(({ key }, index) =>
        names.set(key, alike.length > 1 ? `${name}, path ${index + 1}` : name),
      );
    }
  }
  return names;
}

const namesIn = memoized(({ sites }: Process) => namePaths(sites.map(({ site }) => site)));

export const namesAmong = memoized((processes: readonly Process[]) =>
  namePaths(processes.flatMap(({ sites }) => sites.map(({ site }) => site))),
);

/** The site's place, told apart from the process's other paths. */
export function pathNameIn(process: Process, site: CallSite): string {
  return namesIn(process).get(site.key) ?? placeOf(site);
}

/**
 * Whether a call comes through a place, in any form that RankScope prints: the file of the site's own line, a
 * line, function, library or address of any frame, or a path's name, which has several of these. Only
 * its number tells a path from its siblings, so such a name must be one that it has in these processes.
 */
export function isAt(site: CallSite, place: string, processes: readonly Process[]): boolean {
  if (/, path \d+$/.test(place))
    return [namesAmong(processes), ...processes.map(namesIn)].some((names) => names.get(site.key) === place);
  return hasPlace(site, place) || place.split(JOINTS).every((part) => hasPlace(site, part));
}

function hasPlace(site: CallSite, place: string): boolean {
  // `VecNorm (libpetsc.so+0x7c69b8)` is known by its address.
  const [, inBrackets] = / \(([^()]*(?:\+0x[\da-f]+|:\d+))\)$/.exec(place) ?? [];
  if (inBrackets) return hasPlace(site, inBrackets);
  // `VecNorm (libpetsc.so.3, 2 frames)`, `Allreduce (mpi4py)`.
  const [, entry, library] = /^(.+) \(([^(),]+)(?:, \d+ frames.*)?\)$/.exec(place) ?? [];
  if (entry && library && hasPlace(site, entry) && hasPlace(site, library)) return true;
  const tail = place.startsWith('/') ? place : `/${place.replace(/^(\.\.?\/)+/, '')}`;
  const isLine = (location: SourceLocation | null): boolean =>
    location !== null && `/${location.file}:${location.line}`.endsWith(tail);
  const isNamed = (frame: StackFrame): boolean =>
    [frame.caller, frame.caller && shortName(frame.caller), frame.library && libraryOf(frame)].includes(
      place,
    );
  return (
    isLine(site.location) ||
    site.caller === place ||
    (site.location !== null && `/${site.location.file}`.endsWith(tail)) ||
    (site.cut === 'paths' && place === FURTHER_CALLERS) ||
    site.frames.some((address) => formatAddress(address) === place) ||
    site.stack.some((frame) => isLine(frame.location) || isNamed(frame))
  );
}

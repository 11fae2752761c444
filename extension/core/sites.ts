import type { CallSite } from './call-site';
import { groupBy, memoized } from './collections';
import type { SourceLocation, StackFrame } from './source';
import { describeFrame, frameKey, libraryOf } from './stack';
import { formatAddress, formatLocation, placeOf, shortName } from './wording';

/** The same for all paths of one function from one line of the user's. */
export const lineKeyOf = memoized((site: Pick<CallSite, 'call' | 'location' | 'frames'>): string => {
  const { call, location, frames } = site;
  return `${call}@${frameKey({ location, address: frames[0] ?? null, caller: null, library: false })}`;
});

/** The same for paths that differ only inside libraries. To the user, their faults are one. */
export const ownPathOf = memoized((site: CallSite): string =>
  [lineKeyOf(site), ...site.stack.filter(({ library }) => !library).map(frameKey)].join('\n'),
);

/** The file of the machine code that makes the call, if that code has no source line. */
export function moduleOf(site: CallSite | null | undefined): string | undefined {
  const module = site?.frames[0]?.module;
  const hasLine = site?.stack.some(({ address, location }) => location && address?.module === module);
  return hasLine ? undefined : module;
}

/** Made by a shared library that is not the user's to change. */
export function isInForeignCode({ frames: [frame], stack }: CallSite): boolean {
  const isOwn = stack.some(({ address, library }) => !library && address?.module === frame?.module);
  return !isOwn && /\.so(\.|$)/.test(frame?.module ?? '');
}

/** In a language's binding of MPI, which passes on the data of the user's script and has none of its own. */
export function isInScript({ frames }: CallSite): boolean {
  return /\/mpi4py\/|\/(libffi|libmpi_java|Rmpi)[.-][^/]*$/.test(frames[0]?.module ?? '');
}

/**
 * Whether a call comes through a place, in any form that RankScope prints: a line, function, library or address
 * of any frame, or the file of the site's own line.
 */
export function isAt(site: CallSite, place: string): boolean {
  const tail = place.startsWith('/') ? place : `/${place.replace(/^(\.\.?\/)+/, '')}`;
  const isLine = (location: SourceLocation | null): boolean =>
    location !== null && `/${location.file}:${location.line}`.endsWith(tail);
  const names = (frame: StackFrame): unknown[] => [
    frame.caller,
    frame.caller && shortName(frame.caller),
    frame.library && libraryOf(frame),
    describeFrame(frame),
  ];
  // `VecNorm (libpetsc.so+0x7c69b8)` is known by its address.
  const [, inBrackets] = / \(([^()]*(?:\+0x[\da-f]+|:\d+))\)$/.exec(place) ?? [];
  if (inBrackets) return isAt(site, inBrackets);
  return (
    isLine(site.location) ||
    (site.location !== null && `/${site.location.file}`.endsWith(tail)) ||
    site.frames.some((address) => formatAddress(address) === place) ||
    site.stack.some((frame) => isLine(frame.location) || names(frame).includes(place))
  );
}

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
      const words = (library: boolean): string[] =>
        telling.flatMap((frame) => (frame.library === library && wordFor(frame)) || []);
      const inside = words(true).slice(-2).reverse();
      const outside = words(false).slice(0, 2);
      const parts = [placeOf(site), inside.length > 0 && `in ${inside.join(' › ')}`];
      const others = site.cut === 'paths' && 'from further callers';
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

function wordFor({ library, location, caller }: StackFrame): string {
  return !library && location ? formatLocation(location) : shortName(caller ?? '');
}

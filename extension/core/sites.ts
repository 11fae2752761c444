import type { CallSite } from './call-site';
import { memoized } from './collections';
import type { JobSnapshot } from './job';
import { frameKey } from './stack';
import { callAt, formatCount } from './wording';

/** The same for all paths of one function from one line of the user's. */
export const lineKeyOf = memoized((site: Pick<CallSite, 'call' | 'location' | 'frames'>): string => {
  const { call, location, frames } = site;
  return `${call}@${frameKey({ location, address: frames[0] ?? null, caller: null, library: false })}`;
});

/** The same for paths that differ only inside libraries. To the user, their faults are one. */
export const ownPathOf = memoized((site: CallSite): string => `${lineKeyOf(site)}\n${ownFramesOf(site)}`);

/** The same for all calls that a library makes for one call of the user's. Empty if no frame is the user's. */
export function ownFramesOf({ stack }: CallSite): string {
  return stack
    .filter(({ library }) => !library)
    .map(frameKey)
    .join('\n');
}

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

/** Made by an installed library for its own ends, with its own handles. */
export function isInInstalledLibrary(site: CallSite): boolean {
  return site.installed === true && isInForeignCode(site) && !isInScript(site);
}

/** None of the user's code runs between the two. */
export function areInOneLibraryCall(a: CallSite, b: CallSite): boolean {
  return [a, b].every(isInInstalledLibrary) && ownFramesOf(a) !== '' && ownFramesOf(a) === ownFramesOf(b);
}

/** Says where the probe's bounds on call paths were reached. */
export function describeCutPaths({ processes }: JobSnapshot): string[] {
  const bounds = {
    paths: 'are counted without their callers, since the limit on call paths was reached',
    depth: 'lack their outer callers, since the limit on the depth of a call path was reached',
  };
  return Object.entries(bounds).flatMap(([cut, effect]) => {
    const sites = processes.flatMap((process) => process.sites.filter(({ site }) => site.cut === cut));
    const [first] = sites;
    if (!first) return [];
    const calls = formatCount(sites.reduce((sum, totals) => sum + totals.calls, 0));
    const others = sites.some(({ site }) => lineKeyOf(site) !== lineKeyOf(first.site));
    return `Calls of ${callAt(first.site)}${others ? ' and others' : ''} ${effect}: ${calls} in all.`;
  });
}

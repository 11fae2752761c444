import type { CallSite } from '../../core/call-site';
import { groupBy, memoized } from '../../core/collections';
import type { CodeAddress } from '../../core/source';

/** As many as the probe searches for variables. */
const MAX_FRAMES = 16;

export interface OwnFrame extends CodeAddress {
  readonly file: string;
}

/** The frames of a site that have a line of the user's, innermost first. */
export const ownFramesOf = memoized(({ stack }: CallSite): readonly OwnFrame[] => {
  const own = stack.flatMap(({ address, location, library }) =>
    address && location && !library ? { ...address, file: location.file } : [],
  );
  const distinct = groupBy(own, ({ module, offset }) => `${module} ${offset}`);
  return [...distinct.values()].slice(0, MAX_FRAMES).map(([frame]) => frame);
});

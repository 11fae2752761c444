import type { CallSite } from '../../core/call-site';
import { memoized } from '../../core/collections';
import { formatLocation, placeOf } from '../../core/wording';
import { titleOf, traitsOf } from './describe';
import { nameOf } from './device-memory';
import type { OpenClObject } from './object';
import type { ObjectRegistry } from './registry';

const siteText = memoized((site: CallSite) => `${site.call} ${placeOf(site)}`.toLowerCase());
const ownText = memoized((object: OpenClObject) => `${titleOf(object)} ${traitsOf(object)}`.toLowerCase());

/** The objects whose title, variable, properties, handle or creation line hold every word of `filter`. */
export function findObjects(registry: ObjectRegistry, filter: string, withReleased: boolean): OpenClObject[] {
  const words = filter
    .toLowerCase()
    .split(/\s+/)
    .map((word) => ({ word, isHex: /^(0x)?[\da-f]+$/.test(word) }));
  return [...registry.objects].filter((object) => {
    if (!object.alive && !withReleased) return false;
    const own = object.kind === 'event' ? 'event' : `${ownText(object)} ${variableText(registry, object)}`;
    const site = object.site ? siteText(object.site) : '';
    return words.every(
      ({ word, isHex }) =>
        own.includes(word) || site.includes(word) || (isHex && object.handleText.includes(word)),
    );
  });
}

function variableText(registry: ObjectRegistry, object: OpenClObject): string {
  const line = object.variable ? formatLocation(object.variable.location) : '';
  return `${nameOf(registry, object) ?? ''} ${line}`.toLowerCase();
}

import type { CallSite } from '../../core/call-site';
import { countOf, formatCount } from '../../core/wording';
import { OBJECT_KINDS, type ObjectKind } from './metadata';
import type { ObjectCollection, OpenClObject } from './object';

/** More objects than this from one line are shown as one group. */
const MAX_UNGROUPED = 8;
const PAGE = 100;

/** Many objects from one line, or a numbered range of them. */
export interface Group {
  /** Unique among its siblings, and the same as the group grows. */
  readonly key: string;
  readonly kind: ObjectKind;
  readonly site: CallSite | null;
  /** `1,200 events`, or `101–200` for a range. */
  readonly title: string;
  readonly isRange: boolean;
  /** How many of its members are alive. */
  readonly alive: number;
  /** The number, from 0, of its first member within the whole group. */
  readonly first: number;
  members(): readonly OpenClObject[];
}

export type OutlineEntry = { readonly object: OpenClObject } | { readonly group: Group };

/** Lists objects by kind, then by creation line. Many objects from one line are shown as a group. */
export function outlineOf(collection: ObjectCollection | null, withReleased: boolean): OutlineEntry[] {
  return [...(collection?.bySite ?? [])]
    .sort(([, a], [, b]) => OBJECT_KINDS.indexOf(a.kind) - OBJECT_KINDS.indexOf(b.kind))
    .flatMap(([key, { kind, site, all, alive }]): OutlineEntry[] => {
      const size = withReleased ? all.length : alive.size;
      const members = (): readonly OpenClObject[] => (withReleased ? all : [...alive]);
      if (size <= MAX_UNGROUPED) return members().map((object) => ({ object }));
      return [
        {
          group: {
            key,
            kind,
            site,
            title: countOf(size, kind),
            alive: alive.size,
            isRange: false,
            first: 0,
            members,
          },
        },
      ];
    });
}

/** At most 100 entries: the members, or else ranges of them. */
export function openGroup(group: Group): OutlineEntry[] {
  const members = group.members();
  if (members.length <= PAGE) return members.map((object) => ({ object }));
  let step = PAGE;
  while (step * PAGE < members.length) step *= PAGE;
  return Array.from({ length: Math.ceil(members.length / step) }, (_, index) => {
    const start = index * step;
    const part = members.slice(start, start + step);
    const first = group.first + start;
    return {
      group: {
        ...group,
        key: `${first}+${step}`,
        title: `${formatCount(first + 1)}–${formatCount(first + part.length)}`,
        alive: part.filter((member) => member.alive).length,
        isRange: true,
        first,
        members: () => part,
      },
    };
  });
}

export function hasEntries(collection: ObjectCollection | null, withReleased: boolean): boolean {
  return [...(collection?.bySite.values() ?? [])].some(({ alive }) => withReleased || alive.size > 0);
}

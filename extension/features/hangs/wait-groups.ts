import { callOf } from '../../core/calls';
import { remember } from '../../core/collections';
import { sortedRanks, nameRanks } from '../../core/rank-set';
import type { RankGroup } from './dependency';
import type { Wait } from './waits';

/** If the waits at one line have more different partners than this, as in a ring, they are reported as one group. */
const MAX_GROUPS_PER_LINE = 4;

/** Waits at one line for the same ranks. */
export interface WaitGroup {
  readonly waits: readonly [Wait, ...Wait[]];
  readonly ranks: readonly number[];
  readonly waitsFor: readonly number[];
  /** One of `waitsFor` is enough. */
  readonly any: boolean;
}

/** Groups waits by line and partners, largest group first. Waits that differ in `kindOf` stay apart. */
export function groupWaits(waits: readonly Wait[], kindOf: (wait: Wait) => string = () => ''): WaitGroup[] {
  const groupKeys = new Map<RankGroup, number>();
  const contents = new Map<string, number>();
  const keyOf = (group: RankGroup): number =>
    remember(groupKeys, group, () =>
      remember(contents, `${group.mode} ${group.ranks.join()}`, () => contents.size),
    );
  const lines = new Map<string, Map<string, Wait[]>>();
  for (const wait of waits) {
    const line = remember(lines, `${wait.call.site.key} ${kindOf(wait)}`, () => new Map<string, Wait[]>());
    remember(line, wait.waitsFor.map(keyOf).join(), (): Wait[] => []).push(wait);
  }
  return [...lines.values()]
    .flatMap((line) => (line.size > MAX_GROUPS_PER_LINE ? [[...line.values()].flat()] : [...line.values()]))
    .flatMap(([first, ...others]) => (first ? [toWaitGroup([first, ...others])] : []))
    .sort((a, b) => b.ranks.length - a.ranks.length);
}

function toWaitGroup(waits: WaitGroup['waits']): WaitGroup {
  const groups = [...new Set(waits.flatMap(({ waitsFor }) => waitsFor))];
  const ranks = sortedRanks(waits.map(({ process }) => process.rank));
  const targets = sortedRanks(groups.flatMap((group) => group.ranks));
  const wildcard = groups.every(({ mode }) => mode === 'any');
  const others = wildcard && ranks.length === 1 ? targets.filter((rank) => rank !== ranks[0]) : targets;
  const waitsFor = others.length > 0 ? others : targets;
  const any = waitsFor.length > 1 && (wildcard || callOf(waits[0].call.site).completesAny);
  return { waits, ranks, waitsFor, any };
}

/** `rank 1`, `any of ranks 1–3`, `each other`. */
export function nameTargets({ ranks, waitsFor, any }: WaitGroup): string {
  if (waitsFor.join() === ranks.join()) return ranks.length > 1 ? 'each other' : 'itself';
  return `${any ? 'any of ' : ''}${nameRanks(waitsFor)}`;
}

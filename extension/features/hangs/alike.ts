import { callOf } from '../../core/calls';
import { remember } from '../../core/collections';
import { nameRanks } from '../../core/rank-set';
import type { RankGroup } from './obstacle';
import type { Wait } from './waits';

/** If the waits at one line have more different partners than this, as in a ring, they are reported as one group. */
const MOST_APART = 4;

/** Waits at one line for the same ranks. */
export interface AlikeWaits {
  readonly waits: readonly [Wait, ...Wait[]];
  readonly ranks: readonly number[];
  readonly waitsFor: readonly number[];
  /** One of `waitsFor` is enough. */
  readonly any: boolean;
}

/** Groups waits by line and partners, largest group first. Waits that differ in `kindOf` stay apart. */
export function groupAlike(waits: readonly Wait[], kindOf: (wait: Wait) => string = () => ''): AlikeWaits[] {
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
    .flatMap((line) => (line.size > MOST_APART ? [[...line.values()].flat()] : [...line.values()]))
    .flatMap(([first, ...others]) => (first ? [toAlike([first, ...others])] : []))
    .sort((a, b) => b.ranks.length - a.ranks.length);
}

function toAlike(waits: AlikeWaits['waits']): AlikeWaits {
  const groups = [...new Set(waits.flatMap(({ waitsFor }) => waitsFor))];
  const ranks = ascending(waits.map(({ process }) => process.rank));
  const targets = ascending(groups.flatMap((group) => group.ranks));
  const wildcard = groups.every(({ mode }) => mode === 'any');
  const others = wildcard && ranks.length === 1 ? targets.filter((rank) => rank !== ranks[0]) : targets;
  const waitsFor = others.length > 0 ? others : targets;
  const any = waitsFor.length > 1 && (wildcard || callOf(waits[0].call.site).completesAny);
  return { waits, ranks, waitsFor, any };
}

export function ascending(ranks: Iterable<number>): number[] {
  return [...new Set(ranks)].sort((a, b) => a - b);
}

/** `Ranks 0, 2–63`. */
export function titleOf(ranks: readonly number[]): string {
  return nameRanks(ranks).replace('r', 'R');
}

/** `rank 1`, `any of ranks 1–3`, `each other`. */
export function nameTargets({ ranks, waitsFor, any }: AlikeWaits): string {
  if (waitsFor.join() === ranks.join()) return ranks.length > 1 ? 'each other' : 'itself';
  return `${any ? 'any of ' : ''}${nameRanks(waitsFor)}`;
}

import { groupBy } from '../../../core/collections';
import type { RankStatus } from '../../../core/debugging';
import { formatRanks, nameRanks } from '../../../core/rank-set';
import type { SourceLocation } from '../../../core/source';
import type { ComparedRanks, Contents, Difference, Gap, RankAnswer } from './requests';

const MAX_GROUPS = 256;
const NUMBER = /^(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)(?: '.*')?$/;
const NOT_FINITE = /^-?(nan\(0x[\da-f]+\)|inf)$/;
const GAPS: Readonly<Record<Gap, (name: string) => string>> = {
  pointer: (name) =>
    `Of a pointer such as ${name}, only the first element is compared. Compare it by itself, with a length.`,
  opaque: (name) => `What ${name} points to has no known type, and is not compared.`,
  unreadable: (name) => `The memory of ${name} cannot be read.`,
  optimised: (name) => `${name} is optimised out. Build with -O0 or -Og.`,
};

type Answer = RankAnswer<Contents>;

/** The ranks that have the same value. */
export interface ValueGroup {
  /** The value or its start, or why there is none. */
  readonly text: string;
  readonly kind: 'value' | 'not-finite' | 'missing';
  /** Of an array or a string. */
  readonly length: number | null;
  /** Where it first differs from the commonest value, in words. */
  readonly difference: string | null;
  readonly ranks: readonly number[];
  /** The lines where the expression was evaluated, each with the ranks that are stopped there. */
  readonly places: readonly { readonly location: SourceLocation | null; readonly ranks: string }[];
}

export interface RankComparison {
  readonly expression: string;
  readonly summary: string;
  /** The most common value first; ranks without a value last. */
  readonly groups: readonly ValueGroup[];
  /** The value of each rank, if the values are numbers that differ. NaN marks a rank without one. */
  readonly plot: { readonly ranks: readonly number[]; readonly values: readonly number[] } | null;
  /** What the comparison does not cover. */
  readonly notes: readonly string[];
  readonly takesCount: boolean;
}

/** Groups equal values, and plots them if they differ. */
export function compareRanks(
  expression: string,
  { ranks: answers, takesCount }: ComparedRanks,
  all: readonly RankStatus[],
): RankComparison {
  const groups = [...groupBy(answers, keyOf).values()]
    .map(groupOf)
    .sort(
      (a, b) =>
        Number(a.kind === 'missing') - Number(b.kind === 'missing') || b.ranks.length - a.ranks.length,
    );
  const valued = groups.filter(({ kind }) => kind !== 'missing');
  const values = answers.map((one) => Number(NUMBER.exec(outcomeOf(one).text)?.[1]));
  const asked = new Set(answers.map(({ rank }) => rank));
  const absent = all.filter(({ rank }) => !asked.has(rank));
  const leftOut = (ranks: readonly RankStatus[], why: string): string | false =>
    ranks.length > 0 && `Left out, as ${why}: ${nameRanks(ranks.map(({ rank }) => rank))}.`;
  const compounds = answers.flatMap((one) => ('answer' in one && !one.answer.isScalar ? one.answer : []));
  const gaps = [...new Map(compounds.flatMap((one) => Object.entries(one.gaps) as [Gap, string][]))];
  const notes = [
    leftOut(
      absent.filter(({ state }) => state !== 'exited'),
      'not stopped',
    ),
    leftOut(
      absent.filter(({ state }) => state === 'exited'),
      'exited',
    ),
    ...gaps.map(([gap, name]) =>
      gap === 'pointer' && takesCount && name.replace(/^\((.*)\)$/, '$1') === expression
        ? 'Only the first element is compared. Give a length to compare them all.'
        : GAPS[gap](name),
    ),
    groups.length > MAX_GROUPS && `Only the ${MAX_GROUPS} commonest values are listed.`,
  ];
  const differs = new Set(values.filter((value) => !Number.isNaN(value))).size > 1;
  return {
    expression,
    summary: summaryOf(valued, gaps.length === 0),
    groups: groups.slice(0, MAX_GROUPS),
    plot: differs ? { ranks: answers.map(({ rank }) => rank), values } : null,
    notes: notes.filter((note) => note !== false),
    takesCount,
  };
}

function keyOf(one: Answer): string {
  return 'answer' in one && !one.answer.isScalar ? one.answer.digest : JSON.stringify(outcomeOf(one));
}

function outcomeOf(one: Answer): Pick<ValueGroup, 'text' | 'kind'> {
  if ('error' in one) return { text: one.error, kind: 'missing' };
  const { text } = one.answer;
  if (text === '<optimized out>') return { text: 'Optimised out. Build with -O0 or -Og.', kind: 'missing' };
  return NOT_FINITE.test(text)
    ? { text: text.includes('nan') ? 'NaN' : text, kind: 'not-finite' }
    : { text, kind: 'value' };
}

function groupOf(members: [Answer, ...Answer[]]): ValueGroup {
  const contents = 'answer' in members[0] ? members[0].answer : undefined;
  const places = [...groupBy(members, ({ location }) => JSON.stringify(location)).values()];
  return {
    ...outcomeOf(members[0]),
    length: contents?.length ?? null,
    difference: contents?.difference ? describeDifference(contents.difference) : null,
    ranks: members.map(({ rank }) => rank),
    places: places.map((here) => ({
      location: here[0].location,
      ranks: formatRanks(here.map(({ rank }) => rank)),
    })),
  };
}

function describeDifference({ from, own, other }: Difference): string {
  if (own.text === null) return `there is no ${other.name}, which is ${other.text} on rank ${from}`;
  if (other.text === null) return `${own.name} is ${own.text}, and rank ${from} has none`;
  const theirs = own.name === other.name ? other.text : `${other.name} is ${other.text}`;
  return `${own.name} is ${own.text}, but ${theirs} on rank ${from}`;
}

function summaryOf(valued: readonly ValueGroup[], isWhole: boolean): string {
  const count = valued.reduce((sum, { ranks }) => sum + ranks.length, 0);
  const [commonest, second] = valued;
  if (!commonest) return 'No rank has a value';
  if (count === 1) return `Only ${nameRanks(commonest.ranks)} has a value`;
  if (!second) return `Equal on ${count} ranks${isWhole ? '' : ', as far as compared'}`;
  const odd = valued.slice(1).flatMap(({ ranks }) => ranks);
  if (odd.length < commonest.ranks.length) return `Differs on ${nameRanks(odd)}`;
  return `${valued.length} values on ${count} ranks`;
}

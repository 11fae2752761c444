import { groupBy } from '../../../core/collections';
import type { RankStatus } from '../../../core/debugging';
import { formatRanks, nameRanks } from '../../../core/rank-set';
import type { SourceLocation } from '../../../core/source';
import type { RankAnswer } from './requests';

const MAX_GROUPS = 256;
const NUMBER = /^(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)(?: '.*')?$/;
const NOT_FINITE = /^-?(nan\(0x[\da-f]+\)|inf)$/;
/** gdb leaves out the end of a long array or string, and whatever is nested too deep. */
const ABRIDGED = /\.\.\.(?=[}),]|$)/;

/** The ranks that have the same value. */
export interface ValueGroup {
  /** The value as gdb prints it, or why there is none. */
  readonly text: string;
  readonly kind: 'value' | 'not-finite' | 'missing';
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
}

/** Groups equal values, and plots them if they differ. */
export function compareRanks(
  expression: string,
  answers: readonly RankAnswer<string>[],
  all: readonly RankStatus[],
): RankComparison {
  const groups = [...groupBy(answers, (one) => JSON.stringify(outcomeOf(one))).values()]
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
  const notes = [
    leftOut(
      absent.filter(({ state }) => state !== 'exited'),
      'not stopped',
    ),
    leftOut(
      absent.filter(({ state }) => state === 'exited'),
      'exited',
    ),
    valued.some(({ text }) => ABRIDGED.test(text)) &&
      'Long values are compared only as far as gdb prints them. Inspect as Buffer shows a whole array.',
    groups.length > MAX_GROUPS && `Only the ${MAX_GROUPS} commonest values are listed.`,
  ];
  const differs = new Set(values.filter((value) => !Number.isNaN(value))).size > 1;
  return {
    expression,
    summary: summaryOf(valued),
    groups: groups.slice(0, MAX_GROUPS),
    plot: differs ? { ranks: answers.map(({ rank }) => rank), values } : null,
    notes: notes.filter((note) => note !== false),
  };
}

function outcomeOf(one: RankAnswer<string>): Pick<ValueGroup, 'text' | 'kind'> {
  if ('error' in one) return { text: one.error, kind: 'missing' };
  // A C++ reference is printed with its address, which says nothing about the value.
  const text = one.answer.replace(/^@0x[\da-f]+: /, '');
  if (text === '<optimized out>') return { text: 'Optimised out. Build with -O0 or -Og.', kind: 'missing' };
  return NOT_FINITE.test(text)
    ? { text: text.includes('nan') ? 'NaN' : text, kind: 'not-finite' }
    : { text, kind: 'value' };
}

function groupOf(members: [RankAnswer<string>, ...RankAnswer<string>[]]): ValueGroup {
  const places = [...groupBy(members, ({ location }) => JSON.stringify(location)).values()];
  return {
    ...outcomeOf(members[0]),
    ranks: members.map(({ rank }) => rank),
    places: places.map((here) => ({
      location: here[0].location,
      ranks: formatRanks(here.map(({ rank }) => rank)),
    })),
  };
}

function summaryOf(valued: readonly ValueGroup[]): string {
  const count = valued.reduce((sum, { ranks }) => sum + ranks.length, 0);
  const [commonest, second] = valued;
  if (!commonest) return 'No rank has a value';
  if (count === 1) return `Only ${nameRanks(commonest.ranks)} has a value`;
  if (!second) return `Equal on ${count} ranks${ABRIDGED.test(commonest.text) ? ', as far as printed' : ''}`;
  const odd = valued.slice(1).flatMap(({ ranks }) => ranks);
  if (odd.length < commonest.ranks.length) return `Differs on ${nameRanks(odd)}`;
  return `${valued.length} values on ${count} ranks`;
}

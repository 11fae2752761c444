import { groupBy } from '../../../core/collections';
import { differenceOf, type MessageRow, sumOf, type Sums } from '../../../core/message-totals';
import { compareSignatures, type Difference } from '../signatures';

/** The rows of two ranks that count the same messages or collectives. For messages, the sender's are on the left. */
export interface Rows {
  readonly left: readonly MessageRow[];
  readonly right: readonly MessageRow[];
}

/**
 * How the two sides are known to relate. `subset`: all that the right has is on the left. `same`: both have the same.
 * `same-order`: in the same order, too.
 */
export type Relation = 'subset' | 'same' | 'same-order';

/** Something of a row on the right belongs to a row on the left that does not fit it. */
export interface Misfit extends Rows {
  /** At least this many. */
  readonly count: number;
}

interface Rules {
  readonly relation: Relation;
  /** Whether the two rows may hold the same message. */
  readonly mayMeet: (left: MessageRow, right: MessageRow) => boolean;
  /** Whether that would be right. */
  readonly fits: (left: MessageRow, right: MessageRow) => boolean;
}

/**
 * Joins the rows that may rightly meet into groups. In a correct program nothing passes between groups, so each has the
 * same sums on both sides. Returns the rows that a group's excess may come from, and the groups without a fault.
 */
export function findMisfits(rows: Rows, rules: Rules): { misfits: Misfit[]; balanced: Rows[] } {
  const { relation, mayMeet, fits } = rules;
  const groups = groupsOf(rows, (a, b) => mayMeet(a, b) && fits(a, b)).map((group) => {
    const excess = differenceOf(sumOf(group.right), sumOf(group.left));
    const differs = relation !== 'subset' && !isZero(excess, relation);
    const takes = excess.count > 0 || (excess.count === 0 && differs);
    return { group, excess, differs, takes, loses: excess.count < 0 || (excess.count === 0 && differs) };
  });
  const misfits = groups
    .filter(({ takes }) => takes)
    .flatMap((taker): Misfit[] => {
      const right = suspects(taker.group, 'right', taker.excess, relation);
      const losers = groups.filter((other) => other !== taker && other.loses);
      const opposite = losers.filter(({ excess }) => isZero(sumOf([excess, taker.excess]), relation));
      const left = (opposite.length > 0 ? opposite : losers)
        .flatMap(({ group }) => suspects(group, 'left', taker.excess, relation))
        .filter((row) => right.some((other) => mayMeet(row, other)));
      const met = right.filter((row) => left.some((other) => mayMeet(other, row)));
      return left.length > 0 ? [{ left, right: met, count: Math.max(1, taker.excess.count) }] : [];
    });
  return {
    misfits,
    balanced: groups.filter(({ differs, takes }) => !differs && !takes).map(({ group }) => group),
  };
}

/** Takes out the rows whose sums the other side has as often. With a single one on each side, they are a pair. */
export function pairOff(
  { left, right }: Rows,
  relation: Relation,
): Rows & { readonly pairs: readonly (readonly [MessageRow, MessageRow])[] } {
  const print = (row: MessageRow): string => fingerprintOf(row, relation);
  const [lefts, rights] = [groupBy(left, print), groupBy(right, print)];
  const isLeftOver = (row: MessageRow): boolean =>
    lefts.get(print(row))?.length !== rights.get(print(row))?.length;
  const pairs = [...lefts].flatMap(([key, [row, ...others]]) => {
    const [partner, ...rivals] = rights.get(key) ?? [];
    return partner && others.length + rivals.length === 0 ? [[row, partner] as const] : [];
  });
  return { left: left.filter(isLeftOver), right: right.filter(isLeftOver), pairs };
}

/** The closest relation that the sums bear out. `subset` is the caller's to know. */
export function relationOf({ left, right }: Rows): Relation {
  const excess = differenceOf(sumOf(right), sumOf(left));
  if (isZero(excess, 'same-order')) return 'same-order';
  return isZero(excess, 'same') ? 'same' : 'subset';
}

/** How the type signatures differ within the first `bytes`. */
export function differenceOfTypes(
  left: MessageRow,
  right: MessageRow,
  bytes: number,
): Difference | undefined {
  if (!left.datatype || !right.datatype || left.datatype === right.datatype) return undefined;
  return compareSignatures(
    { datatype: left.datatype, count: bytes / left.datatype.size },
    { datatype: right.datatype, count: bytes / right.datatype.size },
  );
}

export function fingerprintOf({ count, hashes, weighted }: Sums, relation: Relation): string {
  return `${count} ${hashes} ${relation === 'same-order' ? weighted : 0}`;
}

function isZero({ count, hashes, weighted }: Sums, relation: Relation): boolean {
  return count === 0 && hashes === 0 && (relation !== 'same-order' || weighted === 0);
}

/** The rows of one side that may hold the excess: those that are the excess, or else those without an equal. */
function suspects(group: Rows, side: keyof Rows, excess: Sums, relation: Relation): readonly MessageRow[] {
  const unpaired = pairOff(group, relation)[side];
  const whole = unpaired.filter((row) => isZero(differenceOf(row, excess), relation));
  // Without the order, a row of one message is like any message of a busy row.
  return whole.length > 0 && relation === 'same-order' ? whole : unpaired.length > 0 ? unpaired : group[side];
}

/** Splits the rows into the smallest groups between which no two are `joined`. */
export function groupsOf({ left, right }: Rows, joined: Rules['fits']): Rows[] {
  const [lefts, rights] = [new Set(left), new Set(right)];
  const take = (from: Set<MessageRow>, test: (row: MessageRow) => boolean): MessageRow[] =>
    [...from].filter((row) => test(row) && from.delete(row));
  const groups: Rows[] = [];
  for (const first of lefts) {
    lefts.delete(first);
    const group = { left: [first], right: [] as MessageRow[] };
    // The list grows while it is walked.
    for (const row of group.left) {
      for (const other of take(rights, (candidate) => joined(row, candidate))) {
        group.right.push(other);
        group.left.push(...take(lefts, (candidate) => joined(candidate, other)));
      }
    }
    groups.push(group);
  }
  return [...groups, ...[...rights].map((row) => ({ left: [], right: [row] }))];
}

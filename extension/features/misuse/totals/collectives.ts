import { callOf } from '../../../core/calls';
import { groupBy, memoized } from '../../../core/collections';
import { differenceOf, type MessageRow, sumOf, without } from '../../../core/message-totals';
import { nameRanks } from '../../../core/rank-set';
import { countOf, formatCount } from '../../../core/wording';
import { allMembersOf, ARGUMENTS, disagreement, type CollectiveCall } from '../collective-mismatch';
import { alsoOn, type Occurrence } from '../finding-collector';
import { SAME_TYPES_REQUIRED } from '../message-mismatch';
import { type Difference, explainDifference, nameOf } from '../signatures';
import { type CountedRank, eitherCall } from './counted-rank';
import {
  differenceOfTypes,
  findMisfits,
  fingerprintOf,
  pairOff,
  relationOf,
  type Rows,
} from './unbalanced-rows';

/** One rank's collectives on the communicators that have the same members. */
interface Member {
  readonly counted: CountedRank;
  readonly rows: readonly MessageRow[];
}

type Ranks = readonly [number, number];

const keyOfMembers = memoized((members: readonly number[]) => members.toSorted((a, b) => a - b).join());

/** Reports the collectives on which ranks disagree. Returns the ranks that could not be compared. */
export async function checkCollectives(
  ranks: readonly CountedRank[],
  report: (fault: Occurrence) => void,
): Promise<number[]> {
  const keyOf = ({ kind, communicator }: MessageRow): string =>
    kind === 'collective' && communicator ? keyOfMembers(allMembersOf(communicator)) : '';
  const all = ranks.flatMap((counted) =>
    [...groupBy(counted.totals.rows, keyOf)].flatMap(([key, rows]) => (key ? { key, counted, rows } : [])),
  );
  const uncompared: number[] = [];
  for (const members of groupBy(all, ({ key }) => key).values()) {
    // After a crash, neighbours in this order have the most calls in common.
    const sorted = members.map((member) => ({ ...member, calls: sumOf(member.rows).count }));
    sorted.sort((a, b) => a.calls - b.calls);
    const faults: Occurrence[] = [];
    for (const [index, a] of sorted.entries()) {
      const b = sorted[index + 1];
      if (!b) break;
      const rows = await commonRows(a, b);
      const isWhole = relationOf(rows) !== 'subset';
      if (!isWhole) uncompared.push(a.counted.rank, b.counted.rank);
      faults.push(...(isWhole ? compare(rows, [a.counted.rank, b.counted.rank]) : compareWithLeader(a, b)));
    }
    // Once ranks have made different calls, all else only follows from that.
    const diverged = faults.filter(({ variant }) => variant === 'call').slice(0, 1);
    (diverged.length > 0 ? diverged : [...faults, ...(await checkCounts(members))]).forEach(report);
  }
  return uncompared;
}

async function commonRows(a: Member, b: Member): Promise<Rows> {
  const rows = { left: a.rows, right: b.rows };
  if (relationOf(rows) !== 'subset') return rows;
  return { left: await rowsReachedBy([b], a), right: await rowsReachedBy([a], b) };
}

/** The member's rows, without its last calls that one of the others never made. */
async function rowsReachedBy(others: readonly Member[], { counted, rows }: Member): Promise<MessageRow[]> {
  const recent = (await counted.totals.recent()).filter(({ row }) => row.kind === 'collective');
  const ahead = [...groupBy(recent, ({ communicator }) => communicator)].flatMap(([communicator, calls]) => {
    const reached = others.reduce(
      (least, other) => Math.min(least, other.counted.lastCollectiveOn(communicator)),
      Infinity,
    );
    return calls.filter(({ number }) => number > reached);
  });
  return without(rows, ahead);
}

function compare(all: Rows, ranks: Ranks): Occurrence[] {
  // Rows with equal sums hold the very same collectives.
  const { pairs, ...rest } = pairOff(all, 'same');
  const rules = { relation: 'same', mayMeet: () => true } as const;
  const fitsExactly = (a: MessageRow, b: MessageRow): boolean => isSameCall(a, b) && !differenceIn(a, b);
  return [...pairs.map(([a, b]) => ({ left: [a], right: [b] })), rest].flatMap((rows) => {
    const { misfits, balanced } = findMisfits(rows, { ...rules, fits: fitsInBits });
    const benign = balanced.flatMap((group) => findMisfits(group, { ...rules, fits: fitsExactly }).misfits);
    return [
      ...[...misfits, ...benign].flatMap((misfit) => describeMisfit(misfit, ranks)),
      ...balanced.flatMap((group) => compareAmounts(group, ranks)),
    ];
  });
}

/** A root may run further ahead than its recent calls go. What it has made less often than `behind` still shows. */
function compareWithLeader(behind: Member, leader: Member): Occurrence[] {
  const members = behind.rows[0]?.communicator;
  const key = members && keyOfMembers(allMembersOf(members));
  const isCovered = behind.counted.process
    .channels()
    .every(
      ({ peer, communicator, sent }) =>
        peer !== null ||
        (communicator &&
          (keyOfMembers(allMembersOf(communicator)) !== key ||
            sent <= leader.counted.lastCollectiveOn(communicator))),
    );
  if (!isCovered || leader.counted.lacks('sent')) return [];
  const rules = { relation: 'subset', mayMeet: () => true, fits: fitsInBits } as const;
  return findMisfits({ left: leader.rows, right: behind.rows }, rules).misfits.flatMap(({ left, right }) => {
    const alike = left.filter((row) => right.some((other) => variantOf(row, other) !== 'call'));
    return describeMisfit({ left: alike.length > 0 ? alike : left, right }, [
      leader.counted.rank,
      behind.counted.rank,
    ]);
  });
}

function fitsInBits(a: MessageRow, b: MessageRow): boolean {
  return isSameCall(a, b) && (differenceIn(a, b)?.benign ?? true);
}

function callIn({ site, peer, operator, communicator }: MessageRow): CollectiveCall | undefined {
  return communicator ? { site, root: peer, operator, communicator } : undefined;
}

function variantOf(a: MessageRow, b: MessageRow): ReturnType<typeof disagreement> {
  const [first, second] = [callIn(a), callIn(b)];
  return first && second && disagreement(first, second);
}

function isSameCall(a: MessageRow, b: MessageRow): boolean {
  return !variantOf(a, b);
}

function differenceIn(a: MessageRow, b: MessageRow): Difference | undefined {
  return differenceOfTypes(a, b, Math.min(a.leastBytes, b.leastBytes));
}

function describeMisfit(rows: Rows, ranks: Ranks): Occurrence[] {
  const [[a], [b]] = [rows.left, rows.right];
  if (!a || !b) return [];
  const variant = variantOf(a, b);
  const side = (all: Rows['left'], rank: number): string => `${eitherCall(all)} on rank ${rank}`;
  const [left, right] = [side(rows.left, ranks[0]), side(rows.right, ranks[1])];
  if (variant) {
    const [first, second] = [a, b].map(callIn).map((call) => (call ? ARGUMENTS[variant](call) : ''));
    const text = `Ranks disagree on the ${variant} of a collective: ${left}${first ?? ''}, but ${right}${second ?? ''}.`;
    return [faultOf(rows, ranks, variant, text)];
  }
  const difference = differenceIn(a, b);
  if (!difference || !a.datatype || !b.datatype) return [];
  const text =
    `Ranks disagree on the types of a collective: ${left} has ${nameOf(a.datatype)}, but ${right} has ` +
    `${nameOf(b.datatype)}${explainDifference(difference, a, b)}.${difference.benign ? ` ${SAME_TYPES_REQUIRED}` : ''}`;
  return [
    {
      ...faultOf(rows, ranks, `data ${difference.benign}`, text),
      severity: difference.benign ? 'warning' : 'error',
    },
  ];
}

/** Both sides of `group` hold the same collectives, which are all of one function. */
function compareAmounts(group: Rows, ranks: Ranks): Occurrence[] {
  const { weighted, amounts } = differenceOf(sumOf(group.right), sumOf(group.left));
  if (
    weighted === 0 ||
    [...group.left, ...group.right].some((row) => row.hasUnknownAmount || countsVary(row))
  )
    return [];
  const rows = pairOff(group, 'same-order');
  const size =
    amounts === 0 ? 'other amounts' : `${formatCount(Math.abs(amounts))} B ${amounts > 0 ? 'more' : 'less'}`;
  const text =
    `Ranks disagree on the amount of a collective: over ${countOf(sumOf(rows.right).count, 'call')}, ` +
    `${eitherCall(rows.right)} on rank ${ranks[1]} has ${size} than ${eitherCall(rows.left)} on rank ${ranks[0]}. ` +
    'In a collective the two must be the same.';
  return [faultOf(rows, ranks, 'data false', text)];
}

function countsVary({ site }: MessageRow): boolean {
  return callOf(site).collective?.countsVary === true;
}

/** Where each rank has its own counts, all that is sent must be all that is expected. */
async function checkCounts(members: readonly [Member, ...Member[]]): Promise<Occurrence[]> {
  const communicator = members[0].rows[0]?.communicator;
  if (communicator?.members.length !== members.length || communicator.remoteMembers) return [];
  if (!members.some(({ rows }) => rows.some(countsVary))) return [];
  const isLevel = members.every(
    ({ rows }) => relationOf({ left: rows, right: members[0].rows }) !== 'subset',
  );
  const all: (MessageRow & { rank: number })[] = [];
  for (const member of members) {
    const rows = isLevel ? member.rows : await rowsReachedBy(members, member);
    for (const row of rows.filter(countsVary)) all.push({ ...row, rank: member.counted.rank });
  }
  // The calls of a line that all ranks make together are checked by themselves, and the others by function.
  const lines = [...groupBy(all, (row) => fingerprintOf(row, 'same')).values()];
  const others = lines.filter((rows) => rows.length !== members.length).flat();
  return [
    ...lines.filter((rows) => rows.length === members.length),
    ...groupBy(others, ({ site }) => callOf(site).standardName).values(),
  ].flatMap((rows): Occurrence[] => {
    const prints = [...groupBy(rows, ({ rank }) => rank).values()].map((own) =>
      fingerprintOf(sumOf(own), 'same'),
    );
    const isWhole = prints.length === members.length && new Set(prints).size === 1;
    if (!isWhole || sumOf(rows).weighted === 0 || rows.some(({ hasUnknownAmount }) => hasUnknownAmount))
      return [];
    const describe = (ranks: readonly number[]): string =>
      `Ranks disagree on the counts of a collective: in some call of ${eitherCall(rows)} on ${nameRanks(ranks)}, ` +
      'a rank sends another amount than its receiver expects. In a collective the two must be the same.';
    const sites = [...new Map(rows.map(({ site }) => [site.key, site])).values()];
    return [
      {
        kind: 'collective-mismatch',
        severity: 'error',
        sites,
        ranks: rows.map(({ rank }) => rank),
        describe,
      },
    ];
  });
}

function faultOf({ left, right }: Rows, ranks: Ranks, variant: string, text: string): Occurrence {
  return {
    kind: 'collective-mismatch',
    severity: 'error',
    variant,
    ranks,
    sites: [...left, ...right].map(({ site }) => site).sort((a, b) => a.key.localeCompare(b.key)),
    calls: [
      { rank: ranks[0], site: left[0]?.site },
      { rank: ranks[1], site: right[0]?.site },
    ],
    describe: (all) => text + alsoOn(ranks, all),
  };
}

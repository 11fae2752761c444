import { aboutLaunches, nameLaunches, nameProcesses } from '../../core/launches';
import { titleOfRanks } from '../../core/rank-set';
import type { SourceLocation } from '../../core/source';
import { countOf, formatCount, formatSeconds, placeOf } from '../../core/wording';
import type { LaunchBalance, RankBalance } from '../timeline';

// The "Who is slow" table, in the words that the report and the Job panel share.

/** Room for the two ranks with most time outside MPI, the one with least, and the others. */
const MIN_ROWS_PER_LAUNCH = 4;
/** A share of the launch's time from which waiting is pointed out although no rank is slow. */
const MUCH_WAITING = 0.25;
const LONG_WAIT_SECONDS = 0.1;
/** Of the median number of polls that found nothing. */
const FEW_POLLS = 0.25;

export interface SlowRow {
  /** Null for a row that sums up several ranks. */
  readonly process: number | null;
  readonly label: string;
  readonly slow: boolean;
  readonly outside: string;
  readonly inMpi: string;
  readonly waiting: string;
  /** How its time outside MPI compares with the mean. */
  readonly imbalance: string;
  /** Of the launch's time; `transfer` is the time in MPI that is not waiting. */
  readonly shares: Readonly<Record<'outside' | 'transfer' | 'waiting', number>>;
  readonly awaitedAt: readonly {
    readonly call: string;
    readonly location: SourceLocation | null;
    readonly place: string;
    readonly seconds: string;
  }[];
}

export interface SlowTable {
  /** Who is slow, if anyone, and by how much. */
  readonly verdicts: readonly string[];
  readonly rows: readonly SlowRow[];
  /** What is estimated, and which launches are left out. */
  readonly notes: readonly string[];
  /** Whether more rows would show more. */
  readonly isShortened: boolean;
}

/** About `maxRows` rows. The launches that lose most time to a slow rank come first. */
export function slowTable(launches: readonly LaunchBalance[], maxRows: number): SlowTable {
  const ordered = launches.toSorted((a, b) => +hasSlowRank(b) - +hasSlowRank(a) || lossOf(b) - lossOf(a));
  const allFit = launches.reduce((sum, { ranks }) => sum + ranks.length, 0) <= maxRows;
  const rowsEach = allFit ? maxRows : Math.max(MIN_ROWS_PER_LAUNCH, Math.floor(maxRows / launches.length));
  let room = maxRows;
  const shown = ordered.filter(
    ({ ranks }, index) => (room -= Math.min(rowsEach, ranks.length)) >= 0 || index === 0,
  );
  const rest = ordered.slice(shown.length);
  const restWithSlow = rest.filter(hasSlowRank).flatMap(({ ranks }) => ranks[0]?.process ?? []);
  const restNote =
    `${countOf(rest.length, 'more launch is', 'more launches are')} not listed. ` +
    (restWithSlow.length > 0
      ? `There are slow ranks in ${nameLaunches(restWithSlow)}.`
      : 'No rank is slow there.');
  return {
    verdicts: launches.length > 1 ? verdictsOfSeveral(shown) : shown.flatMap(verdictOf),
    rows: shown.flatMap((launch) => rowsOf(launch, rowsEach)),
    notes: [...describeEstimates(shown), ...(rest.length > 0 ? [restNote] : [])],
    isShortened: rest.length > 0 || shown.some(({ ranks }) => ranks.length > rowsEach),
  };
}

/** By how much the most time outside MPI exceeds the mean, as a fraction of the mean. */
export function imbalanceOf({ outside: { mean, most } }: LaunchBalance): number {
  return mean > 0 ? Math.max(0, most / mean - 1) : 0;
}

function lossOf({ outside: { mean, most } }: LaunchBalance): number {
  return Math.max(0, most - mean);
}

function hasSlowRank({ ranks }: LaunchBalance): boolean {
  return ranks.some(({ slow }) => slow);
}

function verdictsOfSeveral(launches: readonly LaunchBalance[]): string[] {
  const withSlow = launches.filter(hasSlowRank);
  return withSlow.length > 0 ? withSlow.flatMap(verdictOf) : ['No rank of any launch stands out as slow.'];
}

/** What may hide behind an even time outside MPI. */
function caveatOf({ ranks }: LaunchBalance): string {
  const byPolls = ranks.toSorted((a, b) => a.emptyPolls - b.emptyPolls);
  const [least, median] = [byPolls[0], byPolls[ranks.length >> 1]];
  if (least && median?.doubt === 'polls') {
    const hint =
      least.emptyPolls < FEW_POLLS * median.emptyPolls
        ? `. Rank ${least.process.rank} polls in vain least: ${countOf(least.emptyPolls, 'time')}, against a median of ${formatCount(median.emptyPolls)}`
        : '';
    return `, but polling can hide one${hint}`;
  }
  const share = meanOf(ranks, 'waiting') / (meanOf(ranks, 'outside') + meanOf(ranks, 'inMpi'));
  return share >= MUCH_WAITING && meanOf(ranks, 'waiting') >= LONG_WAIT_SECONDS
    ? `, though the ranks wait for ${percent(share)} of their time`
    : '';
}

function verdictOf(launch: LaunchBalance): string[] {
  const { ranks, outside, seconds } = launch;
  if (ranks.length < 2) return [];
  const slow = ranks.filter((rank) => rank.slow);
  const isExact = ranks.every(({ doubt }) => !doubt);
  const most = timeText(
    slow.reduce((longest, rank) => Math.max(longest, rank.outside), 0),
    isExact,
  );
  const who =
    slow.length > 0
      ? `${titleOfRanks(slow.map(({ process }) => process.rank))} ${slow.length > 1 ? `are slow: up to ${most}` : `is slow: ${most}`} ` +
        `outside MPI, against a median of ${formatSeconds(outside.median)}.`
      : `No rank stands out as slow${caveatOf(launch)}.`;
  const imbalance = `The imbalance is ${percent(imbalanceOf(launch))}, or ${timeText(lossOf(launch), isExact)} of ${formatSeconds(seconds)}.`;
  return [
    aboutLaunches(
      ranks.slice(0, 1).map(({ process }) => process),
      `${who} ${imbalance}`,
    ),
  ];
}

/** Every rank in order, or else those that stand out, and the mean of the others. */
function rowsOf(launch: LaunchBalance, maxRows: number): SlowRow[] {
  const single = (rank: RankBalance): SlowRow => {
    const { process, slow, awaitedAt } = rank;
    return {
      process: process.id,
      label: process.oneOfSeveral ? `${process.world}/${process.rank}` : `${process.rank}`,
      slow,
      ...cellsOf([rank], launch),
      awaitedAt: awaitedAt.map(({ site, seconds, isExact }) => ({
        call: site.call,
        location: site.location,
        place: placeOf(site),
        seconds: timeText(seconds, isExact),
      })),
    };
  };
  if (launch.ranks.length <= maxRows) return launch.ranks.map(single);
  // A rank may keep all others waiting from inside a call, as when it writes a file.
  const awaited = ({ slow, awaitedAt }: RankBalance): number => (slow ? 0 : (awaitedAt[0]?.seconds ?? 0));
  const sorted = launch.ranks.toSorted(
    (a, b) => +b.slow - +a.slow || awaited(b) - awaited(a) || b.outside - a.outside,
  );
  const others = sorted.slice(maxRows - 2, -1);
  const label = `${formatCount(others.length)} others, mean`;
  return [
    ...sorted.slice(0, maxRows - 2).map(single),
    { process: null, label, slow: false, ...cellsOf(others, launch), awaitedAt: [] },
    ...sorted.slice(-1).map(single),
  ];
}

function cellsOf(
  ranks: readonly RankBalance[],
  { outside: { mean }, seconds }: LaunchBalance,
): Pick<SlowRow, 'outside' | 'inMpi' | 'waiting' | 'imbalance' | 'shares'> {
  const [outside, inMpi, waiting] = [
    meanOf(ranks, 'outside'),
    meanOf(ranks, 'inMpi'),
    meanOf(ranks, 'waiting'),
  ];
  const lead = mean > 0 ? Math.round(100 * (outside / mean - 1)) : 0;
  const whole = Math.max(seconds, outside + inMpi) || 1;
  return {
    outside: timeText(
      outside,
      ranks.every(({ doubt }) => !doubt),
    ),
    inMpi: formatSeconds(inMpi),
    waiting: timeText(
      waiting,
      ranks.every(({ waitingIsExact }) => waitingIsExact),
    ),
    imbalance: lead === 0 ? '0%' : `${lead > 0 ? '+' : '−'}${formatCount(Math.abs(lead))}%`,
    shares: { outside: outside / whole, transfer: (inMpi - waiting) / whole, waiting: waiting / whole },
  };
}

export function describeEstimates(launches: readonly LaunchBalance[]): string[] {
  const ranks = launches.flatMap((launch) => launch.ranks);
  const about = (holds: (rank: RankBalance) => boolean, sentence: (who: string) => string): string[] => {
    const processes = ranks.filter(holds).map(({ process }) => process);
    return processes.length > 0 ? [sentence(nameProcesses(processes))] : [];
  };
  return [
    ...about(
      ({ waitingIsExact, awaitedAt }) => !waitingIsExact || awaitedAt.some(({ isExact }) => !isExact),
      () => 'Waiting marked ≈ is an estimate: not for every call is it known when the other ranks came.',
    ),
    ...about(
      ({ doubt }) => doubt === 'threads',
      (who) =>
        `Several threads of ${who} call MPI. Their times in MPI are summed, and the time outside is an estimate.`,
    ),
    ...about(
      ({ doubt }) => doubt === 'end',
      (who) => `It is not known just when ${who} ended, so the time outside MPI is an estimate.`,
    ),
    ...about(
      ({ doubt }) => doubt === 'polls',
      (who) => `The time between the polls of ${who} counts as outside MPI, even if it was spent waiting.`,
    ),
  ];
}

function meanOf(ranks: readonly RankBalance[], field: 'outside' | 'inMpi' | 'waiting'): number {
  return ranks.reduce((sum, rank) => sum + rank[field], 0) / ranks.length;
}

function timeText(seconds: number, isExact: boolean): string {
  return `${isExact ? '' : '≈ '}${formatSeconds(Math.max(0, seconds))}`;
}

function percent(fraction: number): string {
  return `${formatCount(Math.round(100 * fraction))}%`;
}

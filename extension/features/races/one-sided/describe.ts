import type { AccessRecord } from '../../../core/one-sided';
import { isInInstalledLibrary } from '../../../core/sites';
import { callAt, countOf, formatCount } from '../../../core/wording';
import { alsoOn, type Occurrence } from '../../misuse';
import { basicTypeOf, isAtomic, type SharedBytes, writes } from './conflicts';
import { type Access, isLocked } from './rank-history';
import type { Race } from './search';

export function occurrenceOf(race: Race): Occurrence {
  const { a, b, conflict, shared } = race;
  const isOneRank = a.origin === b.origin;
  // Which of two ranks came first may differ from one time to the next.
  const isReversed = !isOneRank && !a.missedBy && orderOf(a, b) > 0;
  const [first, second] = isReversed ? [b, a] : [a, b];
  const ranks = [first, second].map(({ origin }) => origin.process.rank);
  const sites = [first.record.site, second.record.site];
  const flush = a.missedBy?.site;
  // Libraries mix operators where they know that the MPI allows it.
  const isLibrarys = conflict === 'operator' && sites.every(isInInstalledLibrary);
  const text =
    `${nameAccess(first)} ${verbOf(first.record)} ${nameBytes(shared, a.record)}, which ${nameAccess(second, isOneRank && sites[0] === sites[1])} ` +
    `${verbOf(second.record)} ${whenOf(a.record)}. ${causeOf({ ...race, a: first, b: second }, a)}`;
  return {
    kind: 'rma-race',
    severity: isLibrarys ? 'info' : 'error',
    sites: flush ? [...sites, flush] : sites,
    ranks,
    calls: (isOneRank ? [first] : [first, second]).map(({ origin, record }) => ({
      rank: origin.process.rank,
      site: record.site,
    })),
    describe: (all) => text + alsoOn(ranks, all),
  };
}

function orderOf(a: Access, b: Access): number {
  const [x, y] = [a.record.site, b.record.site];
  const lines = (x.location?.line ?? 0) - (y.location?.line ?? 0);
  return lines || x.key.localeCompare(y.key) || a.origin.process.rank - b.origin.process.rank;
}

export function nameAccess({ origin, record }: Access, isAgain = false): string {
  return isAgain ? 'a later call from that line' : `${callAt(record.site)} on rank ${origin.process.rank}`;
}

export function verbOf(record: AccessRecord): string {
  if (record.isOwnBuffer) return writes(record) ? 'writes, as its own buffer,' : 'reads, as its own buffer,';
  if (!writes(record)) return 'reads';
  return isAtomic(record) ? 'updates' : 'writes';
}

/** `bytes 8–15 of rank 1's window`. */
export function nameBytes(
  { start, end, bytes }: Omit<SharedBytes, 'shift'>,
  { target }: Pick<AccessRecord, 'target'>,
): string {
  // The displacements of a dynamic window are addresses.
  const format = (at: number): string => (end > 2 ** 40 ? `0x${at.toString(16)}` : formatCount(at));
  const range = bytes === 1 ? `byte ${format(start)}` : `bytes ${format(start)}–${format(end - 1)}`;
  return `${bytes < end - start ? `${countOf(bytes, 'byte')} among ` : ''}${range} of rank ${target}'s window`;
}

export function whenOf(record: AccessRecord): string {
  if (isLocked(record)) return 'with nothing to order them';
  return record.mode === 'fence' ? 'between the same two fences' : 'between the same post and wait';
}

function causeOf({ a, b, conflict }: Race, earlier: Access): string {
  const both = (name: (record: AccessRecord) => string | null | undefined): string =>
    [a, b].map(({ record }) => name(record) ?? '?').join(' and ');
  if (conflict === 'operator')
    return `Accumulates may overlap only with the same operator or MPI_NO_OP, and these use ${both(({ operator }) => operator)}.`;
  if (conflict === 'type')
    return `Accumulates are atomic only with the same basic type, and these use ${both(({ datatype }) => basicTypeOf(datatype)?.name)}.`;
  if (conflict === 'alignment')
    return 'Accumulates are atomic only where their elements line up. Check the displacements and their unit.';
  if (!isLocked(a.record)) return 'Move one to another epoch, or make both accumulates.';
  const { missedBy, record } = earlier;
  const call = `the ${record.site.call}`;
  if (missedBy?.site) {
    const flush = callAt(missedBy.site);
    if (missedBy.window.id !== record.window.id)
      return `${flush} is on another window, so it leaves ${call} open.`;
    if (missedBy.target !== 'all' && missedBy.target !== record.target)
      return `${flush} names rank ${missedBy.target} and not the target, rank ${record.target}, so it leaves ${call} open.`;
    return `${flush} completes ${call} only at its origin. Use MPI_Win_flush.`;
  }
  return a.origin === b.origin
    ? 'MPI keeps only accumulates in order. Flush the target between the two.'
    : 'Flush or unlock after one and synchronise the ranks before the other, or take exclusive locks.';
}

import { callOf, hasCalled, reductionOf } from '../../../core/calls';
import { groupBy } from '../../../core/collections';
import type { JobSnapshot } from '../../../core/job';
import { nameProcesses } from '../../../core/launches';
import { countOf, formatCount, formatElement, listSome, nthCall, placeOf } from '../../../core/wording';
import { packedLayout } from '../../../layout/datatype-layout';
import { leafHolding } from '../../../layout/leaves';
import { nanSearchOf, type NonFinite, type Unsearched } from './search';

export const VALUE_NAMES = { nan: 'NaN', infinity: 'infinity' } as const;

/** The job's first NaN, or first infinity, as far as its messages were searched. */
export interface First {
  readonly found: NonFinite;
  /** Every floating-point message before it was searched. */
  readonly certain: boolean;
  readonly sentence: string;
}

export interface NaNAnswer {
  /** Oldest first. An infinity is here only if it came before every NaN. */
  readonly firsts: readonly First[];
  /** Their sentences, or one that says that there is none. */
  readonly headlines: readonly string[];
  /** What was not searched, and could hide an earlier one, in sentences. */
  readonly unsearched: readonly string[];
}

export function findFirstNaN(job: JobSnapshot): NaNAnswer {
  const { found, unsearched, onlyReductions } = nanSearchOf(job);
  const nan = found.find(({ value }) => value === 'nan');
  const before = ({ time }: { time: number }, end = nan): boolean => !end || time < end.time;
  const isCertain = (end?: NonFinite): boolean =>
    onlyReductions.length === 0 &&
    job.processes.every(({ probeFailures }) => probeFailures.length === 0) &&
    !unsearched.some((each) => each.reason !== 'untyped' && before(each, end));
  const firsts = [...new Set([found[0], nan])].flatMap((each) =>
    each ? [{ found: each, certain: isCertain(each), sentence: describeFirst(each, isCertain(each)) }] : [],
  );
  const sites = job.processes.flatMap((process) => process.sites);
  const notes = [
    onlyReductions.length > 0 &&
      'Only reductions were searched, since an earlier version of RankScope made this recording. Record the job again.',
    ...[
      ...groupBy(
        unsearched.filter((each) => before(each)),
        ({ reason }) => reason,
      ).values(),
    ].map(describeUnsearched),
    job.processes.some((process) => hasCalled(process, 'get')) &&
      'What one-sided calls fetch from a window is not searched.',
    !found[0] &&
      sites.some(({ site }) => reductionOf(site)) &&
      'An infinity is ordinary in MPI_MIN and MPI_MAX, and is not looked for there.',
    ...(nan && isCertain(nan) ? [] : job.gaps),
  ];
  const none =
    isCertain() && job.complete
      ? 'No NaN or infinity was sent in a floating-point message.'
      : 'No NaN or infinity in the messages that were searched, which are not all.';
  return {
    firsts,
    headlines: firsts.length > 0 ? firsts.map(({ sentence }) => sentence) : [none],
    unsearched: notes.filter((note) => note !== false),
  };
}

/** `element 2 of the 58th call of MPI_Sendrecv at halo.c:8`. */
export function describePlace(found: NonFinite): string {
  const { site, callNumber, direction } = found;
  const call = nthCall(callNumber).replace('call', callOf(site).form === 'persistent' ? 'start' : 'call');
  const buffer = direction === 'receive' ? 'the result of ' : '';
  return `element ${nameElement(found)} of ${buffer}${call} of ${site.call} at ${placeOf(site)}`;
}

export function nameElement(found: NonFinite): string {
  return formatElement(found.element, fieldOf(found));
}

/** The scalar's path in its element. Null if the element is the scalar, or the recording does not tell. */
export function fieldOf({ place }: NonFinite): string | null {
  const path = place?.datatype && leafHolding(packedLayout(place.datatype), place.byte)?.path;
  return path === undefined || path === '' ? null : path;
}

function describeFirst(found: NonFinite, certain: boolean): string {
  const { value, process, peer, from, callNumber } = found;
  const start = `${certain ? 'First' : 'Earliest'} ${VALUE_NAMES[value]}${certain ? '' : ' found'}`;
  const destination = peer === null ? '' : `, sent to rank ${peer}`;
  const range =
    from < callNumber
      ? ` It may have appeared in any of calls ${formatCount(from)} to ${formatCount(callNumber)}, since not all of those were searched.`
      : '';
  const doubt = certain ? '' : ' Not every message before it was searched.';
  return `${start}: ${nameProcesses([process])}, ${describePlace(found)}${destination}.${range || doubt}`;
}

function describeUnsearched(alike: readonly [Unsearched, ...Unsearched[]]): string {
  const calls = listSome(alike.map(({ site }) => `${site.call} at ${placeOf(site)}`));
  const total = alike.reduce((sum, { messages }) => sum + messages, 0);
  const bound = alike.every(({ process }) => process.state === 'exited') ? '' : 'at least ';
  const messages = bound + countOf(total, 'message');
  return {
    sampled: `Sampling passed over ${messages} of ${calls}, as they are large or scattered. Full capture searches them all.`,
    unreadable: `The probe could not read ${messages} of ${calls}, as with device memory.`,
    untyped: `Bytes and packed data are not searched, since they have no type: ${calls}.`,
  }[alike[0].reason];
}

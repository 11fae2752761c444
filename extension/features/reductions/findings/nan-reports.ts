import * as v from 'valibot';
import { COUNT, numberingByLine } from '../../../core/call-numbers';
import type { CallSite } from '../../../core/call-site';
import { groupBy } from '../../../core/collections';
import type { JobSnapshot, Process } from '../../../core/job';
import { nameRanks } from '../../../core/rank-set';
import { nthCall } from '../../../core/wording';
import { callsAt } from '../../buffers';
import { nameCall } from '../calls';
import { reducesOnDevice } from '../reduction';
import { mayHideNaN, TRACE_NAN } from './describe';
import { comparePositions, type Occurrence, type Position } from './occurrence';

const NON_FINITE = v.object({
  site: COUNT,
  in: v.picklist(['input', 'result']),
  value: v.picklist(['nan', 'infinity']),
  calls: COUNT,
  call: v.optional(COUNT),
  callNumber: COUNT,
  communicator: v.string(),
  sequence: COUNT,
  unixMicroseconds: COUNT,
  element: COUNT,
  /** Empty for a user-defined operator. */
  operator: v.string(),
});

/**
 * The probe's report of the first NaN or infinity in the inputs or results of one call site, with a count of such
 * calls.
 */
export interface NaNReport
  extends Position, Omit<v.InferOutput<typeof NON_FINITE>, 'site' | 'sequence' | 'call'> {
  readonly id: string;
  readonly process: Process;
  readonly site: CallSite;
}

export function nanReportsIn({ processes, description }: JobSnapshot): NaNReport[] {
  const newest = new Map<string, NaNReport>();
  const started = Date.parse(description.startedAt) / 1000;
  for (const process of processes) {
    const numberOf = numberingByLine(process.metadata);
    for (const record of process.metadata.about('reduction.non-finite')) {
      const parsed = v.safeParse(NON_FINITE, record);
      const site = parsed.success && process.metadata.site(parsed.output.site);
      if (!site) continue;
      const { output } = parsed;
      const id = `${process.id} ${output.site} ${output.in} ${output.value}`;
      const position = {
        series: `${process.world}/${output.communicator}`,
        time: output.unixMicroseconds / 1e6 - started,
      };
      newest.set(id, { ...output, ...position, id, process, site, callNumber: numberOf(output) });
    }
  }
  return [...newest.values()].sort(comparePositions);
}

/** How many calls from a site had a NaN, on the rank where most did. */
export function nanCalls(reports: readonly NaNReport[], site: CallSite): number {
  const totals = new Map<string, number>();
  for (const { process, in: side, calls } of reports.filter(
    (each) => each.value === 'nan' && each.site.key === site.key,
  )) {
    totals.set(`${process.id} ${side}`, (totals.get(`${process.id} ${side}`) ?? 0) + calls);
  }
  return [...totals.values()].reduce((a, b) => Math.max(a, b), 0);
}

/**
 * Whether the NaNs of a library's call reached its results, and later results there had none or still may have none.
 * A library tries again by another path, so all paths to the call count.
 */
export function mayRecoverFromNaN(reports: readonly NaNReport[], { frames: [code] }: CallSite): boolean {
  const isThere = ({ site: { frames } }: { site: CallSite }): boolean =>
    frames[0]?.offset === code?.offset && frames[0]?.module === code?.module;
  const results = reports.filter((each) => each.value === 'nan' && each.in === 'result' && isThere(each));
  // Only a process that exits writes its final counts. Each path has its own.
  const recovers = ([process, own]: [Process, NaNReport[]]): boolean => {
    if (process.state !== 'exited') return process.state !== 'killed';
    const repeats = [...groupBy(own, ({ site }) => site.key)].some(([key, alike]) => {
      const first = alike.reduce((least, { callNumber }) => Math.min(least, callNumber), Infinity);
      return first + alike.reduce((sum, { calls }) => sum + calls, 0) <= callsAt(process, key);
    });
    // Sites are listed in the order of their first calls.
    const paths = process.sites.filter(isThere);
    const first = paths.findIndex(({ site }) => own.some((report) => report.site.key === site.key));
    return (
      repeats || paths.slice(first).some(({ site }) => own.every((report) => report.site.key !== site.key))
    );
  };
  const mayHide = results.some(({ operator }) => mayHideNaN(operator));
  return results.length > 0 && !mayHide && [...groupBy(results, ({ process }) => process)].every(recovers);
}

/**
 * What the NaN reports alone prove, for calls whose buffers were not kept or were cut. A NaN in a result arose in
 * the reduction only if no rank passed one in, so `isSettled` must confirm that every rank has been read since.
 */
export function occurrencesFromReports(
  reports: readonly NaNReport[],
  snapshot: JobSnapshot,
  isSettled: (report: NaNReport) => boolean,
): Occurrence[] {
  const firsts = new Map<string, NaNReport>();
  for (const report of reports.toReversed())
    firsts.set(`${report.site.key} ${report.in} ${report.value}`, report);
  return [...firsts.values()].flatMap((first): Occurrence[] => {
    const { site, value, operator, series, sequence, time, process } = first;
    const alike = reports.filter((other) => other.value === value);
    const severity = operator ? 'error' : 'warning';
    const call = { rank: process.rank, number: first.callNumber, cell: first.element };
    const shared = { site, call, series, sequence, time, severity, related: [] } as const;
    const op = operator || 'a user-defined operator';
    const where = `element ${first.element} of ${nthCall(first.callNumber)} of ${nameCall(site, process)}`;

    if (first.in === 'input') {
      const passedOn = alike.some(
        (other) => other.in === 'result' && other.series === series && other.sequence === sequence,
      );
      if (value !== 'nan' || (!operator && !passedOn)) return [];
      const culprits = alike.filter(
        (other) => other.in === 'input' && other.series === series && other.sequence === sequence,
      );
      const ranks = culprits.map((other) => other.process.rank);
      const named = culprits
        .filter(({ element }) => element === first.element)
        .map((other) => other.process.rank);
      const hides = mayHideNaN(op) ? ` ${op} may hide it from the result.` : '';
      const message = `A NaN enters ${op} from ${nameRanks(named)}, in ${where}.${hides} ${TRACE_NAN}`;
      return [{ ...shared, kind: 'reduction-nan', ranks, describe: () => message }];
    }

    const passedIn = alike.some((other) => other.in === 'input' && mayExplain(other, first));
    const ranks = observedMembers(first, snapshot);
    if (passedIn || !ranks || !isSettled(first) || (value === 'infinity' && !operator)) return [];
    const seen = `in ${where} on rank ${process.rank}`;
    const detail = 'Full capture shows the contributions.';
    const message =
      value === 'nan'
        ? `A NaN arises in ${op}, ${seen}, from inputs without one. ${detail}`
        : `${op} overflows to infinity, ${seen}, from finite inputs. Scale the values, or reduce a wider type. ${detail}`;
    return [
      {
        ...shared,
        kind: value === 'nan' ? 'reduction-nan' : 'reduction-overflow',
        ranks,
        describe: () => message,
      },
    ];
  });
}

/**
 * Whether the input's NaN may have caused the result's. Only a site's first NaN is reported with its position, so
 * an earlier report may hide one in the same call.
 */
function mayExplain(input: NaNReport, result: NaNReport): boolean {
  const order = comparePositions(input, result);
  if (order > 0) return false;
  if (input.site.key === result.site.key || (input.series === result.series && order === 0)) return true;
  const { key } = result.site;
  const callsElsewhere = callsAt(input.process, key) !== callsAt(result.process, key);
  return callsElsewhere && (input.calls > 1 || input.process.state !== 'exited');
}

/** The communicator's ranks, or null unless the probe screened the inputs of all of them. */
function observedMembers({ process, communicator }: NaNReport, { processes }: JobSnapshot): number[] | null {
  const found = process.communicators.find(({ id }) => id === communicator);
  const ranks = found && [...(found.remoteMembers ?? found.members)];
  const observed = processes.filter(
    ({ world, mpi, probeFailures }) => world === process.world && mpi && probeFailures.length === 0,
  );
  const observedRanks = new Set(observed.filter((each) => !reducesOnDevice(each)).map(({ rank }) => rank));
  return ranks?.every((rank) => observedRanks.has(rank)) ? ranks : null;
}

import * as v from 'valibot';
import { COUNT, numberingByLine } from '../../../core/call-numbers';
import type { CallSite } from '../../../core/call-site';
import type { Direction } from '../../../core/capture';
import { groupBy, memoized } from '../../../core/collections';
import type { Datatype } from '../../../core/datatype';
import type { JobSnapshot, Process } from '../../../core/job';

const REPORT = {
  site: COUNT,
  value: v.picklist(['nan', 'infinity']),
  call: v.optional(COUNT),
  callNumber: COUNT,
  unixMicroseconds: COUNT,
  element: COUNT,
};
const IN_REDUCTION = v.object({ ...REPORT, in: v.picklist(['input', 'result']) });
const IN_MESSAGE = v.object({
  ...REPORT,
  peer: v.number(),
  offset: COUNT,
  byte: COUNT,
  datatype: COUNT,
  unsearchedFrom: COUNT,
});
const UNSEARCHED = v.object({
  site: COUNT,
  reason: v.picklist(['sampled', 'unreadable', 'untyped']),
  messages: COUNT,
  callNumber: COUNT,
  unixMicroseconds: COUNT,
});

/** The first NaN, or the first infinity, that one rank had in the buffers of one call site. */
export interface NonFinite {
  readonly value: 'nan' | 'infinity';
  readonly process: Process;
  readonly site: CallSite;
  /** Only the result of a reduction is searched on arrival. */
  readonly direction: Direction;
  readonly callNumber: number;
  /** Seconds since the job started. */
  readonly time: number;
  readonly element: number;
  /** Where in the packed buffer, and where in its element. Null for a reduction, which tells only the element. */
  readonly place: { readonly offset: number; readonly byte: number; readonly datatype?: Datatype } | null;
  /** The world rank that this part of the buffer goes to, if there is a single one. */
  readonly peer: number | null;
  /** The first call in which it may have appeared. Below `callNumber` if the calls before it were not searched. */
  readonly from: number;
}

/** The messages of one rank and call site that were not searched, for one reason. */
export interface Unsearched {
  readonly process: Process;
  readonly site: CallSite;
  readonly reason: v.InferOutput<typeof UNSEARCHED>['reason'];
  /** A lower bound until the process has exited. Untyped ones are not counted. */
  readonly messages: number;
  /** Of the first. */
  readonly time: number;
}

export interface NaNSearch {
  /** Oldest first. */
  readonly found: readonly NonFinite[];
  readonly unsearched: readonly Unsearched[];
  /** Ranks that were recorded by a version that searched only reductions. */
  readonly onlyReductions: readonly Process[];
}

/** What the probes' search for NaN and infinity has found, in messages and reductions alike. */
export const nanSearchOf = memoized((job: JobSnapshot): NaNSearch => {
  const started = Date.parse(job.description.startedAt) / 1000;
  const offsets = new Map(job.cluster.nodes.map(({ name, clockOffset }) => [name, clockOffset]));
  const clockOf = (process: Process) => (unixMicroseconds: number) =>
    unixMicroseconds / 1e6 + (offsets.get(process.host) ?? 0) - started;
  return {
    found: job.processes.flatMap((each) => foundBy(each, clockOf(each))).sort((a, b) => a.time - b.time),
    unsearched: job.processes.flatMap((each) => unsearchedBy(each, clockOf(each))),
    onlyReductions: job.processes.filter(
      ({ mpi, metadata }) => mpi && metadata.about('message.searching').length === 0,
    ),
  };
});

type Clock = (unixMicroseconds: number) => number;

function foundBy(process: Process, timeOf: Clock): NonFinite[] {
  const { metadata } = process;
  const reports = [
    ...parseAll(process, 'message.non-finite', IN_MESSAGE),
    ...parseAll(process, 'reduction.non-finite', IN_REDUCTION),
  ];
  if (reports.length === 0) return [];
  const numberOf = numberingByLine(metadata);
  // The compiler's copies of a call are searched apart, so one knows nothing of what another passed over.
  const passedOver = groupBy(
    parseAll(process, 'message.unsearched', UNSEARCHED).filter(({ reason }) => reason !== 'untyped'),
    ({ site }) => metadata.site(site)?.key,
  );
  const found = new Map<string, NonFinite>();
  for (const report of reports) {
    const site = metadata.site(report.site);
    if (!site) continue;
    const message = 'in' in report ? null : report;
    const direction = 'in' in report && report.in === 'result' ? 'receive' : 'send';
    const callNumber = numberOf(report);
    const inCopies = (passedOver.get(site.key) ?? [])
      .filter((each) => each.site !== report.site && each.unixMicroseconds <= report.unixMicroseconds)
      .map((each) => each.callNumber);
    // A reduction's report is written again as its count rises.
    found.set(`${report.site} ${direction} ${report.value}`, {
      value: report.value,
      process,
      site,
      direction,
      callNumber,
      time: timeOf(report.unixMicroseconds),
      element: report.element,
      place: message && {
        offset: message.offset,
        byte: message.byte,
        datatype: metadata.datatype(message.datatype),
      },
      peer: message && message.peer >= 0 ? message.peer : null,
      from: Math.min(callNumber, message?.unsearchedFrom ? message.unsearchedFrom : Infinity, ...inCopies),
    });
  }
  return [...found.values()];
}

function unsearchedBy(process: Process, timeOf: Clock): Unsearched[] {
  const newest = new Map<string, Unsearched>();
  for (const record of parseAll(process, 'message.unsearched', UNSEARCHED)) {
    const { reason, messages, unixMicroseconds } = record;
    const site = process.metadata.site(record.site);
    if (site)
      newest.set(`${record.site} ${reason}`, {
        process,
        site,
        reason,
        messages,
        time: timeOf(unixMicroseconds),
      });
  }
  return [...newest.values()];
}

function parseAll<Output>(
  process: Process,
  topic: string,
  schema: v.GenericSchema<unknown, Output>,
): Output[] {
  return process.metadata.about(topic).flatMap((record) => {
    const parsed = v.safeParse(schema, record);
    return parsed.success ? [parsed.output] : [];
  });
}

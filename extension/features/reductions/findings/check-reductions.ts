import { reductionOf } from '../../../core/calls';
import { LEFT_ON_DEVICE } from '../../../core/capture';
import type { Check, CheckOptions, CheckResult } from '../../../core/checks/check';
import type { Finding } from '../../../core/finding';
import type { JobSnapshot } from '../../../core/job';
import { Pacer } from '../../../core/pacer';
import { sortedRanks } from '../../../core/rank-set';
import type { Recording } from '../../../core/recording';
import type { ReductionRequest } from '../../../core/screens';
import { isInForeignCode, isInScript, moduleOf, ownPathOf } from '../../../core/sites';
import { distinctLocations } from '../../../core/source';
import { stacksOf } from '../../../core/stack';
import { countOf, placeOf } from '../../../core/wording';
import { describePlace, nanSearchOf, type NonFinite } from '../../buffers';
import { reductionSites } from '../calls';
import { isCut, hasAllBuffers, ranksLeftOnDevice, reducesOnDevice, type Reduction } from '../reduction';
import { findReductions } from '../search';
import { occurrencesOf } from './describe';
import { inspect } from './inspect';
import {
  occurrencesFromReports,
  mayRecoverFromNaN,
  nanCalls,
  nanReportsIn,
  type NaNReport,
} from './nan-reports';
import { comparePositions, type Occurrence } from './occurrence';
import { plainFoldOfNamed } from './plain-folds';

/** While the job runs, each run of the check reads for at most this long, and the next continues from there. */
const LIVE_READ_MS = 400;
/**
 * A pass may check a reduction whose captures also turn up in the next pass. So at least this many keys are kept,
 * to skip them there.
 */
const REMEMBERED_KEYS = 1024;
const NON_FINITE = ['nan-input', 'nan-arose', 'overflowed'] as const;

interface Tally {
  readonly first: Occurrence;
  readonly count: number;
}

export const checkReductions: Check = (recording) => {
  const checker = new ReductionChecker(recording);
  return (options = {}) => checker.run(options);
};

class ReductionChecker {
  private checked = new Set<string>();
  private checkedBefore = new Set<string>();
  /**
   * Reductions whose captures show a NaN or an overflow. The captures say more than the probe's NaN report, which
   * is then left out.
   */
  private readonly explained = new Set<string>();
  private readonly tallies = new Map<string, Tally>();
  private readonly totals = { reductions: 0, calls: 0, cut: 0, onDevice: 0, unjudged: 0, mismatched: 0 };
  private readonly pacer = new Pacer();
  /** The last refresh of the recording whose captures have all been checked. */
  private covered = 0;
  /** The keys of the sites at which the addon's screen has doubted a reduction. Only these are read here. */
  private doubtedSites: readonly string[] = [];
  private pass: AsyncGenerator<Reduction | undefined, void> | undefined;
  private onProgress: CheckOptions['onProgress'];
  private earlierReports = new Set<string>();

  constructor(private readonly recording: Recording) {}

  async run(options: CheckOptions): Promise<CheckResult> {
    const { snapshot } = this.recording;
    const live = snapshot.phase === 'running';
    this.onProgress = options.onProgress;
    await this.inspectNew(live, options.signal);
    const reports = nanReportsIn(snapshot);
    const settled = this.earlierReports;
    this.earlierReports = new Set(reports.map(({ id }) => id));
    const tallies = new Map(this.tallies);
    for (const occurrence of occurrencesFromReports(
      reports,
      snapshot,
      ({ id }) => !live || settled.has(id),
    )) {
      if (!this.explained.has(`${occurrence.series}/${occurrence.sequence}`)) count(tallies, occurrence);
    }
    const sampled = snapshot.dropped > 0;
    const ordered = [...tallies.values()].sort((a, b) => comparePositions(a.first, b.first));
    const firstNaN = ordered.find(({ first }) => first.kind === 'reduction-nan')?.first;
    const earliest = nanSearchOf(snapshot).found.find(({ value }) => value === 'nan');
    const sentNaN = earliest && !reductionOf(earliest.site) ? earliest : undefined;
    return {
      findings: ordered.map((tally) =>
        findingOf(tally, { reports, firstNaN, sentNaN, inexact: sampled || live }),
      ),
      unchecked: this.unchecked(snapshot),
    };
  }

  private async inspectNew(live: boolean, signal?: AbortSignal): Promise<void> {
    const { refreshes } = this.recording;
    let deadline = live ? undefined : Infinity;
    while (this.covered < refreshes && performance.now() < (deadline ?? Infinity) && !signal?.aborted) {
      const next = await (this.pass ??= this.newlyArrived()).next();
      // The time limit starts when the first page arrives, or a slow query would leave no time for any work.
      deadline ??= performance.now() + LIVE_READ_MS;
      if (next.done) this.pass = undefined;
      else if (next.value && hasAllBuffers(next.value)) await this.inspect(next.value, this.pacer);
    }
  }

  /**
   * The reductions with new captures at the doubted sites. One that still lacks buffers is yielded again when its next
   * capture arrives. Undefined marks a pause in the screening.
   */
  private async *newlyArrived(): AsyncGenerator<Reduction | undefined, void> {
    const arrivals = { from: this.covered + 1, to: this.recording.refreshes };
    const known = { has: (key: string) => this.checked.has(key) || this.checkedBefore.has(key) };
    const onProgress = (fraction: number): void => this.onProgress?.(fraction);
    yield* this.screen(arrivals);
    yield* findReductions(this.recording, {
      sites: this.doubtedSites,
      arrivals,
      known,
      pacer: this.pacer,
      onProgress,
    });
    this.covered = arrivals.to;
    if (this.checked.size > REMEMBERED_KEYS) [this.checkedBefore, this.checked] = [this.checked, new Set()];
  }

  private async *screen(arrivals: ReductionRequest['arrivals']): AsyncGenerator<undefined, void> {
    const { screens, snapshot } = this.recording;
    if (reductionSites(snapshot).length === 0) return;
    const { doubtedSites } = this;
    const steps = screens.reductions(snapshot.processes, {
      arrivals,
      doubtedSites,
      foldOf: plainFoldOfNamed,
    });
    let step = await steps.next();
    for (; !step.done; step = await steps.next()) {
      this.onProgress?.(step.value);
      yield;
    }
    this.doubtedSites = step.value.doubtedSites;
    for (const total of ['reductions', 'calls', 'cut'] as const) this.totals[total] += step.value[total];
  }

  private async inspect(reduction: Reduction, pacer: Pacer): Promise<void> {
    this.checked.add(reduction.key);
    this.totals.reductions++;
    this.totals.calls += reduction.members.length;
    if (reduction.conflict) {
      this.totals.mismatched++;
      return;
    }
    const { symptoms, judged } = await inspect(this.recording, reduction, pacer);
    const isLeftOnDevice = ranksLeftOnDevice(reduction.members).length > 0;
    this.totals.onDevice += Number(isLeftOnDevice);
    this.totals.cut += Number(!isLeftOnDevice && isCut(reduction));
    this.totals.unjudged += Number(!isLeftOnDevice && !judged);
    if (symptoms.size === 0) return;
    if (NON_FINITE.some((symptom) => symptoms.has(symptom))) this.explained.add(reduction.key);
    const unixTime =
      Date.parse(this.recording.snapshot.description.startedAt) / 1000 + reduction.capture.time;
    for (const occurrence of occurrencesOf(symptoms, unixTime)) count(this.tallies, occurrence);
  }

  private unchecked({ processes, dropped }: JobSnapshot): string[] {
    const { reductions, calls, cut, onDevice, unjudged, mismatched } = this.totals;
    const made = processes
      .flatMap(({ sites }) => sites)
      .reduce((sum, each) => sum + (reductionOf(each.site) ? each.calls : 0), 0);
    const except = processes.some(reducesOnDevice) ? ', and in device memory not at all' : '';
    const screened = `was only screened for NaN and for overflow to infinity${except}`;
    const sentences = [
      dropped > 0 &&
        made > calls &&
        `Sampling kept ${countOf(reductions - onDevice, 'reduction')} with the data of all their ranks, and those were checked. The rest ${screened}.`,
      cut > 0 &&
        `In ${countOf(cut, 'reduction')} the buffers were cut. What lies beyond the cut ${screened}.`,
      onDevice > 0 && `${countOf(onDevice, 'reduction')} could not be checked: ${LEFT_ON_DEVICE}.`,
      unjudged > 0 &&
        `${countOf(unjudged, 'reduction')} had no expected value, as with a user-defined operator that was not replayed.`,
      mismatched > 0 &&
        `In ${countOf(mismatched, 'reduction')} the ranks disagree on the arguments, so no result is defined.`,
    ];
    return sentences.filter((sentence) => sentence !== false);
  }
}

function count(tallies: Map<string, Tally>, occurrence: Occurrence): void {
  const key = `${occurrence.kind} ${occurrence.severity} ${ownPathOf(occurrence.site)}`;
  const tally = tallies.get(key);
  const order = tally ? comparePositions(occurrence, tally.first) : -1;
  if (order !== 0)
    tallies.set(key, {
      first: tally && order > 0 ? tally.first : occurrence,
      count: (tally?.count ?? 0) + 1,
    });
}

interface JobContext {
  readonly reports: readonly NaNReport[];
  /** The first in a reduction. */
  readonly firstNaN: Occurrence | undefined;
  /** A NaN in another kind of message, before any reduction had one. */
  readonly sentNaN: NonFinite | undefined;
  readonly inexact: boolean;
}

function findingOf({ first, count: seen }: Tally, job: JobContext): Finding {
  const { kind, site, ranks, related } = first;
  const nan = kind === 'reduction-nan';
  const mayBeIntended =
    nan && isInForeignCode(site) && !isInScript(site) && mayRecoverFromNaN(job.reports, site);
  const calls = nan ? Math.max(seen, nanCalls(job.reports, site)) : seen;
  const sent = nan ? job.sentNaN : undefined;
  const origin = nan && job.firstNaN && comparePositions(job.firstNaN, first) < 0 ? job.firstNaN.site : null;
  const sentences = [
    first.describe(),
    calls > 1 && `It happens in ${job.inexact ? 'at least ' : ''}${countOf(calls, 'call')} from this line.`,
    mayBeIntended && 'The library sees it in the result, and may be testing for it, as a line search does.',
    origin &&
      `This may follow from the ${sent ? 'first NaN in a reduction' : "job's first NaN"}, at ${placeOf(origin)}.`,
    sent && `Earlier, rank ${sent.process.rank} sent a NaN in ${describePlace(sent)}.`,
  ];
  return {
    kind,
    severity: mayBeIntended ? 'info' : first.severity,
    ranks: sortedRanks(ranks),
    message: sentences.filter(Boolean).join(' '),
    locations: distinctLocations([site.location, ...related, origin?.location, sent?.site.location]),
    module: moduleOf(site),
    stacks: stacksOf(ranks.map((rank) => ({ rank, site }))),
    siteKey: site.key,
    call: first.call,
  };
}

import { hasCalled, isOneSidedAccess } from '../../../core/calls';
import type { Check, CheckOptions, CheckResult } from '../../../core/checks/check';
import { groupBy } from '../../../core/collections';
import { hasEnded } from '../../../core/job';
import { HappensBefore } from '../../../core/matching/happens-before';
import { MAX_BACKLOG } from '../../../core/matching/stop-reasons';
import type { OneSidedPage } from '../../../core/one-sided';
import { Pacer } from '../../../core/pacer';
import type { Recording } from '../../../core/recording';
import { unitOf } from '../../../core/windows';
import { callAt, formatCount, listSome } from '../../../core/wording';
import { FindingCollector } from '../../misuse';
import { occurrenceOf } from './describe';
import { LockOrder } from './lock-order';
import { type Access, isLocked, RankHistory } from './rank-history';
import { type Race, RaceSearch } from './search';
import { WindowChanges } from './window-changes';

/** So many accesses are compared with each other at a time. The older half then makes room. */
const BATCH = 65_536;
/** Of the accesses between fences, so many are kept to the end, for the series that come last. */
const MAX_FENCED = 65_536;
const MAX_CHANGES = 1024;
const MAX_COMPARED_WITH_CHANGES = 200_000;
const PAGE_BYTES_OF_ALL = 2 << 20;
const PAGE_BYTES = { least: 8 << 10, most: 256 << 10 };

/** Finds one-sided accesses that conflict with each other, or with the stores of the window's owner. */
export const checkAccesses: Check = (recording) => {
  const checker = new AccessChecker(recording);
  return (options = {}) => checker.run(options);
};

class AccessChecker {
  private readonly ranks = new Map<number, RankHistory>();
  private readonly collector = new FindingCollector();
  private readonly changes: WindowChanges;
  private order: HappensBefore | undefined;
  private recent: Access[] = [];
  private readonly fenced: Access[] = [];
  private readonly series: Access[] = [];
  private readonly changed: Access[] = [];
  private readonly doubts = new Set<string>();
  private readonly reported = new Set<string>();
  private recorded = 0;
  private isChanged = false;
  private isConcluded = false;
  private gaveUp = false;

  constructor(private readonly recording: Recording) {
    this.changes = new WindowChanges(recording);
  }

  async run({ signal }: CheckOptions): Promise<CheckResult> {
    const { processes, phase } = this.recording.snapshot;
    const made = processes
      .flatMap(({ sites }) => sites)
      .reduce((sum, { site, calls }) => sum + (isOneSidedAccess(site) ? calls : 0), 0);
    if (made === 0) return { findings: [], unchecked: [] };
    const pacer = new Pacer();
    await this.read(pacer, signal);
    if (phase !== 'running' && !this.isConcluded && !signal?.aborted) {
      this.isConcluded = true;
      if (this.isWhole) await this.compareChanges(pacer);
      await this.compare(pacer, this.recent.length);
      await this.compareSeries(pacer);
    } else if (this.isChanged) {
      await this.compare(pacer, 0);
    }
    return { findings: this.collector.findings, unchecked: this.unchecked(made) };
  }

  /** Reads the rank that is furthest behind in time, so that accesses which may race are in memory together. */
  private async read(pacer: Pacer, signal?: AbortSignal): Promise<void> {
    const unread = new Set<RankHistory>();
    for (const process of this.recording.snapshot.processes) {
      if (!process.mpi) continue;
      if (this.ranks.size === 0) this.order = new HappensBefore(process.mpi.worldSize);
      const history = this.ranks.get(process.rank) ?? new RankHistory(process);
      this.ranks.set(process.rank, history);
      history.process = process;
      if (!history.isFinished) unread.add(history);
    }
    const pageBytes = Math.min(PAGE_BYTES.most, Math.max(PAGE_BYTES.least, PAGE_BYTES_OF_ALL / unread.size));
    while (unread.size > 0 && !signal?.aborted) {
      const history = [...unread].reduce((a, b) => (b.seconds < a.seconds ? b : a));
      const { process } = history;
      const page = await this.recording.oneSided(process, history.position, pageBytes);
      history.position = page.next;
      this.add(history, page);
      if (!page.more) {
        unread.delete(history);
        history.isFinished = hasEnded(process) && process.probeFailures.length === 0;
        this.isChanged ||= history.isFinished;
      }
      if (this.recent.length > BATCH) await this.compare(pacer, this.recent.length - BATCH / 2);
      if (pacer.due) await pacer.rest();
    }
  }

  private add(history: RankHistory, { records }: OneSidedPage): void {
    const { process } = history;
    const mayCancel = hasCalled(process, 'cancel');
    for (const record of records) {
      if (!('ticks' in record)) {
        if (record.kind === 'end') history.endEvents();
        if (record.kind === 'end' && record.reason === 'lost') history.loseRecords();
        // The message that was missed may have been sent long before.
        if (record.kind === 'end' && record.reason === 'unfollowed') this.forgetOrder();
        this.order?.add(process.rank, record, mayCancel);
        continue;
      }
      this.isChanged = true;
      const access = history.add(record, this.order);
      if (!access) continue;
      const { series, mode, isOwnBuffer, change } = access.record;
      if (change) {
        if (this.changed.length < MAX_CHANGES) this.changed.push(access);
        continue;
      }
      if (series && this.series.length >= MAX_FENCED) this.series.splice(0, MAX_FENCED / 2);
      (series ? this.series : this.recent).push(access);
      if (!series && mode === 'fence' && this.fenced.length < MAX_FENCED) this.fenced.push(access);
      if (!series && !isOwnBuffer) this.recorded++;
    }
    this.order?.advance();
    if ((this.order?.backlog ?? 0) > MAX_BACKLOG) this.order = undefined;
  }

  private forgetOrder(): void {
    this.order = undefined;
    for (const access of [...this.recent, ...this.changed]) access.moment = undefined;
  }

  /** Compares the recent accesses, and is then done with the oldest `retired` of them. */
  private async compare(pacer: Pacer, retired: number): Promise<void> {
    this.isChanged = false;
    this.recent.sort((a, b) => a.record.seconds - b.record.seconds);
    const old = new Set(this.recent.slice(0, retired));
    const search = this.newSearch(pacer);
    const { isWhole } = this;
    if (retired > 0) this.changes.begin(this.recent);
    for (const accesses of groupBy(this.recent, (access) => this.epochKeyOf(access)).values()) {
      const [first] = accesses;
      const target = this.targetOf(first);
      if (!target || (await search.among(accesses, target.unit)) || !old.has(first)) continue;
      const sequence = this.sequenceOf(first);
      if (sequence === undefined) continue;
      for (const occurrence of await this.changes.in({ ...target, sequence, accesses, isWhole }))
        this.collector.add(occurrence);
    }
    this.report(search);
    for (const doubt of search.doubts) if (old.has(doubt.a)) this.doubts.add(nameCalls(doubt));
    this.recent = this.recent.slice(retired);
  }

  private async compareSeries(pacer: Pacer): Promise<void> {
    if (this.series.length === 0) return;
    const search = this.newSearch(pacer);
    for (const accesses of groupBy([...this.series, ...this.fenced], partOf).values()) {
      const target = accesses[0].record.series && this.targetOf(accesses[0]);
      if (target) await search.amongSeries(accesses, target.unit);
    }
    this.report(search);
  }

  private async compareChanges(pacer: Pacer): Promise<void> {
    const order = new LockOrder(this.recording, [...this.ranks.values()]);
    const parts = groupBy(this.recent, partOf);
    this.changes.begin(this.recent);
    let compared = 0;
    for (const change of this.changed) {
      const accesses = parts.get(partOf(change)) ?? [];
      const unit = this.targetOf(change)?.unit;
      if (!unit || (compared += accesses.length) > MAX_COMPARED_WITH_CHANGES) continue;
      for (const occurrence of await this.changes.underLocks(change, accesses, unit, order))
        this.collector.add(occurrence);
      if (pacer.due) await pacer.rest();
    }
  }

  /** Every access of the job is in memory. */
  private get isWhole(): boolean {
    const { complete, dropped } = this.recording.snapshot;
    return this.isConcluded && complete && dropped === 0 && this.recorded <= BATCH / 3;
  }

  private newSearch(pacer: Pacer): RaceSearch {
    return new RaceSearch(new LockOrder(this.recording, [...this.ranks.values()]), pacer);
  }

  private report({ races, gaveUp }: RaceSearch): void {
    this.gaveUp ||= gaveUp;
    for (const race of races) {
      this.collector.add(occurrenceOf(race));
      this.reported.add(nameCalls(race));
    }
  }

  /** The same for the accesses that may be under way together. */
  private epochKeyOf(access: Access): string {
    const { window, target, mode, epoch } = access.record;
    if (isLocked(access.record)) return `${window.id} ${target}`;
    return `${window.id} ${target} ${mode} ${this.sequenceOf(access) ?? `${access.origin.process.rank}'s ${epoch}`}`;
  }

  /** The number that the target gives the access's epoch. */
  private sequenceOf(access: Access): number | undefined {
    const { mode, epoch, target } = access.record;
    if (mode === 'fence') return epoch;
    return mode === 'start' ? this.ranks.get(target)?.exposureOf(access) : undefined;
  }

  /** Undefined while its displacement unit is not known. */
  private targetOf({ record }: Access): { target: RankHistory['process']; unit: number } | undefined {
    const target = this.ranks.get(record.target)?.process;
    const unit = target && unitOf(target, record.window);
    return target && unit ? { target, unit } : undefined;
  }

  private unchecked(made: number): string[] {
    const doubts = [...this.doubts].filter((pair) => !this.reported.has(pair));
    const sentences = [
      doubts.length > 0 &&
        `These one-sided accesses touch the same bytes, and are not checked for rma-race, since a flag, a lock or a call that was not recorded may order them: ${listSome(doubts)}.`,
      this.isConcluded &&
        this.recording.snapshot.dropped > 0 &&
        made > this.recorded &&
        `The check for rma-race covers ${formatCount(this.recorded)} of ${formatCount(made)} one-sided calls${this.series.length > 0 ? ', and those between fences that repeat' : ''}. "--capture full" checks them all.`,
      this.gaveUp &&
        'Some one-sided accesses are not checked for rma-race, since too many overlap in different ways.',
    ];
    return sentences.filter((sentence) => sentence !== false);
  }
}

function partOf({ record }: Access): string {
  return `${record.window.id} ${record.target}`;
}

function nameCalls({ a, b }: Race): string {
  return [a, b]
    .map(({ record }) => callAt(record.site))
    .sort()
    .join(' with ');
}

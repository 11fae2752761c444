import { remember } from '../../../core/collections';
import type { Process } from '../../../core/job';
import type { HappensBefore, Moment } from '../../../core/matching/happens-before';
import type { AccessRecord, FlushRecord, NextCall, OneSidedRecord } from '../../../core/one-sided';

/** Bounds what is kept for each rank, of posts, of signals, and of accesses that are not complete. */
const MAX_REMEMBERED = 16_384;

/** Filled in when the record comes, for all that were waiting for it. */
interface Next<Value> {
  value?: Value;
}

/** A point that another rank could see this one reach, through a window. */
export interface Signal {
  readonly ticks: number;
  /** The id of a window, if only an exclusive lock on that could see it. */
  readonly sharedUnlockOf: string | undefined;
  readonly next: Next<Signal>;
}

/** When an access under a lock was complete, and the first ways by which another rank could learn of it. */
export interface Completion {
  readonly ticks: number;
  readonly serial: number;
  readonly flush?: FlushRecord;
  /** Among the rank's communication events, while it has them. */
  readonly step?: number;
  readonly call: Next<NextCall>;
  readonly signal: Next<Signal>;
}

export interface Access {
  readonly origin: RankHistory;
  readonly record: AccessRecord;
  /** Its place among the rank's records. */
  readonly serial: number;
  moment?: Moment;
  /** `unknown` if the record that would say is gone. */
  completion?: Completion | 'unknown';
  /** The first flush after it, if that left it open. */
  missedBy?: FlushRecord;
}

/** One rank's records, as far as they have been read. */
export class RankHistory {
  position = 0;
  seconds = -Infinity;
  /** The time of its latest record. */
  ticks = 0;
  /** It has ended, and all its records are read. */
  isFinished = false;
  /** When it signalled, in the time that it has communication events for. */
  readonly signals: Omit<Signal, 'next'>[] = [];
  signalsEnd = Infinity;
  /** By window. */
  readonly lastExclusive = new Map<string, number>();
  private serial = 0;
  private readonly exposures = new Map<string, number>();
  /** By window and target. */
  private readonly open = new Map<string, Map<number, Set<Access>>>();
  /** By call. */
  private readonly openFetches = new Map<number, Access>();
  private unflushed: Access[] = [];
  private call: Next<NextCall> = {};
  private signal: Next<Signal> = {};

  constructor(public process: Process) {}

  /** Before this time, no completion or signal is missing. */
  get knownUntil(): number {
    return this.isFinished ? Infinity : this.ticks;
  }

  /** Which of this rank's posts met an access. */
  exposureOf({ origin, record }: Access): number | undefined {
    return this.exposures.get(`${record.window.id} ${origin.process.rank} ${record.epoch}`);
  }

  add(record: OneSidedRecord, order: HappensBefore | undefined): Access | undefined {
    this.serial++;
    this.ticks = Math.max(this.ticks, record.ticks);
    switch (record.kind) {
      case 'access':
        return this.addAccess(record, order);
      case 'flush':
        this.flush(record, order);
        break;
      case 'requestEnd': {
        const access = this.openFetches.get(record.call);
        if (access) this.complete(access, this.completionAt(record.ticks, order));
        break;
      }
      case 'nextCall':
        this.call.value = record;
        this.call = {};
        break;
      case 'signal':
        this.addSignal(record.ticks, record.sharedUnlockOf?.id);
        break;
      case 'post':
        this.exposures.set(`${record.window.id} ${record.origin} ${record.epoch}`, record.exposure);
        if (this.exposures.size > 2 * MAX_REMEMBERED)
          for (const key of [...this.exposures.keys()].slice(0, MAX_REMEMBERED)) this.exposures.delete(key);
        break;
      case 'lastExclusive':
        this.lastExclusive.set(record.window.id, record.ticks);
    }
    return undefined;
  }

  /** Its communication events have ended. */
  endEvents(): void {
    this.signalsEnd = Math.min(this.signalsEnd, this.ticks);
  }

  /** Some records are gone. They may have completed anything, and told anyone. */
  loseRecords(): void {
    for (const targets of this.open.values())
      for (const accesses of targets.values())
        for (const access of accesses) this.complete(access, 'unknown');
    this.add({ kind: 'nextCall', ticks: this.ticks, site: null, collective: null }, undefined);
    this.addSignal(this.ticks, undefined);
  }

  private addAccess(record: AccessRecord, order: HappensBefore | undefined): Access {
    const access: Access = { origin: this, record, serial: this.serial };
    this.seconds = Math.max(this.seconds, record.seconds);
    if (!isLocked(record)) return access;
    order?.mark(this.process.rank, (moment) => (access.moment = moment));
    if (record.change) {
      access.completion = this.completionAt(record.ticks, order);
      return access;
    }
    const targets = remember(this.open, record.window.id, () => new Map<number, Set<Access>>());
    const open = remember(targets, record.target, () => new Set());
    if (open.size >= MAX_REMEMBERED) {
      access.completion = 'unknown';
      return access;
    }
    open.add(access);
    if (fetches(record)) this.openFetches.set(record.call, access);
    if (this.unflushed.length < MAX_REMEMBERED) this.unflushed.push(access);
    return access;
  }

  private flush(flush: FlushRecord, order: HappensBefore | undefined): void {
    const { window, target, isLocal } = flush;
    const targets = this.open.get(window.id);
    const named = target === 'all' ? [...(targets?.values() ?? [])] : [targets?.get(target) ?? []];
    // What has been fetched is over at the target too.
    const candidates = isLocal ? [this.openFetches.values()] : named;
    let completion: Completion | undefined;
    for (const accesses of candidates) {
      for (const access of accesses) {
        if (access.record.window.id === window.id && (target === 'all' || target === access.record.target))
          this.complete(access, (completion ??= { ...this.completionAt(flush.ticks, order), flush }));
      }
    }
    for (const access of this.unflushed) if (!access.completion && !completion) access.missedBy = flush;
    this.unflushed = [];
  }

  private completionAt(ticks: number, order: HappensBefore | undefined): Completion {
    const { serial, call, signal } = this;
    return { ticks, serial, step: order?.mark(this.process.rank), call, signal };
  }

  private complete(access: Access, completion: Completion | 'unknown'): void {
    const { window, target, call } = access.record;
    access.completion = completion;
    this.openFetches.delete(call);
    const targets = this.open.get(window.id);
    targets?.get(target)?.delete(access);
    if (targets?.get(target)?.size === 0) targets.delete(target);
    if (targets?.size === 0) this.open.delete(window.id);
  }

  private addSignal(ticks: number, sharedUnlockOf: string | undefined): void {
    this.signal.value = { ticks, sharedUnlockOf, next: {} };
    this.signal = this.signal.value.next;
    if (this.signals.length >= MAX_REMEMBERED) this.endEvents();
    if (this.signalsEnd === Infinity) this.signals.push({ ticks, sharedUnlockOf });
  }
}

export function isLocked({ mode }: AccessRecord): boolean {
  return mode === 'sharedLock' || mode === 'exclusiveLock';
}

function fetches({ access }: AccessRecord): boolean {
  return access !== 'put' && access !== 'accumulate';
}

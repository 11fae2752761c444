import type { CallSite } from '../../../core/call-site';
import { groupBy, remember } from '../../../core/collections';
import type { Process } from '../../../core/job';
import type { Recording } from '../../../core/recording';
import { isDynamic, misplacementOf, windowContents } from '../../../core/windows';
import { callAt } from '../../../core/wording';
import { type Run, runsOf } from '../../../layout/byte-runs';
import { alsoOn, type Occurrence } from '../../misuse';
import { alikeOf, isAtomic, writes } from './conflicts';
import { nameAccess, nameBytes, verbOf, whenOf } from './describe';
import { hasChangedBuffer } from './origin-buffers';
import type { LockOrder } from './lock-order';
import type { Access } from './rank-history';

/** Of each rank's site, so many accesses are compared, and after those ever fewer. */
const FIRST_ACCESSES = 32;
const MAX_ACCESSES = 4096;
/** Calls that began within this time of an access are searched for its buffer. */
const TIME_SLACK_SECONDS = 1e-6;

/** One epoch of one rank's part of a window. */
export interface Exposure {
  readonly target: Process;
  readonly unit: number;
  /** The closing fence's sequence number, or the post's count. */
  readonly sequence: number;
  readonly accesses: readonly Access[];
  /** No access is missing from them. */
  readonly isWhole: boolean;
}

/**
 * Finds a window's owner changing bytes that another rank accesses. Between the calls that open and close an epoch, such a
 * byte may hold only what it held at first, or what is put there.
 */
export class WindowChanges {
  private readonly counts = new Map<string, number>();
  private compared = 0;
  private writers = new Map<string, Access[]>();
  /** By window; 0 for none. */
  private readonly misplacements = new Map<string, number>();

  constructor(private readonly recording: Recording) {}

  async in(exposure: Exposure): Promise<Occurrence[]> {
    const chosen = exposure.accesses.filter(
      (access) => hasKnownEffect(access, exposure) && this.choose(access),
    );
    const [first] = chosen;
    if (!first) return [];
    const { target, sequence } = exposure;
    const { window, mode } = first.record;
    const [opened, closed] = await Promise.all(
      (mode === 'fence'
        ? ([
            { synchronisation: 'fence', sequence: sequence - 1, direction: 'receive' },
            { synchronisation: 'fence', sequence, direction: 'send' },
          ] as const)
        : ([
            { synchronisation: 'post', sequence, direction: 'send' },
            { synchronisation: 'wait', sequence, direction: 'send' },
          ] as const)
      ).map((at) => windowContents(this.recording, target, window, at)),
    );
    if (!opened || !closed || opened.capture.address !== closed.capture.address) return [];
    const firstByte = isDynamic(target, window) ? Number(opened.capture.address) : 0;
    const occurrences: Occurrence[] = [];
    for (const access of chosen) {
      const changed = await this.changedBytes(access, exposure.unit, opened.bytes, closed.bytes, firstByte);
      if (!changed) continue;
      const { record } = access;
      const text =
        `${nameAccess(access)} ${verbOf(record)} ${nameBytes(changed, record)}, which rank ${target.rank} changes ` +
        `${whenOf(record)}: after ${callAt(opened.capture.site)} and before ${callAt(closed.capture.site)}. ` +
        `${exposure.isWhole ? '' : 'Or else an access that was not recorded changes them. '}Move the store out of that epoch.`;
      occurrences.push(occurrenceOf(access, target, [opened.capture.site, closed.capture.site], text));
    }
    return occurrences;
  }

  /** `change` is what the owner saw change, and `accesses` are all of the job's to its part of the window. */
  async underLocks(
    change: Access,
    accesses: readonly Access[],
    unit: number,
    order: LockOrder,
  ): Promise<Occurrence[]> {
    const { before, after } = change.record.change ?? {};
    // The owner may tell of its store by another, to a flag that is polled with an atomic or under a lock.
    const mayBeOrdered = accesses.some(
      ({ record }) => record.mode !== 'sharedLock' || (isAtomic(record) && record.access !== 'accumulate'),
    );
    if (!before || !after || mayBeOrdered || order.mayGuardStores(change)) return [];
    const unordered = accesses.filter((access) => order.precedes(change, access) !== 'yes');
    const occurrences: Occurrence[] = [];
    for (const access of unordered) {
      const { record } = access;
      if (
        isAtomic(record) ||
        order.precedes(access, change) !== 'no' ||
        order.precedes(change, access) !== 'no'
      )
        continue;
      if (!this.choose(access)) continue;
      const explained = unordered.flatMap((other) =>
        other !== access && writes(other.record) ? alikeOf([other], unit) : [],
      );
      const changed = await this.changedBytes(
        access,
        unit,
        before,
        after,
        change.record.displacement,
        explained,
      );
      if (!changed) continue;
      const text =
        `${nameAccess(access)} ${verbOf(record)} ${nameBytes(changed, record)}, which rank ${record.target} changes before ` +
        `${callAt(change.record.site)}, with nothing to order the two. Complete the access and synchronise the ranks first, or take exclusive locks.`;
      occurrences.push(occurrenceOf(access, change.origin.process, [change.record.site], text));
    }
    return occurrences;
  }

  /** Takes the accesses that the next comparisons are among. */
  begin(accesses: readonly Access[]): void {
    this.writers = groupBy(
      accesses.filter(({ record }) => writes(record) && !record.isOwnBuffer),
      epochOfWindow,
    );
  }

  /** Whether a library that misplaces the window may have written this access's bytes with something else. */
  private mayBeMisplaced(access: Access): boolean {
    const { window, count, datatype } = access.record;
    const { processes } = this.recording.snapshot;
    const step = remember(this.misplacements, window.id, () => misplacementOf(processes, window) ?? 0);
    const [writer, other] = this.writers.get(epochOfWindow(access)) ?? [];
    return (
      step > 0 &&
      writer !== undefined &&
      (writer !== access || other !== undefined || count * datatype.size > step)
    );
  }

  private choose(access: Access): boolean {
    const { origin, record } = access;
    if (this.mayBeMisplaced(access)) return false;
    const key = `${origin.process.rank} ${record.site.key}`;
    const count = (this.counts.get(key) ?? 0) + 1;
    this.counts.set(key, count);
    return (count <= FIRST_ACCESSES || Number.isInteger(Math.log2(count))) && ++this.compared <= MAX_ACCESSES;
  }

  private async changedBytes(
    access: Access,
    unit: number,
    before: Uint8Array,
    after: Uint8Array,
    firstByte = 0,
    explained: readonly Run[] = [],
  ): Promise<{ start: number; end: number; bytes: number } | undefined> {
    const { record } = access;
    const offset = record.displacement * unit - firstByte;
    let put: Uint8Array | undefined;
    let changed: { start: number; end: number; bytes: number } | undefined;
    let packed = 0;
    for (const { start, end } of runsOf(record.datatype, record.count)) {
      const last = Math.min(offset + end, before.length, after.length);
      for (let at = Math.max(0, offset + start); at < last; at++) {
        const byte = firstByte + at;
        if (before[at] === after[at] || explained.some((run) => run.start <= byte && byte < run.end))
          continue;
        if (writes(record)) {
          put ??= await this.dataOf(access);
          if ((put[packed + at - offset - start] ?? after[at]) === after[at]) continue;
        }
        changed ??= { start: byte, end: byte, bytes: 0 };
        changed.start = Math.min(changed.start, byte);
        changed.end = Math.max(changed.end, byte + 1);
        changed.bytes++;
      }
      packed += end - start;
    }
    return changed;
  }

  /** Empty if it is not known. */
  private async dataOf({ origin: { process }, record }: Access): Promise<Uint8Array> {
    const { captures } = await this.recording.captures({
      processes: [process.id],
      sites: [record.site.key],
      direction: 'send',
      since: record.seconds - TIME_SLACK_SECONDS,
      limit: 16,
    });
    const capture = captures.find(({ ordinal }) => ordinal === record.call);
    const bytes =
      capture && !hasChangedBuffer(process, record.site) && (await this.recording.payload(capture));
    return bytes || new Uint8Array();
  }
}

function epochOfWindow({ record: { window, mode, epoch } }: Access): string {
  return `${window.id} ${mode === 'fence' ? epoch : ''}`;
}

/** The store came before the last of `between`. */
function occurrenceOf(
  { origin, record }: Access,
  owner: Process,
  between: readonly CallSite[],
  text: string,
): Occurrence {
  const ranks = [origin.process.rank, owner.rank];
  return {
    kind: 'rma-race',
    severity: 'error',
    variant: 'window',
    sites: [record.site, ...between],
    ranks,
    calls: [
      { rank: origin.process.rank, site: record.site },
      { rank: owner.rank, site: between.at(-1) },
    ],
    describe: (all) => text + alsoOn(ranks, all),
  };
}

/** Other accumulates may rightly change the bytes of an atomic access. */
function hasKnownEffect(access: Access, { accesses, isWhole }: Exposure): boolean {
  const { record } = access;
  if (record.isOwnBuffer) return false;
  if (!isAtomic(record)) return true;
  const replaces = record.access === 'compareAndSwap' || record.operator === 'MPI_REPLACE';
  return (
    isWhole &&
    (replaces || !writes(record)) &&
    accesses.every((other) => other === access || !writes(other.record))
  );
}

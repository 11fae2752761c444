import { windowContents } from '../../../core/windows';
import type { Process } from '../../../core/job';
import type { Recording } from '../../../core/recording';
import { callAt } from '../../../core/wording';
import { runsOf } from '../../../layout/byte-runs';
import { alsoOn, type Occurrence } from '../../misuse';
import { isAtomic, writes } from './conflicts';
import { nameAccess, nameBytes, verbOf, whenOf } from './describe';
import { hasChangedBuffer } from './origin-buffers';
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
    const occurrences: Occurrence[] = [];
    for (const access of chosen) {
      const changed = await this.changedBytes(access, exposure.unit, opened.bytes, closed.bytes);
      if (!changed) continue;
      const { origin, record } = access;
      const ranks = [origin.process.rank, target.rank];
      const text =
        `${nameAccess(access)} ${verbOf(record)} ${nameBytes(changed, record)}, which rank ${target.rank} changes ` +
        `${whenOf(record)}: after ${callAt(opened.capture.site)} and before ${callAt(closed.capture.site)}. ` +
        `${exposure.isWhole ? '' : 'Or else an access that was not recorded changes them. '}Move the store out of that epoch.`;
      occurrences.push({
        kind: 'rma-race',
        severity: 'error',
        variant: 'window',
        sites: [record.site, opened.capture.site, closed.capture.site],
        ranks,
        calls: [
          { rank: origin.process.rank, site: record.site },
          { rank: target.rank, site: closed.capture.site },
        ],
        describe: (all) => text + alsoOn(ranks, all),
      });
    }
    return occurrences;
  }

  private choose({ origin, record }: Access): boolean {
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
  ): Promise<{ start: number; end: number; bytes: number } | undefined> {
    const { record } = access;
    const offset = record.displacement * unit;
    let put: Uint8Array | undefined;
    let changed: { start: number; end: number; bytes: number } | undefined;
    let packed = 0;
    for (const { start, end } of runsOf(record.datatype, record.count)) {
      const last = Math.min(offset + end, before.length, after.length);
      for (let at = Math.max(0, offset + start); at < last; at++) {
        if (before[at] === after[at]) continue;
        if (writes(record)) {
          put ??= await this.dataOf(access);
          if ((put[packed + at - offset - start] ?? after[at]) === after[at]) continue;
        }
        changed ??= { start: at, end: at, bytes: 0 };
        changed.start = Math.min(changed.start, at);
        changed.end = Math.max(changed.end, at + 1);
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

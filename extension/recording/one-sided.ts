import type { CommunicationEvent } from '../core/events';
import type { AccessRecord, CollectiveCall, OneSidedPage, OneSidedRecord } from '../core/one-sided';
import {
  ACCESS,
  ACCESS_EPOCH,
  IN_ACCESS_RECORD,
  IN_ONE_SIDED_RECORD,
  IN_RECORD_HEADER,
  ONE_SIDED_FLAGS,
  ONE_SIDED_KIND,
  RECORD_KIND,
  SIZE_OF_ACCESS_RECORD,
  SIZE_OF_ONE_SIDED_RECORD,
} from '../generated/format';
import type { RawEventPage, RawProcess } from './addon';
import { namesOf } from './enum-names';
import { EventReader } from './events';
import type { ProcessMetadata } from './metadata/process-metadata';

const KINDS = namesOf(ONE_SIDED_KIND);
const ACCESSES = namesOf(ACCESS);
const MODES = namesOf(ACCESS_EPOCH);
const LOST: CommunicationEvent = { kind: 'end', reason: 'lost' };

export function readOneSided(
  page: RawEventPage,
  process: RawProcess,
  metadata: ProcessMetadata,
): OneSidedPage {
  const records = new OneSidedReader(page.records, process, metadata).all();
  return { records: page.lost ? [LOST, ...records] : records, next: page.next, more: page.more };
}

class OneSidedReader extends EventReader {
  constructor(
    bytes: Uint8Array,
    private readonly process: RawProcess,
    metadata: ProcessMetadata,
  ) {
    super(bytes, metadata);
  }

  all(): OneSidedPage['records'] {
    const records: (OneSidedRecord | CommunicationEvent)[] = [];
    for (let at = 0; at < this.view.byteLength; at += this.long(at + IN_RECORD_HEADER.size)) {
      const isEvent = this.word(at + IN_RECORD_HEADER.kind) === RECORD_KIND.event;
      records.push((isEvent ? this.event(at) : this.record(at)) ?? LOST);
    }
    return records;
  }

  /** Undefined if the record contradicts itself or the metadata. */
  private record(at: number): OneSidedRecord | undefined {
    const size = this.long(at + IN_RECORD_HEADER.size);
    if (size < SIZE_OF_ONE_SIDED_RECORD) return undefined;
    const kind = KINDS[this.view.getUint16(at + IN_ONE_SIDED_RECORD.kind, true)];
    if (kind === 'access' || kind === 'series')
      return size < SIZE_OF_ACCESS_RECORD ? undefined : this.access(at, kind === 'series');

    if (kind === 'change') return size < SIZE_OF_ACCESS_RECORD ? undefined : this.change(at, size);

    const ticks = this.long(at + IN_ONE_SIDED_RECORD.time);
    const site = this.metadata.site(this.word(at + IN_ONE_SIDED_RECORD.site)) ?? null;
    const number = at + IN_ONE_SIDED_RECORD.number;
    if (kind === 'requestEnd') return { kind, ticks, call: this.long(number) };
    if (kind === 'nextCall')
      return {
        kind,
        ticks,
        site,
        collective: this.collective(at + IN_ONE_SIDED_RECORD.communicator, number),
      };

    const window = this.metadata.communicators.get(this.word(at + IN_ONE_SIDED_RECORD.communicator));
    if (kind === 'signal')
      return { kind, ticks, sharedUnlockOf: (this.has(at, 'sharedUnlock') && window) || null };
    const peer = this.peer(at + IN_ONE_SIDED_RECORD.peer);
    if (!kind || !window || peer === null) return undefined;
    if (kind === 'lastExclusive') return { kind, ticks, window };
    const target = peer === 'any' ? 'all' : peer;
    if (kind === 'flush') return { kind, ticks, site, window, target, isLocal: this.has(at, 'localFlush') };
    if (target === 'all') return undefined;
    return { kind, ticks, window, origin: target, epoch: this.word(number), exposure: this.word(number + 4) };
  }

  private access(at: number, isSeries: boolean): AccessRecord | undefined {
    const { metadata, view, process } = this;
    const site = metadata.site(this.word(at + IN_ONE_SIDED_RECORD.site));
    const window = metadata.communicators.get(this.word(at + IN_ONE_SIDED_RECORD.communicator));
    const target = this.peer(at + IN_ONE_SIDED_RECORD.peer);
    const datatype = metadata.datatype(this.word(at + IN_ACCESS_RECORD.datatype));
    const access = ACCESSES[view.getUint8(at + IN_ACCESS_RECORD.access)];
    const mode = MODES[view.getUint8(at + IN_ACCESS_RECORD.mode)];
    if (!site || !window || typeof target !== 'number' || !datatype || !access || !mode) return undefined;
    const operator = metadata.operators.get(view.getUint16(at + IN_ACCESS_RECORD.op, true));
    const ticks = this.long(at + IN_ONE_SIDED_RECORD.time);
    const epoch = this.long(at + IN_ACCESS_RECORD.epoch);
    const stride = Math.max(1, this.word(at + IN_ACCESS_RECORD.stride));
    const last = epoch + stride * (this.word(at + IN_ACCESS_RECORD.repeats) - 1);
    const startTicks = process.startTicksHigh * 2 ** 32 + process.startTicksLow;
    return {
      kind: 'access',
      ticks,
      seconds: process.startTime + (ticks - startTicks) * process.secondsPerTick,
      call: this.long(at + IN_ONE_SIDED_RECORD.number),
      site,
      window,
      target,
      displacement: Number(view.getBigInt64(at + IN_ACCESS_RECORD.displacement, true)),
      count: this.long(at + IN_ACCESS_RECORD.count),
      datatype,
      access,
      operator: operator?.kind === 'predefined' ? operator.name : null,
      mode,
      epoch,
      series: isSeries ? { first: epoch, last, stride } : undefined,
      isOwnBuffer: this.has(at, 'ownBuffer'),
      isUnordered: this.has(at, 'unordered'),
      mayWatch: this.has(at, 'mayWatch'),
      lastSite: metadata.site(this.word(at + IN_ACCESS_RECORD.lastSite)) ?? null,
      lastCallEnd: this.long(at + IN_ACCESS_RECORD.lastCallEnd),
      lastCollective: this.collective(
        at + IN_ACCESS_RECORD.lastCommunicator,
        at + IN_ACCESS_RECORD.lastSequence,
      ),
    };
  }

  private change(at: number, size: number): AccessRecord | undefined {
    const access = this.access(at, false);
    if (!access || SIZE_OF_ACCESS_RECORD + 2 * access.count > size) return undefined;
    const bytes = new Uint8Array(
      this.view.buffer,
      this.view.byteOffset + at + SIZE_OF_ACCESS_RECORD,
      2 * access.count,
    );
    return { ...access, change: { before: bytes.slice(0, access.count), after: bytes.slice(access.count) } };
  }

  private has(at: number, flag: keyof typeof ONE_SIDED_FLAGS): boolean {
    return (this.view.getUint16(at + IN_ONE_SIDED_RECORD.flags, true) & ONE_SIDED_FLAGS[flag]) !== 0;
  }

  private collective(communicatorAt: number, sequenceAt: number): CollectiveCall | null {
    const communicator = this.metadata.communicators.get(this.word(communicatorAt));
    const sequence = this.long(sequenceAt);
    return communicator && sequence > 0 ? { communicator, sequence } : null;
  }
}

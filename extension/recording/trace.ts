import { callOf } from '../core/calls';
import type { ThreadEnd, ThreadEnds, TracePage, TraceRecord } from '../core/trace';
import {
  IN_CALL,
  IN_CALL_RECORD,
  IN_RECORD_HEADER,
  IN_EVENT_RECORD,
  IN_EVENT_SIDE,
  MAX_THREADS,
  ORDINAL_BITS,
  RECORD_KIND,
} from '../generated/format';
import { readCounters, readWaitConditions, readPastCalls } from '../generated/rows';
import type { RawProcess, RawEventPage } from './addon';
import { toPeer, toTag } from './calls';
import { EventReader } from './events';
import type { ProcessMetadata } from './metadata/process-metadata';

const ORDINALS = 2 ** ORDINAL_BITS;
const LOST: TraceRecord = { kind: 'end', reason: 'lost' };

export function readTrace(page: RawEventPage, process: RawProcess, metadata: ProcessMetadata): TracePage {
  const records = new TraceReader(page.records, process, metadata).all();
  return { records: page.lost ? [LOST, ...records] : records, next: page.next, more: page.more };
}

export function threadEndsOf(
  { startTime, threads, alive }: RawProcess,
  metadata: ProcessMetadata,
): ThreadEnds {
  const ends = threads.map((thread): ThreadEnd => {
    const [current] = thread.currentCounter ? readWaitConditions(thread.current) : [];
    const site = current && metadata.site(current.site);
    const last = readPastCalls(thread.lastCalls);
    return {
      mpiSeconds: () =>
        readCounters(thread.counters).reduce((sum, counter) => {
          const counted = metadata.site(counter.site);
          return counted && callOf(counted).library === 'mpi' ? sum + counter.seconds : sum;
        }, 0),
      returned: thread.calls - (last.at(-1)?.ended === 0 ? 1 : 0),
      returnedAt: last.findLast(({ ended }) => ended)?.endTime ?? startTime,
      mayLackCalls: !alive || thread.thinned > 0,
      unfinished: site
        ? {
            site,
            begin: current.time,
            communicator: metadata.communicators.get(current.communicator) ?? null,
            peer: toPeer(current.peer),
            tag: toTag(current.tag),
          }
        : null,
    };
  });
  return { startTime, threads: ends };
}

class TraceReader extends EventReader {
  constructor(
    bytes: Uint8Array,
    private readonly process: RawProcess,
    metadata: ProcessMetadata,
  ) {
    super(bytes, metadata);
  }

  all(): TraceRecord[] {
    const records: TraceRecord[] = [];
    for (let at = 0; at < this.view.byteLength; at += this.long(at + IN_RECORD_HEADER.size)) {
      const record =
        this.word(at + IN_RECORD_HEADER.kind) === RECORD_KIND.call
          ? this.call(at + IN_CALL_RECORD.call)
          : this.timedEvent(at);
      if (record) records.push(record);
    }
    return records;
  }

  /** An inconsistent record is left out, and so counts as not kept. */
  private call(at: number): TraceRecord | undefined {
    const site = this.metadata.site(this.word(at + IN_CALL.site));
    const id = this.long(at + IN_CALL.id);
    const thread = Math.floor(id / ORDINALS);
    const ticks = this.ticks(at + IN_CALL.begin);
    const end = this.seconds(this.ticks(at + IN_CALL.end));
    const begin = this.seconds(ticks);
    if (!site || thread >= MAX_THREADS || ticks < 0 || end < begin) return undefined;
    return {
      kind: 'call',
      thread,
      ordinal: id - thread * ORDINALS,
      begin,
      callId: ticks + thread * ORDINALS,
      end,
      site,
      communicator: this.metadata.communicators.get(this.word(at + IN_CALL.communicator)) ?? null,
      sequence: this.long(at + IN_CALL.sequence),
      peer: this.peer(at + IN_CALL.peer),
      tag: toTag(this.view.getInt32(at + IN_CALL.tag, true)),
    };
  }

  private timedEvent(at: number): TraceRecord | undefined {
    const event = this.event(at);
    if (!event) return LOST;
    if (event.kind === 'end') return event;
    if (event.kind === 'finalize') return undefined;
    const id = this.long(at + IN_EVENT_RECORD.call);
    const thread = Math.floor(id / ORDINALS);
    if (thread >= MAX_THREADS) return LOST;
    const ordinal = id - thread * ORDINALS;
    // A request that is freed has no call.
    const ticks = id === 0 ? 0 : this.ticks(at + IN_EVENT_RECORD.begin);
    const begin = this.seconds(ticks);
    const callId = ticks + thread * ORDINALS;
    if ('communicator' in event) return { kind: 'posting', thread, ordinal, begin, callId, event };
    const end = id === 0 ? begin : this.seconds(this.ticks(at + IN_EVENT_RECORD.end));
    const bytesSent = this.long(at + IN_EVENT_RECORD.send + IN_EVENT_SIDE.count);
    const bytesReceived = this.long(at + IN_EVENT_RECORD.receive + IN_EVENT_SIDE.count);
    return { kind: 'outcome', thread, ordinal, begin, callId, end, event, bytesSent, bytesReceived };
  }

  /** Ticks since the process's record began. The raw clock value may not fit a double exactly. */
  private ticks(at: number): number {
    const { startTicksHigh, startTicksLow } = this.process;
    return (this.word(at + 4) - startTicksHigh) * 2 ** 32 + (this.word(at) - startTicksLow);
  }

  private seconds(ticks: number): number {
    return this.process.startTime + ticks * this.process.secondsPerTick;
  }
}

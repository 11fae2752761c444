import pLimit from 'p-limit';
import type { CallSite } from '../../../core/call-site';
import type { Capture, CapturePage, CaptureQuery } from '../../../core/capture';
import type { NamedDatatype } from '../../../core/datatype';
import type { Process } from '../../../core/job';
import { asksAbout, pageOf } from '../../../core/memory-captures';
import type { Recording } from '../../../core/recording';
import type { SourceLocation } from '../../../core/source';
import { UserError } from '../../../core/user-error';
import type { ArrayQuestion, LocatedArray, RankAnswer } from './requests';

/** The bytes copied at each stop, divided among the ranks. Larger arrays are read on demand. */
const COPIED_BYTES = 2 << 20;
const KEPT_STOPS = 16;
const KEPT_ARRAYS = 8;
const BYTE: NamedDatatype = { kind: 'named', name: 'bytes', size: 1, lowerBound: 0, extent: 1 };

/** Access to the memory of a debug session's ranks. */
export interface StoppedRanks {
  /** Every rank of the session, including those that have exited. */
  readonly ranks: readonly number[];
  readonly stopped: readonly number[];
  /** The number of the current stop, from 1. It goes up whenever ranks are resumed. */
  readonly stop: number;
  /** It goes up whenever the memory of a stopped rank may have changed. */
  readonly revision: number;
  locate(question: ArrayQuestion, ranks: readonly number[]): Promise<readonly RankAnswer<LocatedArray>[]>;
  /** Returns fewer bytes if the rest of the memory cannot be read. */
  read(rank: number, address: bigint, count: number): Promise<Uint8Array>;
  write(rank: number, address: bigint, bytes: Uint8Array): Promise<void>;
}

/** One array of one rank at one stop. */
export interface Reading {
  readonly capture: Capture;
  readonly revision: number;
  readonly location: SourceLocation | null;
  readonly origin: LocatedArray['origin'];
  readonly copy: Uint8Array | null;
}

interface RankHistory {
  readings: Reading[];
  /** The revision at which the rank was last read, and why that read failed, if it did. */
  revision: number;
  failure: string | null;
}

interface Inspected {
  readonly site: CallSite;
  readonly question: ArrayQuestion;
  readonly ranks: Map<number, RankHistory>;
}

/** Shows the arrays of stopped ranks to the buffer views, as a recording in which each is a call site. */
export class StoppedMemory {
  readonly recording: Recording;
  private inspected: Inspected[] = [];
  private lastId = 0;
  private readonly mutex = pLimit(1);

  constructor(
    private readonly real: Recording,
    private readonly session: StoppedRanks,
  ) {
    this.recording = Object.assign(Object.create(real) as Recording, {
      captures: (query) => Promise.resolve(this.captures(query)),
      payload: (capture, offset = 0, length = Infinity) =>
        this.bytesOf(capture, offset, Math.min(length, capture.capturedSize - offset)),
      isWatched: () => false,
    } satisfies Partial<Recording>);
    Object.defineProperty(this.recording, 'snapshot', {
      get: () => ({ ...real.snapshot, processes: this.processes() }),
    });
  }

  /** Adds an array to inspect, and returns the key of the call site that stands for it. */
  add(question: ArrayQuestion, location: SourceLocation | null): string {
    const { expression, scope } = question;
    const key = `array ${JSON.stringify([scope?.function, expression])}`;
    const same = this.inspected.find((one) => JSON.stringify(one.question) === JSON.stringify(question));
    // A site with frames offers the types of its program to View As.
    const { frames = [], stack = [] } = this.real.snapshot.processes[0]?.sites[0]?.site ?? {};
    const site = { key, call: expression, location, caller: scope?.function ?? null, frames, stack };
    const others = this.inspected.filter((one) => one.site.key !== key);
    this.inspected = [same ?? { site, question, ranks: new Map() }, ...others].slice(0, KEPT_ARRAYS);
    return key;
  }

  /** Reads an array, by default the newest, on the stopped ranks where it may have changed. Returns its key. */
  async update(siteKey?: string): Promise<string | undefined> {
    const inspected = this.inspected.find(({ site }) => site.key === siteKey) ?? this.inspected[0];
    await this.mutex(() => inspected && this.reread(inspected));
    return inspected?.site.key;
  }

  readingOf(id: number): Reading | undefined {
    return this.readings().find(({ capture }) => capture.id === id);
  }

  /** Whether the rank's memory still is as it was read. */
  isCurrent({ capture, revision }: Reading): boolean {
    return revision === this.session.revision && this.session.stopped.includes(capture.process.rank);
  }

  /** Why a rank has no reading of this stop; null if it has one. */
  absenceOf(siteKey: string, rank: number): string | null {
    if (!this.session.stopped.includes(rank)) return `Rank ${rank} is not stopped.`;
    return this.inspected.find(({ site }) => site.key === siteKey)?.ranks.get(rank)?.failure ?? null;
  }

  /** Reads `length` bytes again, lets `change` alter them, and writes them back. */
  async edit(id: number, offset: number, length: number, change: (bytes: Uint8Array) => void): Promise<void> {
    const reading = this.readingOf(id);
    if (!reading || !this.isCurrent(reading)) {
      throw new UserError('The rank has moved on since this was read.', 'Edit it at its newest stop.');
    }
    const { process, address, capturedSize } = reading.capture;
    if (offset < 0 || offset + length > capturedSize) {
      throw new UserError('This field lies outside the array.', 'Choose another.');
    }
    const bytes = await this.session.read(process.rank, address + BigInt(offset), length);
    change(bytes);
    await this.session.write(process.rank, address + BigInt(offset), bytes);
  }

  private async reread({ site, question, ranks }: Inspected): Promise<void> {
    const { revision, stop, stopped } = this.session;
    const stale = stopped.filter((rank) => ranks.get(rank)?.revision !== revision);
    if (stale.length === 0) return;
    const processes = new Map(this.processes().map((process) => [process.rank, process]));
    for (const located of await this.session.locate(question, stale)) {
      const process = processes.get(located.rank);
      if (!process) continue;
      const readings =
        ranks.get(located.rank)?.readings.filter(({ capture }) => capture.callNumber < stop) ?? [];
      const read = 'error' in located ? located.error : await this.read(process, located.answer);
      if (typeof read !== 'string' && 'answer' in located) {
        const capture = captureOf(process, site, located.answer, ++this.lastId, stop, read.readable);
        const { location, answer } = located;
        readings.push({ capture, revision, location, origin: answer.origin, copy: read.copy });
      }
      const failure = typeof read === 'string' ? read : null;
      ranks.set(located.rank, { readings: readings.slice(-KEPT_STOPS), revision, failure });
    }
  }

  /** Returns a string with the reason if nothing can be read. */
  private async read(
    { rank }: Process,
    { address, element, count }: LocatedArray,
  ): Promise<{ copy: Uint8Array | null; readable: number } | string> {
    if (count === null) return 'Its length is not known here. Inspect it again, and give one.';
    const size = count * element.extent;
    const isCopied = size <= COPIED_BYTES / this.session.ranks.length;
    const bytes = await this.session.read(rank, BigInt(address), isCopied ? size : 1);
    if (size > 0 && bytes.length === 0) return `The memory at ${address} cannot be read.`;
    return isCopied ? { copy: bytes, readable: bytes.length } : { copy: null, readable: size };
  }

  private async bytesOf(
    { id, process, address }: Capture,
    offset: number,
    length: number,
  ): Promise<Uint8Array> {
    const reading = this.readingOf(id);
    if (reading?.copy) return reading.copy.subarray(offset, offset + length);
    const bytes =
      reading &&
      this.isCurrent(reading) &&
      (await this.session.read(process.rank, address + BigInt(offset), length));
    if (!bytes || !this.isCurrent(reading)) {
      throw new UserError(
        'This array is too large to keep, and the rank has moved on.',
        'Look at it while the rank is stopped.',
      );
    }
    if (bytes.length === length) return bytes;
    throw new UserError(
      `The rank's memory ends ${offset + bytes.length} bytes into this array.`,
      'Inspect it again, with fewer elements.',
    );
  }

  private readings(): Reading[] {
    return this.inspected.flatMap(({ ranks }) => [...ranks.values()].flatMap(({ readings }) => readings));
  }

  /**
   * Stand-ins with only the fields that the buffer views read, since a rank that has not called MPI yet is
   * not in the recording.
   */
  private processes(): Process[] {
    const totals = { calls: this.session.stop, bytesSent: 0, bytesReceived: 1, seconds: 0, peers: [] };
    const sites = this.inspected.map(({ site }) => ({ ...totals, site }));
    const common: Partial<Process> = { world: 0, sites, communicators: [], dropped: 0 };
    return this.session.ranks.map((rank) => ({ ...common, id: rank, rank }) as Process);
  }

  private captures(query: CaptureQuery): CapturePage {
    const matches = this.readings().filter(
      ({ capture }) => asksAbout(query, capture) && (query.id ?? capture.id) === capture.id,
    );
    return pageOf(matches, query, ({ capture }) => capture);
  }
}

function captureOf(
  process: Process,
  site: CallSite,
  { address, element, count }: LocatedArray,
  id: number,
  stop: number,
  readable: number,
): Capture {
  const size = (count ?? 0) * element.extent;
  return {
    ...{ process, site, id, callId: id, callNumber: stop, time: stop, direction: 'receive' },
    ...{ communicator: null, sequence: 0, peer: null, tag: null, operator: null, inPlace: false, blocks: [] },
    ...{
      address: BigInt(address),
      datatype: BYTE,
      count: size,
      size,
      capturedSize: readable,
      declared: element,
    },
  };
}

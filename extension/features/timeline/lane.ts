import type { Communicator } from '../../core/handles';
import type { Pacer } from '../../core/pacer';
import { plainSpan, type Region, SAMPLED, type Span, type Track } from './spans';
import { firstWhere, Table } from './table';

const [BEGIN, END, VALUE] = [0, 1, 2];
const [REGION, PEER, TAG, COMMUNICATOR] = [0, 1, 2, 3];
const NONE = -(2 ** 31);
const ANY = -2;
/** Thinning keeps one call in this many. Each is followed by a span for the dropped calls, so the rows are halved. */
const THINNING = 4;
export const ROWS_PER_BATCH = 16_384;

/** What the lanes of one timeline refer to by number. */
export class LookupTables {
  readonly communicators: Communicator[] = [];
  private readonly numbers = new Map<string, number>();

  constructor(readonly regions: readonly Region[]) {}

  numberOf(communicator: Communicator): number {
    let number = this.numbers.get(communicator.id);
    if (number === undefined)
      this.numbers.set(communicator.id, (number = this.communicators.push(communicator) - 1));
    return number;
  }
}

/** The spans of one track, at 40 bytes each. */
export class Lane {
  /** The last spans, which the next update replaces. */
  tail: readonly Span[] = [];
  private readonly times = new Table(Float64Array, 3);
  private readonly attributes = new Table(Int32Array, 4);

  constructor(
    readonly track: Track,
    private readonly lookup: LookupTables,
  ) {}

  get length(): number {
    return this.times.length + this.tail.length;
  }

  push({ begin, end, value, region, peer, tag, communicator }: Span): void {
    this.times.push([begin, end, value]);
    const number = communicator ? this.lookup.numberOf(communicator) : NONE;
    this.attributes.push([region.serial, peer === 'any' ? ANY : (peer ?? NONE), tag ?? NONE, number]);
  }

  begin(index: number): number {
    return index < this.times.length ? this.times.get(index, BEGIN) : (this.inTail(index)?.begin ?? Infinity);
  }

  end(index: number): number {
    return index < this.times.length ? this.times.get(index, END) : (this.inTail(index)?.end ?? Infinity);
  }

  region(index: number): Region {
    const stored = index < this.times.length;
    return (
      (stored ? this.lookup.regions[this.attributes.get(index, REGION)] : this.inTail(index)?.region) ??
      SAMPLED
    );
  }

  span(index: number): Span {
    const { track, times, attributes } = this;
    const [peer, tag] = [attributes.get(index, PEER), attributes.get(index, TAG)];
    return (
      this.inTail(index) ?? {
        track,
        region: this.region(index),
        begin: times.get(index, BEGIN),
        end: times.get(index, END),
        value: times.get(index, VALUE),
        peer: peer === ANY ? 'any' : peer === NONE ? null : peer,
        tag: tag === NONE ? null : tag,
        communicator: this.lookup.communicators[attributes.get(index, COMMUNICATOR)] ?? null,
        unfinished: false,
      }
    );
  }

  /** The index of the first span that lasts until `time` or longer. */
  reaching(time: number): number {
    return firstWhere(this.length, (index) => this.end(index) >= time);
  }

  /** The index of the first span that begins after `time`. */
  after(time: number): number {
    return firstWhere(this.length, (index) => this.begin(index) > time);
  }

  /** A lane with about half the rows, in which the calls that were left out count as not kept. */
  async thinned(pacer: Pacer): Promise<Lane> {
    const lane = new Lane(this.track, this.lookup);
    let [calls, missing, since] = [0, 0, this.begin(0)];
    const markUntil = (time: number): void => {
      if (missing > 0) lane.push(plainSpan(this.track, SAMPLED, since, time, missing));
      missing = 0;
    };
    for (let index = 0; index < this.times.length; index++) {
      if (this.region(index) === SAMPLED) missing += this.times.get(index, VALUE);
      else if (calls++ % THINNING > 0) missing++;
      else {
        markUntil(this.begin(index));
        lane.push(this.span(index));
        since = this.end(index);
      }
      if (index % ROWS_PER_BATCH === 0 && pacer.due) await pacer.rest();
    }
    markUntil(this.end(this.times.length - 1));
    lane.tail = this.tail;
    return lane;
  }

  private inTail(index: number): Span | undefined {
    return this.tail[index - this.times.length];
  }
}

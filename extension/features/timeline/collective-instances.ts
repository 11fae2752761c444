import type { CallSite } from '../../core/call-site';
import { callOf, type Collective } from '../../core/calls';
import type { Communicator } from '../../core/handles';
import { MAX_BACKLOG } from '../../core/matching/stop-reasons';
import { PERSISTENT_SEQUENCES, START_BITS } from '../../generated/format';
import type { Wait } from './waiting';

/** Each persistent collective has this many sequence numbers for its starts. */
const STARTS_PER_REQUEST = 2 ** START_BITS;

/** The ranks that must enter a collective before a member can return. */
type Dependency = 'everyone' | 'root' | 'root needs everyone' | 'lower ranks' | 'unknown';

const DEPENDENCIES: Record<Collective['pattern'], Dependency> = {
  barrier: 'everyone',
  'one-to-all': 'root',
  'all-to-one': 'root needs everyone',
  'all-to-all': 'everyone',
  scan: 'lower ranks',
};

function dependencyOf(site: CallSite): Dependency {
  const { collective } = callOf(site);
  if (!collective) return 'everyone';
  return collective.amongNeighbours ? 'unknown' : DEPENDENCIES[collective.pattern];
}

interface Arrival {
  readonly rank: number;
  readonly time: number;
}

const NO_ARRIVAL: Arrival = { rank: -1, time: -Infinity };

/** One instance of a collective. */
export class CollectiveInstance {
  arrived = 0;
  private latest = NO_ARRIVAL;
  private rootArrival = NO_ARRIVAL;
  /** For a scan: each rank's arrival. Once all have arrived, it becomes the latest arrival among the lower ranks. */
  private readonly byRank: Map<number, Arrival> | null;
  private waiting: { readonly rank: number; readonly wait: Wait }[] = [];

  constructor(
    private readonly size: number,
    private readonly dependency: Dependency = 'everyone',
    private readonly members: readonly number[] = [],
  ) {
    this.byRank = dependency === 'lower ranks' ? new Map() : null;
  }

  get isComplete(): boolean {
    return this.arrived >= this.size;
  }

  arrive(rank: number, time: number, root: number | null): void {
    const arrival = { rank, time };
    if (time > this.latest.time) this.latest = arrival;
    if (rank === root) this.rootArrival = arrival;
    this.byRank?.set(rank, arrival);
    if (++this.arrived !== this.size) return;
    if (this.byRank) keepLatestBefore(this.members, this.byRank);
    for (const entry of this.waiting) this.resolve(entry.rank, entry.wait);
    this.waiting = [];
  }

  await(rank: number, wait: Wait): void {
    if (this.isComplete) this.resolve(rank, wait);
    else this.waiting.push({ rank, wait });
  }

  private resolve(rank: number, wait: Wait): void {
    const { dependency, rootArrival, latest, byRank } = this;
    const isNonRoot = dependency === 'root needs everyone' && rank !== rootArrival.rank;
    const partner = byRank?.get(rank) ?? (dependency === 'root' || isNonRoot ? rootArrival : latest);
    // A collective without data may return before every rank has arrived.
    wait.resolveOptional(partner.rank, partner.time);
  }
}

function keepLatestBefore(members: readonly number[], byRank: Map<number, Arrival>): void {
  let latest = NO_ARRIVAL;
  for (const rank of members) {
    const own = byRank.get(rank) ?? NO_ARRIVAL;
    byRank.set(rank, latest);
    if (own.time > latest.time) latest = own;
  }
}

/** Groups one world's collective calls into instances. */
export class CollectiveInstances {
  private readonly series = new Map<string, Map<number, CollectiveInstance>>();
  private backlog = 0;

  /** Adds a member's call, and returns its instance. Undefined if it is not known which ranks a member waits for. */
  arrive(
    rank: number,
    time: number,
    call: { site: CallSite; communicator: Communicator; sequence: number; root: number | null },
  ): CollectiveInstance | undefined {
    const { communicator, sequence } = call;
    const dependency = dependencyOf(call.site);
    if (dependency === 'unknown' || communicator.remoteMembers) return undefined;
    const key =
      sequence < PERSISTENT_SEQUENCES
        ? communicator.id
        : `${communicator.id} ${Math.floor(sequence / STARTS_PER_REQUEST)}`;
    let open = this.series.get(key);
    if (!open) this.series.set(key, (open = new Map<number, CollectiveInstance>()));
    let instance = open.get(sequence);
    if (!instance)
      open.set(
        sequence,
        (instance = new CollectiveInstance(communicator.members.length, dependency, communicator.members)),
      );
    instance.arrive(rank, time, call.root);
    if (++this.backlog > MAX_BACKLOG) {
      this.series.clear();
      this.backlog = 0;
    } else if (instance.isComplete) {
      this.close(open, sequence);
      if (open.size === 0) this.series.delete(key);
    }
    return instance;
  }

  /**
   * Members make collectives in order, so an earlier instance that is still open was dropped by sampling on some
   * rank.
   */
  private close(open: Map<number, CollectiveInstance>, sequence: number): void {
    this.backlog -= open.get(sequence)?.arrived ?? 0;
    open.delete(sequence);
    for (const [earlier, { arrived }] of open) {
      if (earlier > sequence) return;
      this.backlog -= arrived;
      open.delete(earlier);
    }
  }
}

import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import { remember } from '../../core/collections';
import type { Communicator } from '../../core/handles';
import type { Process } from '../../core/job';
import type { Channel, ChannelKind } from '../../core/waiting';
import { PERSISTENT_SEQUENCES, START_BITS, TAG_CLASSES } from '../../generated/format';
import { type Dependency, only, type Operation, type RankGroup, SMALL_BYTES, UNKNOWN } from './dependency';
import type { World } from './world';

/** Which members of a communicator have entered one collective. */
interface Participation {
  readonly absent: RankGroup;
  readonly absentRanks: ReadonlySet<number>;
  /** The ranks whose collective with this sequence number is another call, or has another root. */
  readonly disagreeing: RankGroup;
  /** The data is small, so any transfer among the ranks that have entered ends quickly. */
  readonly isSmall: boolean;
}

export class Collectives {
  private readonly participations = new Map<string, Participation>();
  private readonly latest = new Map<string, Map<string, Channel>>();

  constructor(private readonly world: World) {}

  dependencyOf({ rank }: Process, operation: Operation): Dependency {
    const { communicator, sequence, site, peer: root, waitCondition } = operation;
    const { standardName, collective, needsAllRanks, waitsOutsideCommunicator } = callOf(site);
    if (!communicator || !sequence || waitsOutsideCommunicator) return UNKNOWN;
    const { absent, absentRanks, disagreeing, isSmall } = remember(
      this.participations,
      `${communicator.id} ${sequence} ${standardName} ${root ?? ''}`,
      () => this.participationIn(communicator, sequence, operation),
    );
    const involved = this.world.anyOf(this.world.allMembersOf(communicator));
    if (disagreeing.ranks.length > 0)
      return isSmall ? { kind: 'possible', waitsFor: disagreeing, involved } : UNKNOWN;
    if (absentRanks.size === 0) return UNKNOWN;
    if (!communicator.remoteMembers) {
      // Data is certain to flow between two ranks only if the count is above zero and the same on all ranks.
      const isUniform = collective !== null && !collective.countsVary && !collective.amongNeighbours;
      const flow = isUniform && (waitCondition?.bytes ?? 0) > 0 ? collective.pattern : null;
      const needsAllData = flow === 'all-to-all' || (flow === 'all-to-one' && root === rank);
      if (needsAllRanks || collective?.pattern === 'barrier' || needsAllData)
        return { kind: 'certain', waitsFor: absent };
      if (flow === 'one-to-all' && typeof root === 'number' && absentRanks.has(root)) {
        return { kind: 'certain', waitsFor: only(root) };
      }
    }
    return isSmall ? { kind: 'possible', waitsFor: absent, involved } : UNKNOWN;
  }

  private participationIn(
    communicator: Communicator,
    sequence: number,
    { site, peer }: Operation,
  ): Participation {
    const absent: number[] = [];
    const disagreeing: number[] = [];
    const sizes: number[] = [];
    for (const rank of this.world.allMembersOf(communicator)) {
      const process = this.world.byRank.get(rank);
      const latest = this.latestOf(rank, sequence < PERSISTENT_SEQUENCES ? 'plain' : 'persistent');
      // A rank records the communicator of a group only when it first calls among that group.
      const counts = this.world.knows(rank, communicator) || callOf(site).amongGroup;
      // Without exact counters it is not known whether the member has entered, so assume that it has.
      if (!process || !counts || latest.has('')) continue;
      const last = latest.get(seriesOf(communicator, sequence));
      if (!last || last.sent < sequence) {
        absent.push(rank);
        continue;
      }
      const otherRoot = !communicator.remoteMembers && last.tag !== (peer ?? -1);
      const differs = last.site !== null && (!areAlike(last.site, site) || otherRoot);
      if (last.sent === sequence && differs) disagreeing.push(rank);
      for (const other of [...process.currentCalls, ...process.pendingRequests]) {
        if (other.sequence === sequence && other.communicator?.id === communicator.id) {
          sizes.push(other.waitCondition?.bytes ?? 0);
        }
      }
    }
    const limit = sizes.length > 1 ? SMALL_BYTES : Number.MAX_SAFE_INTEGER;
    return {
      absent: { mode: 'all', ranks: absent },
      absentRanks: new Set(absent),
      disagreeing: { mode: 'all', ranks: disagreeing },
      isSmall: sizes.every((bytes) => bytes <= limit),
    };
  }

  /**
   * The rank's last collective of each series. The empty key stands for communicators that have no counters
   * of their own.
   */
  private latestOf(rank: number, kind: ChannelKind): ReadonlyMap<string, Channel> {
    return remember(this.latest, `${rank} ${kind}`, () => {
      const latest = new Map<string, Channel>();
      for (const channel of this.world.byRank.get(rank)?.channels(kind) ?? []) {
        const id = channel.communicator ? seriesOf(channel.communicator, channel.sent) : '';
        if (channel.peer === null && channel.sent > (latest.get(id)?.sent ?? 0)) latest.set(id, channel);
      }
      return latest;
    });
  }
}

/** The collectives that one counter numbers. Persistent ones may be started in any order, so they go by set-up. */
function seriesOf({ id }: Communicator, sequence: number): string {
  if (sequence < PERSISTENT_SEQUENCES) return id;
  return `${id} ${Math.floor((sequence - PERSISTENT_SEQUENCES) / 2 ** START_BITS) % TAG_CLASSES}`;
}

/** Libraries let one rank's `MPI_File_write_all` meet another's `MPI_File_write_at_all`, and programs rely on it. */
function areAlike(a: CallSite, b: CallSite): boolean {
  const [one, other] = [callOf(a), callOf(b)];
  return (one.fileAccess ?? one.standardName) === (other.fileAccess ?? other.standardName);
}

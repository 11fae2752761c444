import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import { memoized, remember } from '../../core/collections';
import { type Amount, type Posting, type Side, bytesOf } from '../../core/events';
import type { Communicator, Operator } from '../../core/handles';
import { nameRanks } from '../../core/rank-set';
import { callAt } from '../../core/wording';
import { PERSISTENT_SEQUENCES } from '../../generated/format';
import { compareOrders, haveSameOrder } from './array-order';
import { CrossedCollectives } from './crossed-collectives';
import { alsoOn, type FindingCollector, type Occurrence } from './finding-collector';
import { SAME_TYPES_REQUIRED } from './message-mismatch';
import { compareSignatures, describeAmount, explainDifference, nameOf } from './signatures';

/** The limit for one communicator. Sampling leaves some instances incomplete forever. */
const MAX_OPEN_INSTANCES = 100_000;

/** Ranks that made the call with the same arguments. */
interface CallGroup {
  readonly posting: Posting;
  readonly rank: number;
  readonly ranks: number[];
}

/** The n-th collective of a communicator. */
interface Instance {
  /** Grouped by site, root and operator. */
  readonly callers: CallGroup[];
  /** Grouped by count and datatype as well. A group that both sends and receives is in both lists. */
  readonly senders: CallGroup[];
  readonly receivers: CallGroup[];
  arrived: number;
}

interface Fault {
  readonly communicator: string;
  readonly sequence: number;
  readonly occurrence: Occurrence;
}

/** Compares the arguments that the members of a communicator give to one collective. */
export class Collectives {
  readonly crossed = new CrossedCollectives();
  /** By communicator and sequence. */
  private readonly open = new Map<string, Map<number, Instance>>();
  private readonly faults = new Map<string, Fault>();
  /**
   * For each communicator, the first collective in which the members make different calls. Later mismatches only
   * follow from it.
   */
  private readonly divergedAt = new Map<string, number>();

  get haveDiverged(): boolean {
    return this.divergedAt.size > 0;
  }

  add(rank: number, posting: Posting): void {
    const { communicator, sequence } = posting;
    const open = remember(this.open, communicator.id, () => new Map<number, Instance>());
    const instance = remember(open, sequence, () => ({
      callers: [],
      senders: [],
      receivers: [],
      arrived: 0,
    }));
    this.addCaller(instance, rank, posting);
    // The two groups of an intercommunicator, and neighbours, may each have their own counts.
    if (!communicator.remoteMembers && !callOf(posting.site).collective?.amongNeighbours)
      this.addData(instance, rank, posting);
    if (++instance.arrived === allMembersOf(communicator).length) {
      this.crossed.add(instance.callers);
      close(open, sequence);
    }
    if (open.size > MAX_OPEN_INSTANCES) {
      for (const oldest of [...open.keys()].slice(0, MAX_OPEN_INSTANCES / 2)) open.delete(oldest);
    }
  }

  /** Call it once all events of the job have been added. */
  finish(): void {
    for (const open of this.open.values())
      for (const { callers } of open.values()) this.crossed.add(callers, true);
  }

  /** `finalized` has the ranks that have ended, and all of whose events have been added. */
  report(finalized: ReadonlyMap<number, CallSite>, collector: FindingCollector): void {
    const divergedAt = new Map(this.divergedAt);
    const faults = [...this.faults.values()];
    const instances = finalized.size > 0 ? [...this.open.values()].flatMap((open) => [...open.values()]) : [];
    for (const { callers } of instances) {
      const [group] = callers;
      if (!group) continue;
      const { communicator, sequence } = group.posting;
      if (sequence >= (divergedAt.get(communicator.id) ?? Infinity)) continue;
      const present = new Set(callers.flatMap(({ ranks }) => ranks));
      const absent = allMembersOf(communicator).filter((rank) => !present.has(rank) && finalized.has(rank));
      const finalize = finalized.get(absent[0] ?? -1);
      if (!finalize) continue;
      divergedAt.set(communicator.id, sequence);
      const describe = (): string =>
        `${callAt(group.posting.site)} is called on ${nameRanks(group.ranks)} but never on ${nameRanks(absent)}, ` +
        `where the program reaches ${callAt(finalize)} without it.`;
      const sites = [group.posting.site, finalize];
      const occurrence = {
        kind: 'collective-mismatch',
        severity: 'error',
        sites,
        ranks: absent,
        describe,
      } as const;
      faults.push({ communicator: communicator.id, sequence, occurrence });
    }
    for (const { communicator, sequence, occurrence } of faults) {
      if (sequence <= (divergedAt.get(communicator) ?? Infinity))
        collector.add(this.crossed.explain(occurrence, communicator, sequence));
    }
    for (const occurrence of this.crossed.occurrences) collector.add(occurrence);
  }

  private addCaller({ callers }: Instance, rank: number, posting: Posting): void {
    const same = callers.find((group) => isSameCall(group.posting, posting));
    if (same) {
      same.ranks.push(rank);
      return;
    }
    const group = { posting, rank, ranks: [rank] };
    for (const other of callers) this.compareCalls(other, group);
    callers.push(group);
  }

  /** Only a sender and a receiver are compared, so a gather costs each rank one comparison. */
  private addData({ senders, receivers }: Instance, rank: number, posting: Posting): void {
    const { send, receive, site } = posting;
    const candidates = callOf(site).collective?.countsVary ? [] : send ? senders : receivers;
    const same = candidates.find((group) => areAlike(group.posting, posting));
    if (same) {
      same.ranks.push(rank);
      return;
    }
    const group = { posting, rank, ranks: [rank] };
    if (receive) for (const sender of senders) this.compareData(sender, group);
    if (receive) receivers.push(group);
    if (send) for (const receiver of receivers) this.compareData(group, receiver);
    if (send) senders.push(group);
  }

  private compareCalls(a: CallGroup, b: CallGroup): void {
    const variant = disagreement(a.posting, b.posting);
    if (!variant) return;
    const { communicator, sequence } = a.posting;
    if (variant === 'call')
      this.divergedAt.set(
        communicator.id,
        Math.min(sequence, this.divergedAt.get(communicator.id) ?? Infinity),
      );
    const describeGroup = ({ posting, ranks }: CallGroup): string =>
      `${callAt(posting.site)} on ${nameRanks(ranks)}${ARGUMENTS[variant](posting)}`;
    const describe = (): string =>
      `Ranks disagree on the ${variant} of a collective: ${describeGroup(a)}, but ${describeGroup(b)}.`;
    this.note(variant, a, b, { severity: 'error', describe });
  }

  private compareData(from: CallGroup, to: CallGroup): void {
    const sent = amountFor(from.posting.send, to.rank);
    const expected = amountFor(to.posting.receive, from.rank);
    if (!sent || !expected || disagreement(from.posting, to.posting)) return;
    const order = sent.count > 0 && compareOrders(from, to);
    if (order) this.note(`order ${order.severity}`, from, to, order, 'layout-mismatch');
    const difference = compareSignatures(sent, expected);
    const sameSize = bytesOf(sent) === bytesOf(expected);
    if (sameSize && !difference) return;
    const benign = sameSize && difference?.benign === true;
    const describe = (all: readonly number[]): string =>
      `${callAt(from.posting.site)} on rank ${from.rank} sends ${describeAmount(sent)}, but ` +
      `${callAt(to.posting.site)} on rank ${to.rank} expects ${describeAmount(expected)} from it` +
      `${difference ? explainDifference(difference, sent, expected) : ''}. ` +
      (benign ? SAME_TYPES_REQUIRED : 'In a collective the two must be the same.') +
      alsoOn([from.rank, to.rank], all);
    this.note(`data ${benign}`, from, to, { severity: benign ? 'warning' : 'error', describe });
  }

  private note(
    variant: string,
    a: CallGroup,
    b: CallGroup,
    fault: Pick<Occurrence, 'severity' | 'describe' | 'isHarmless'>,
    kind = 'collective-mismatch',
  ): void {
    const { communicator, sequence } = a.posting;
    const sites = [a.posting.site, b.posting.site].sort((x, y) => x.key.localeCompare(y.key));
    const key = [variant, communicator.id, a.rank, b.rank, ...sites.map((site) => site.key)].join('\n');
    if (this.faults.has(key)) return;
    const occurrence: Occurrence = {
      ...fault,
      kind,
      variant,
      sites,
      // More ranks may still join either group.
      get ranks() {
        return [...a.ranks, ...b.ranks];
      },
      call: {
        rank: (sites[0] === a.posting.site ? a : b).rank,
        collective: { communicator: communicator.id, sequence },
      },
      calls: [a, b].map(({ rank, posting: { site } }) => ({ rank, site })),
    };
    this.faults.set(key, { communicator: communicator.id, sequence, occurrence });
  }
}

/** Once all members have made a collective, earlier ones that sampling left incomplete can never be completed. */
function close(open: Map<number, Instance>, sequence: number): void {
  open.delete(sequence);
  if (sequence >= PERSISTENT_SEQUENCES) return;
  for (const earlier of open.keys()) {
    if (earlier > sequence) return;
    open.delete(earlier);
  }
}

const bothGroups = memoized((members: readonly number[]) =>
  memoized((remoteMembers: readonly number[]) => [...members, ...remoteMembers]),
);

export function allMembersOf({ members, remoteMembers }: Communicator): readonly number[] {
  return remoteMembers ? bothGroups(members)(remoteMembers) : members;
}

export type CollectiveCall = Pick<Posting, 'site' | 'communicator' | 'root' | 'operator'>;

export const ARGUMENTS = {
  call: (): string => '',
  root: ({ root, communicator }: CollectiveCall): string =>
    ` has root ${communicator.members.indexOf(root ?? -1)}`,
  operator: ({ operator }: CollectiveCall): string => ` has ${operator ? operatorName(operator) : ''}`,
};

export function disagreement(a: CollectiveCall, b: CollectiveCall): keyof typeof ARGUMENTS | undefined {
  if (callOf(a.site).standardName !== callOf(b.site).standardName) return 'call';
  if (a.communicator.remoteMembers || callOf(a.site).collective?.amongNeighbours) return undefined;
  if (a.root !== null && b.root !== null && a.root !== b.root) return 'root';
  return a.operator && b.operator && operatorName(a.operator) !== operatorName(b.operator)
    ? 'operator'
    : undefined;
}

/** Each process may have its own function for a user-defined operator. */
function operatorName(operator: Operator): string {
  return operator.kind === 'predefined' ? operator.name : 'a user-defined operator';
}

function amountFor(side: Side | null, peer: number): Amount | undefined {
  const amount = side?.byPeer ? side.byPeer.get(peer) : side;
  return amount?.datatype ? amount : undefined;
}

function isSameCall(a: Posting, b: Posting): boolean {
  const sameOperator = (a.operator && operatorName(a.operator)) === (b.operator && operatorName(b.operator));
  return a.site.key === b.site.key && a.root === b.root && sameOperator;
}

/**
 * Whether two calls have the same arguments. Only one of them is then compared, which keeps a large communicator
 * cheap.
 */
function areAlike(a: Posting, b: Posting): boolean {
  const haveSame = (compare: typeof haveSameAmount): boolean =>
    compare(a.send, b.send) && compare(a.receive, b.receive);
  return isSameCall(a, b) && haveSame(haveSameAmount) && haveSame(haveSameOrder);
}

function haveSameAmount(a: Side | null, b: Side | null): boolean {
  if (!a?.datatype || !b?.datatype) return !a?.datatype && !b?.datatype;
  if (a.datatype === b.datatype) return bytesOf(a) === bytesOf(b);
  return bytesOf(a) === bytesOf(b) && nameOf(a.datatype) === nameOf(b.datatype) && !compareSignatures(a, b);
}

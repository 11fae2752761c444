import type { CallSite, Communicator, Operator } from '../../model/job';
import { nameRanks } from '../../model/rank-set';
import type { Amount, Posting, Side } from '../../model/steps';
import { alsoOn, callAt, type Folds, type Occurrence } from './folds';
import { BENIGN } from './message-mismatch';
import { bytesOf, compareSignatures, describeAmount, explainDifference, nameOf } from './signatures';

/** Sampling leaves some instances incomplete for good. */
const MOST_OPEN_INSTANCES = 100_000;

/** Ranks that made the call with like arguments. */
interface Party {
  readonly posting: Posting;
  readonly rank: number;
  readonly ranks: number[];
}

/** The n-th collective of a communicator. */
interface Instance {
  readonly parties: Party[];
  arrived: number;
}

interface Fault {
  readonly communicator: string;
  readonly sequence: number;
  readonly occurrence: Occurrence;
}

/** Compares the arguments that the members of a communicator give to one collective. */
export class Collectives {
  private readonly open = new Map<string, Instance>();
  private readonly faults = new Map<string, Fault>();
  /** By communicator, where the members first make different calls. What follows is only its echo. */
  private readonly partedAt = new Map<string, number>();

  add(rank: number, posting: Posting): void {
    const key = `${posting.communicator.id} ${posting.sequence}`;
    const instance = this.open.get(key) ?? { parties: [], arrived: 0 };
    this.open.set(key, instance);
    const like = instance.parties.find((party) => areAlike(party.posting, posting));
    if (like) {
      like.ranks.push(rank);
    } else {
      const party = { posting, rank, ranks: [rank] };
      instance.parties.push(party);
      for (const other of instance.parties) this.compare(other, party);
    }
    if (++instance.arrived === everyoneOf(posting.communicator).length) this.open.delete(key);
    if (this.open.size > MOST_OPEN_INSTANCES) {
      for (const oldest of [...this.open.keys()].slice(0, MOST_OPEN_INSTANCES / 2)) this.open.delete(oldest);
    }
  }

  /** `finalizedAt` is defined for a rank that has ended, and all of whose steps have been added. */
  report(finalizedAt: (rank: number) => CallSite | undefined, folds: Folds): void {
    const partedAt = new Map(this.partedAt);
    const faults = [...this.faults.values()];
    for (const { parties } of this.open.values()) {
      const [party] = parties;
      if (!party) continue;
      const { communicator, sequence } = party.posting;
      if (sequence >= (partedAt.get(communicator.id) ?? Infinity)) continue;
      const present = new Set(parties.flatMap(({ ranks }) => ranks));
      const absent = everyoneOf(communicator).filter((rank) => !present.has(rank) && finalizedAt(rank));
      const finalize = finalizedAt(absent[0] ?? -1);
      if (!finalize) continue;
      partedAt.set(communicator.id, sequence);
      const describe = (): string =>
        `${callAt(party.posting.site)} is called on ${nameRanks(party.ranks)} but never on ${nameRanks(absent)}, ` +
        `where the program reaches ${callAt(finalize)} without it.`;
      const sites = [party.posting.site, finalize];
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
      if (sequence <= (partedAt.get(communicator) ?? Infinity)) folds.add(occurrence);
    }
  }

  private compare(a: Party, b: Party): void {
    const [first, second] = [a.posting, b.posting];
    const differ = (variant: string, what: (posting: Posting) => string): void => {
      const tell = ({ posting, ranks }: Party): string =>
        `${callAt(posting.site)} on ${nameRanks(ranks)}${what(posting)}`;
      this.note(
        variant,
        a,
        b,
        'error',
        () => `Ranks disagree on the ${variant} of a collective: ${tell(a)}, but ${tell(b)}.`,
      );
    };
    if (familyOf(first.site) !== familyOf(second.site)) {
      const { id } = first.communicator;
      this.partedAt.set(id, Math.min(first.sequence, this.partedAt.get(id) ?? Infinity));
      differ('call', () => '');
      return;
    }
    // The two groups of an intercommunicator, and neighbours, may each have their own counts.
    if (first.communicator.remoteMembers || /neighbor/i.test(first.site.call)) return;
    if (first.root !== null && second.root !== null && first.root !== second.root) {
      differ('root', ({ root, communicator }) => ` has root ${communicator.members.indexOf(root ?? -1)}`);
      return;
    }
    if (first.operator && second.operator && operatorName(first.operator) !== operatorName(second.operator)) {
      differ('operator', ({ operator }) => ` has ${operator ? operatorName(operator) : ''}`);
      return;
    }
    this.compareData(a, b);
    if (a !== b) this.compareData(b, a);
  }

  private compareData(from: Party, to: Party): void {
    const sent = amountFor(from.posting.send, to.rank);
    const expected = amountFor(to.posting.receive, from.rank);
    if (!sent || !expected) return;
    const difference = compareSignatures(sent, expected);
    const sameSize = bytesOf(sent) === bytesOf(expected);
    if (sameSize && !difference) return;
    const benign = sameSize && difference?.benign === true;
    const describe = (all: readonly number[]): string =>
      `${callAt(from.posting.site)} on rank ${from.rank} sends ${describeAmount(sent)}, but ` +
      `${callAt(to.posting.site)} on rank ${to.rank} expects ${describeAmount(expected)} from it` +
      `${difference ? explainDifference(difference, sent, expected) : ''}. ` +
      (benign ? BENIGN : 'In a collective the two must be the same.') +
      alsoOn([from.rank, to.rank], all);
    this.note(`data ${benign}`, from, to, benign ? 'warning' : 'error', describe);
  }

  private note(
    variant: string,
    a: Party,
    b: Party,
    severity: Occurrence['severity'],
    describe: Occurrence['describe'],
  ): void {
    const { communicator, sequence } = a.posting;
    const sites = [a.posting.site, b.posting.site].sort((x, y) => x.key.localeCompare(y.key));
    const key = [variant, communicator.id, a.rank, b.rank, ...sites.map((site) => site.key)].join('\n');
    if (this.faults.has(key)) return;
    const occurrence: Occurrence = {
      kind: 'collective-mismatch',
      severity,
      variant,
      sites,
      describe,
      // More ranks may yet join either party.
      get ranks() {
        return [...a.ranks, ...b.ranks];
      },
    };
    this.faults.set(key, { communicator: communicator.id, sequence, occurrence });
  }
}

export function everyoneOf({ members, remoteMembers }: Communicator): readonly number[] {
  return remoteMembers ? [...members, ...remoteMembers] : members;
}

/** Large-count and pre-standard forms match the plain ones. */
function familyOf({ call }: CallSite): string {
  return call.replace(/^MPIX?_|_c$/g, '');
}

/** Each process may have its own function for a user-defined operator. */
function operatorName(operator: Operator): string {
  return operator.kind === 'predefined' ? operator.name : 'a user-defined operator';
}

function amountFor(side: Side | null, peer: number): Amount | undefined {
  const amount = side?.byPeer ? side.byPeer.get(peer) : side;
  return amount?.datatype ? amount : undefined;
}

/** Whether comparing one says all about the other, which keeps a large communicator cheap. */
function areAlike(a: Posting, b: Posting): boolean {
  const sameOperator = (a.operator && operatorName(a.operator)) === (b.operator && operatorName(b.operator));
  const dependsOnRank = /(v|w|Reduce_scatter|reduce_scatter)(_init)?(_c)?$/.test(a.site.call);
  return (
    !dependsOnRank &&
    a.site.key === b.site.key &&
    a.root === b.root &&
    sameOperator &&
    haveSameAmount(a.send, b.send) &&
    haveSameAmount(a.receive, b.receive)
  );
}

function haveSameAmount(a: Side | null, b: Side | null): boolean {
  if (!a?.datatype || !b?.datatype) return !a?.datatype && !b?.datatype;
  return bytesOf(a) === bytesOf(b) && nameOf(a.datatype) === nameOf(b.datatype) && !compareSignatures(a, b);
}

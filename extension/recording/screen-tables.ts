import type { CallSite } from '../core/call-site';
import { callOf, reductionOf } from '../core/calls';
import type { Datatype } from '../core/datatype';
import type { Communicator, Operator } from '../core/handles';
import type { Process } from '../core/job';
import type { ProcessMetadata } from './metadata/process-metadata';

const NO_RANKS: readonly number[] = [];

/** Numbers items from 0, by their keys. */
class Numbering<Item> {
  readonly items: Item[] = [];
  private readonly indexes = new Map<unknown, number>();

  indexOf(key: unknown, item: Item): number {
    let index = this.indexes.get(key);
    if (index === undefined) this.indexes.set(key, (index = this.items.push(item) - 1));
    return index;
  }

  /** Pairs of a process's own number and the shared one. */
  pairsOf(own: ReadonlyMap<number, Item>, keyOf: (item: Item) => unknown): Uint32Array {
    const pairs = new Uint32Array(2 * own.size);
    let at = 0;
    own.forEach((item, number) => {
      pairs[at++] = number;
      pairs[at++] = this.indexOf(keyOf(item), item);
    });
    return pairs;
  }
}

/** The metadata of a launch, with one number for what its ranks have in common: native/addon/screen/tables.h. */
export class ScreenTables {
  readonly sites = new Numbering<CallSite>();
  readonly datatypes = new Numbering<Datatype>();
  readonly operators = new Numbering<Operator>();
  private readonly communicators = new Numbering<Communicator>();
  private readonly signatures = new Numbering<null>();
  private readonly processes: object[] = [];

  constructor(private readonly signatureOf: (datatype: Datatype) => unknown) {}

  add({ id, rank }: Process, metadata: ProcessMetadata): void {
    this.processes.push({
      id,
      rank,
      sites: this.sites.pairsOf(metadata.sites, ({ key }) => key),
      communicators: this.communicators.pairsOf(metadata.communicators, (communicator) => communicator.id),
      datatypes: this.datatypes.pairsOf(
        metadata.allDatatypes,
        (type) => `${this.signature(type)} ${type.size}`,
      ),
      operators: this.operators.pairsOf(
        metadata.operators,
        (operator) => operator.kind === 'predefined' && operator.name,
      ),
    });
  }

  forAddon(): object {
    const calls = new Numbering<null>();
    const groups = new Numbering<readonly number[]>();
    const groupOfCommunicator = Uint32Array.from(this.communicators.items, ({ members, remoteMembers }) =>
      remoteMembers ? groups.indexOf(NO_RANKS, NO_RANKS) : groups.indexOf(members, members),
    );
    return {
      processes: this.processes,
      sites: this.sites.items.map((site) => {
        const { standardName, collective, sendMode, family, completesAny } = callOf(site);
        return {
          call: calls.indexOf(standardName, null),
          shape: reductionOf(site),
          isAmongNeighbours: collective?.amongNeighbours === true,
          isBuffered: sendMode === 'buffered',
          waitsForAll: family === 'wait' && !completesAny,
        };
      }),
      datatypes: this.datatypes.items.map((type) => ({ size: type.size, signature: this.signature(type) })),
      groups: groups.items.map((ranks) => Int32Array.from(ranks.includes(-1) ? NO_RANKS : ranks)),
      groupOfCommunicator,
    };
  }

  private signature(datatype: Datatype): number {
    return this.signatures.indexOf(this.signatureOf(datatype), null);
  }
}

import { setImmediate as breathe } from 'node:timers/promises';
import { callOf } from '../../core/calls';
import type { Datatype } from '../../core/datatype';
import type { CallSite, Communicator, Fact, FactLog, Operator } from '../../core/job';
import type { CodeAddress } from '../../core/source';
import { messageOf } from '../../core/user-error';
import type { SymbolStore } from '../symbols';
import { DatatypeTable } from './datatype-table';
import type { FactPool } from './fact-pool';
import type { CoreFact, FactOf } from './schemas';

const BYTES_BETWEEN_BREATHS = 128 * 1024;
const NO_FACTS: readonly Fact[] = [];

/** All that one process's facts have said so far. */
export class ProcessFacts implements FactLog {
  identity: FactOf<'process'> | undefined;
  starting: FactOf<'mpi.starting'> | undefined;
  joined: FactOf<'mpi.joined'> | undefined;
  threads: FactOf<'mpi.threads'> | undefined;
  readonly failures = new Set<string>();
  readonly unlisted = new Set<string>();
  readonly damage = new Set<string>();
  readonly sites = new Map<number, CallSite>();
  readonly operators = new Map<number, Operator>();
  readonly communicators = new Map<number, Communicator>();
  readonly communicatorNumbers = new Map<string, number>();
  private readonly datatypes: DatatypeTable;
  private readonly topics = new Map<string, Fact[]>();
  private readonly numbersByKey = new Map<string, number[]>();

  constructor(
    private readonly symbols: SymbolStore,
    private readonly pool: FactPool,
  ) {
    this.datatypes = new DatatypeTable(pool.datatypes, pool.sharedBlocks);
  }

  about(topic: string): readonly Fact[] {
    return this.topics.get(topic) ?? NO_FACTS;
  }

  site(id: number): CallSite | undefined {
    return this.sites.get(id);
  }

  hasCopies(id: number): boolean {
    return (this.numbersByKey.get(this.sites.get(id)?.key ?? '')?.length ?? 0) > 1;
  }

  /** The sites of each line that has copies. */
  copies(): number[][] {
    return [...this.numbersByKey.values()].filter((numbers) => numbers.length > 1);
  }

  numbersOf(siteKeys: ReadonlySet<string>): number[] {
    const numbers: number[] = [];
    this.sites.forEach(({ key }, number) => siteKeys.has(key) && numbers.push(number));
    return numbers;
  }

  datatype(id: number): Datatype | undefined {
    return this.datatypes.get(id);
  }

  async read(lines: Uint8Array): Promise<void> {
    const bytes = Buffer.from(lines.buffer, lines.byteOffset, lines.length);
    for (let start = 0, end; start < bytes.length; start = end) {
      if (start > 0) await breathe();
      end = bytes.indexOf('\n', start + BYTES_BETWEEN_BREATHS) + 1 || bytes.length;
      const core: CoreFact[] = [];
      const others: Fact[] = [];
      this.eachTolerating(bytes.toString('utf8', start, end).replace(/\n$/, '').split('\n'), (line) => {
        const fact = this.pool.parse(line);
        if ('core' in fact) core.push(fact.core);
        else others.push(fact.other);
      });
      const stacks = core
        .filter((fact) =>
          fact.fact === 'site' ? !this.pool.sites.has(fact) : fact.fact === 'operator' && fact.entry,
        )
        .map(stackOf);
      if (stacks.length > 0) await this.symbols.resolve(stacks);
      this.eachTolerating(core, (fact) => this.apply(fact));
      // Only now, so that nobody meets a fact before the site that it names.
      for (const fact of others) this.file(fact);
    }
  }

  private eachTolerating<Item>(items: readonly Item[], step: (item: Item) => void): void {
    for (const item of items) {
      try {
        step(item);
      } catch (error) {
        this.damage.add(error instanceof SyntaxError ? 'a fact is not JSON' : messageOf(error));
      }
    }
  }

  private file(fact: Fact): void {
    for (const topic of this.pool.topicsOf(fact.fact)) {
      const facts = this.topics.get(topic);
      if (facts) facts.push(fact);
      else this.topics.set(topic, [fact]);
    }
  }

  private apply(fact: CoreFact): void {
    switch (fact.fact) {
      case 'process':
        this.identity = fact;
        break;
      case 'mpi.starting':
        // By a second session, the launcher's socket may be closed.
        this.starting ??= fact;
        break;
      case 'mpi.joined':
        this.joined = fact;
        break;
      case 'mpi.threads':
        this.threads = fact;
        break;
      case 'failure':
        this.failures.add(fact.message);
        break;
      case 'unlisted':
        this.unlisted.add(fact.what);
        break;
      case 'site':
        this.addSite(fact);
        break;
      case 'datatype':
        this.datatypes.add(fact);
        break;
      case 'operator':
        this.operators.set(fact.id, this.toOperator(fact));
        break;
      case 'communicator':
        this.communicatorNumbers.set(fact.identity, fact.id);
        this.communicators.set(fact.id, this.toCommunicator(fact));
        break;
      case 'communicator.named':
        this.changeCommunicator(fact.id, { name: fact.name });
        break;
      case 'communicator.freed':
        this.changeCommunicator(fact.id, { freed: true });
        break;
    }
  }

  private addSite(fact: FactOf<'site'>): void {
    const site = this.pool.sites.get(fact) ?? this.toSite(fact);
    this.pool.sites.set(fact, site);
    this.sites.set(fact.id, site);
    // The buffers of a persistent request are numbered by its starts.
    if (callOf(site).form === 'persistent') return;
    const numbers = this.numbersByKey.get(site.key);
    if (numbers) numbers.push(fact.id);
    else this.numbersByKey.set(site.key, [fact.id]);
  }

  /** Copies of a call that the compiler made by inlining or unrolling share a key, since they share a line. */
  private toSite({ call, frames }: FactOf<'site'>): CallSite {
    const symbol = this.symbols.symbolOf(frames);
    const place = symbol.location
      ? `${symbol.location.file}:${symbol.location.line}`
      : `${frames[0]?.module ?? ''}+${frames[0]?.offset ?? 0}`;
    return { key: `${call}@${place}`, call, frames, ...symbol };
  }

  private toOperator(fact: FactOf<'operator'>): Operator {
    if (!fact.entry) return { kind: 'predefined', name: fact.name };
    const symbol = this.symbols.symbolOf(stackOf(fact));
    const createdAt = this.sites.get(fact.site) ?? null;
    return { kind: 'user', commutes: fact.commutes, entry: fact.entry, symbol, createdAt };
  }

  private toCommunicator(fact: FactOf<'communicator'>): Communicator {
    return {
      id: fact.identity,
      name: fact.name,
      members: this.pool.rankLists.expand(fact.members),
      remoteMembers: fact.remoteMembers ? this.pool.rankLists.expand(fact.remoteMembers) : null,
      cartesianDimensions: fact.grid ? this.pool.rankLists.expand(fact.grid) : null,
      createdAt: this.sites.get(fact.site) ?? null,
      freed: false,
    };
  }

  private changeCommunicator(id: number, change: Partial<Communicator>): void {
    const communicator = this.communicators.get(id);
    if (communicator) this.communicators.set(id, { ...communicator, ...change });
  }
}

function stackOf(fact: CoreFact): readonly CodeAddress[] {
  if (fact.fact === 'site') return fact.frames;
  // Symbols are looked up a byte before an address, as befits a return address.
  return fact.fact === 'operator' && fact.entry ? [{ ...fact.entry, offset: fact.entry.offset + 1 }] : [];
}

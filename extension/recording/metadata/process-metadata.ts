import { setImmediate as yieldThread } from 'node:timers/promises';
import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import type { Datatype } from '../../core/datatype';
import type { Communicator, Operator } from '../../core/handles';
import { isMove } from '../../core/idle';
import type { MetadataRecord, MetadataLog } from '../../core/job';
import type { CodeAddress } from '../../core/source';
import { messageOf } from '../../core/user-error';
import type { SymbolStore } from '../symbols';
import { ArrayTable } from './array-table';
import { DatatypeTable } from './datatype-table';
import type { MetadataPool } from './pool';
import type { CoreRecord, MetadataOf } from './schemas';

const BYTES_PER_YIELD = 128 * 1024;
const NO_RECORDS: readonly MetadataRecord[] = [];

/** What has been read so far of one process's metadata records. */
export class ProcessMetadata implements MetadataLog {
  identity: MetadataOf<'process'> | undefined;
  starting: MetadataOf<'mpi.starting'> | undefined;
  joined: MetadataOf<'mpi.joined'> | undefined;
  threads: MetadataOf<'mpi.threads'> | undefined;
  readonly failures = new Set<string>();
  readonly unlisted = new Set<string>();
  readonly damage = new Set<string>();
  readonly sites = new Map<number, CallSite>();
  /** The numbers of the sites whose calls are no moves. */
  readonly idleSites: number[] = [];
  readonly operators = new Map<number, Operator>();
  readonly communicators = new Map<number, Communicator>();
  readonly communicatorNumbers = new Map<string, number>();
  readonly arrays = new ArrayTable();
  private readonly datatypes: DatatypeTable;
  private readonly topics = new Map<string, MetadataRecord[]>();
  private readonly numbersByKey = new Map<string, number[]>();

  constructor(
    private readonly symbols: SymbolStore,
    private readonly pool: MetadataPool,
  ) {
    this.datatypes = new DatatypeTable(pool.datatypes, pool.sharedBlocks);
  }

  about(topic: string): readonly MetadataRecord[] {
    return this.topics.get(topic) ?? NO_RECORDS;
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

  get allDatatypes(): ReadonlyMap<number, Datatype> {
    return this.datatypes.all;
  }

  datatype(id: number): Datatype | undefined {
    return this.datatypes.get(id);
  }

  async read(lines: Uint8Array): Promise<void> {
    const bytes = Buffer.from(lines.buffer, lines.byteOffset, lines.length);
    for (let start = 0, end; start < bytes.length; start = end) {
      if (start > 0) await yieldThread();
      end = bytes.indexOf('\n', start + BYTES_PER_YIELD) + 1 || bytes.length;
      const core: CoreRecord[] = [];
      const others: MetadataRecord[] = [];
      this.forEachNotingDamage(bytes.toString('utf8', start, end).replace(/\n$/, '').split('\n'), (line) => {
        const record = this.pool.parse(line);
        if ('core' in record) core.push(record.core);
        else others.push(record.other);
      });
      await this.pool.sites.read(core);
      const entries = core.flatMap((record) => (record.fact === 'operator' ? entryOf(record) : []));
      if (entries.length > 0) await this.symbols.resolve([entries]);
      this.forEachNotingDamage(core, (record) => this.apply(record));
      // Added last, so that no reader sees a record before the site that it names.
      for (const record of others) this.file(record);
    }
  }

  private forEachNotingDamage<Item>(items: readonly Item[], step: (item: Item) => void): void {
    for (const item of items) {
      try {
        step(item);
      } catch (error) {
        this.damage.add(error instanceof SyntaxError ? 'a metadata record is not JSON' : messageOf(error));
      }
    }
  }

  private file(record: MetadataRecord): void {
    for (const topic of this.pool.topicsOf(record.fact)) {
      const metadata = this.topics.get(topic);
      if (metadata) metadata.push(record);
      else this.topics.set(topic, [record]);
    }
  }

  private apply(record: CoreRecord): void {
    switch (record.fact) {
      case 'process':
        this.identity = record;
        break;
      case 'mpi.starting':
        // The first one counts: when a second session starts, the launcher's socket may be closed.
        this.starting ??= record;
        break;
      case 'mpi.joined':
        this.joined = record;
        break;
      case 'mpi.threads':
        this.threads = record;
        break;
      case 'failure':
        this.failures.add(record.message);
        break;
      case 'unlisted':
        this.unlisted.add(record.what);
        break;
      case 'site':
        this.addSite(record);
        break;
      case 'datatype':
        this.datatypes.add(record, this.identity?.architecture);
        break;
      case 'array':
        this.arrays.add(record, this.identity?.architecture);
        break;
      case 'operator':
        this.operators.set(record.id, this.toOperator(record));
        break;
      case 'communicator':
        this.communicatorNumbers.set(record.identity, record.id);
        this.communicators.set(record.id, this.toCommunicator(record));
        break;
      case 'communicator.named':
        this.changeCommunicator(record.id, { name: record.name });
        break;
      case 'communicator.freed':
        this.changeCommunicator(record.id, { freed: true });
        break;
    }
  }

  private addSite(record: MetadataOf<'site'>): void {
    if (!this.pool.sites.isWhole(record)) this.damage.add('a call path names an unknown frame');
    const site = this.pool.sites.siteOf(record);
    this.sites.set(record.id, site);
    if (!isMove(site)) this.idleSites.push(record.id);
    // The buffers of a persistent request are numbered by its starts.
    if (callOf(site).form === 'persistent') return;
    const numbers = this.numbersByKey.get(site.key);
    if (numbers) numbers.push(record.id);
    else this.numbersByKey.set(site.key, [record.id]);
  }

  private toOperator(record: MetadataOf<'operator'>): Operator {
    if (!record.entry) return { kind: 'predefined', name: record.name };
    const symbol = this.symbols.symbolOf(entryOf(record));
    const createdAt = this.sites.get(record.site) ?? null;
    return { kind: 'user', commutes: record.commutes, entry: record.entry, symbol, createdAt };
  }

  private toCommunicator(record: MetadataOf<'communicator'>): Communicator {
    return {
      id: record.identity,
      name: record.name,
      members: this.pool.rankLists.expand(record.members),
      remoteMembers: record.remoteMembers ? this.pool.rankLists.expand(record.remoteMembers) : null,
      cartesianDimensions: record.grid ? this.pool.rankLists.expand(record.grid) : null,
      createdAt: this.sites.get(record.site) ?? null,
      freed: false,
    };
  }

  private changeCommunicator(id: number, change: Partial<Communicator>): void {
    const communicator = this.communicators.get(id);
    if (communicator) this.communicators.set(id, { ...communicator, ...change });
  }
}

/** Symbols are looked up a byte before an address, as befits a return address. */
function entryOf({ entry }: MetadataOf<'operator'>): CodeAddress[] {
  return entry ? [{ ...entry, offset: entry.offset + 1 }] : [];
}

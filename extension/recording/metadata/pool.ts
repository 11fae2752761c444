import * as v from 'valibot';
import type { Datatype } from '../../core/datatype';
import type { MetadataRecord } from '../../core/job';
import { ORIGIN_TOPIC, type PooledOrigin } from '../debug-info/origin-record';
import { RankLists } from './rank-lists';
import { CORE_SCHEMAS, type CoreRecord, type MetadataOf } from './schemas';
import type { SharedBlocks } from './shared-blocks';
import type { SiteTable } from './site-table';

/** These records are usually identical on all ranks of a job. */
const REPEATED = /^\{"fact":"(process|site|frame|module|datatype|array|operator|communicator)[".]/;
const MAX_TOPIC_DEPTH = 4;
const ORIGIN = `{"fact":"${ORIGIN_TOPIC}"`;
const ADDRESS = /"address":"(0x[\da-f]{1,16})",/;

export type ParsedRecord = { readonly core: CoreRecord } | { readonly other: MetadataRecord };

/** What the processes of one recording share, so that identical metadata records are parsed and stored once. */
export class MetadataPool {
  readonly rankLists = new RankLists();
  readonly datatypes = new Map<MetadataOf<'datatype'>, Datatype>();
  private readonly byLine = new Map<string, ParsedRecord>();
  private readonly topics = new Map<string, readonly string[]>();

  constructor(
    readonly sharedBlocks: SharedBlocks,
    readonly sites: SiteTable,
  ) {}

  /** Throws if the line is not a metadata record. */
  parse(line: string): ParsedRecord {
    const known = this.byLine.get(line);
    if (known) return known;
    if (line.startsWith(ORIGIN)) return { other: this.parseOrigin(line) };
    return REPEATED.test(line) ? this.keep(line) : parseRecord(line);
  }

  /** The prefixes of a kind: `opencl.created` gives `opencl` and `opencl.created`. */
  topicsOf(kind: string): readonly string[] {
    let topics = this.topics.get(kind);
    if (!topics) {
      const words = kind.split('.', MAX_TOPIC_DEPTH);
      topics = words.map((_, index) => words.slice(0, index + 1).join('.'));
      this.topics.set(kind, topics);
    }
    return topics;
  }

  private parseOrigin(line: string): PooledOrigin {
    const [field = '', address] = ADDRESS.exec(line) ?? [];
    const rest = line.replace(field, '');
    const parsed = this.byLine.get(rest) ?? this.keep(rest);
    return {
      fact: ORIGIN_TOPIC,
      address: address === undefined ? null : BigInt(address),
      rest: 'other' in parsed ? parsed.other : parsed.core,
    };
  }

  private keep(line: string): ParsedRecord {
    const record = parseRecord(line);
    // A copy, since a slice would keep alive all the text that it was cut from.
    this.byLine.set(structuredClone(line), record);
    return record;
  }
}

function parseRecord(line: string): ParsedRecord {
  const value = JSON.parse(line) as Partial<MetadataRecord> | null;
  if (typeof value?.fact !== 'string') throw new Error('a metadata record has no kind');
  const schema = CORE_SCHEMAS.get(value.fact);
  if (!schema) return { other: value as MetadataRecord };
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (!result.success) throw new Error(`a ${value.fact} record is malformed`);
  return { core: result.output };
}

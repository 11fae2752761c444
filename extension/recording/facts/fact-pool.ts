import * as v from 'valibot';
import type { Datatype } from '../../core/datatype';
import type { CallSite, Fact } from '../../core/job';
import { ORIGIN_TOPIC, type PooledOrigin } from '../debug-info/origin-fact';
import { RankLists } from './rank-lists';
import { CORE_SCHEMAS, type CoreFact, type FactOf } from './schemas';
import type { SharedBlocks } from './shared-blocks';

/** Most ranks of a job state these in the same words. */
const REPEATED = /^\{"fact":"(process|site|datatype|operator|communicator)[".]/;
const DEEPEST_TOPIC = 4;
const ORIGIN = `{"fact":"${ORIGIN_TOPIC}"`;
const ADDRESS = /"address":"(0x[\da-f]{1,16})",/;

export type ParsedFact = { readonly core: CoreFact } | { readonly other: Fact };

/** What the processes of one recording share, so that a fact is parsed and held once however many state it. */
export class FactPool {
  readonly rankLists = new RankLists();
  readonly sites = new Map<FactOf<'site'>, CallSite>();
  readonly datatypes = new Map<FactOf<'datatype'>, Datatype>();
  private readonly byLine = new Map<string, ParsedFact>();
  private readonly topics = new Map<string, readonly string[]>();

  constructor(readonly sharedBlocks: SharedBlocks) {}

  /** Throws if the line is no fact. */
  parse(line: string): ParsedFact {
    const known = this.byLine.get(line);
    if (known) return known;
    if (line.startsWith(ORIGIN)) return { other: this.parseOrigin(line) };
    return REPEATED.test(line) ? this.keep(line) : parseFact(line);
  }

  /** `opencl` and `opencl.created`, for the latter. */
  topicsOf(kind: string): readonly string[] {
    let topics = this.topics.get(kind);
    if (!topics) {
      const words = kind.split('.', DEEPEST_TOPIC);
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

  private keep(line: string): ParsedFact {
    const fact = parseFact(line);
    // A copy, since a slice would keep alive all the text that it was cut from.
    this.byLine.set(structuredClone(line), fact);
    return fact;
  }
}

function parseFact(line: string): ParsedFact {
  const value = JSON.parse(line) as Partial<Fact> | null;
  if (typeof value?.fact !== 'string') throw new Error('a fact has no kind');
  const schema = CORE_SCHEMAS.get(value.fact);
  if (!schema) return { other: value as Fact };
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (!result.success) throw new Error(`a ${value.fact} fact is malformed`);
  return { core: result.output };
}

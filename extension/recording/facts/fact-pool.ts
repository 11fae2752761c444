import * as v from 'valibot';
import type { Datatype } from '../../model/datatype';
import type { CallSite, Fact } from '../../model/job';
import { RankLists } from './rank-lists';
import { CORE_FACT, CORE_KINDS, type CoreFact, type FactOf } from './schemas';

/** Most ranks of a job state these in the same words. */
const REPEATED = /^\{"fact":"(site|datatype|operator|communicator)"/;

export type ParsedFact = { readonly core: CoreFact } | { readonly other: Fact };

/** What the processes of one recording share, so that a fact is parsed and held once however many state it. */
export class FactPool {
  readonly rankLists = new RankLists();
  readonly sites = new Map<FactOf<'site'>, CallSite>();
  readonly datatypes = new Map<FactOf<'datatype'>, Datatype>();
  private readonly byLine = new Map<string, ParsedFact>();

  /** Throws if the line is no fact. */
  parse(line: string): ParsedFact {
    if (!REPEATED.test(line)) return parseFact(line);
    let fact = this.byLine.get(line);
    if (!fact) this.byLine.set(line, (fact = parseFact(line)));
    return fact;
  }
}

function parseFact(line: string): ParsedFact {
  const value = JSON.parse(line) as Partial<Fact> | null;
  if (typeof value?.fact !== 'string') throw new Error('a fact has no kind');
  if (!CORE_KINDS.has(value.fact)) return { other: value as Fact };
  const result = v.safeParse(CORE_FACT, value, { abortEarly: true });
  if (!result.success) throw new Error(`a ${value.fact} fact is malformed`);
  return { core: result.output };
}

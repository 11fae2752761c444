import type { SourceLocation } from './source';
import { UserError } from './user-error';

// What the debug adapter adds to the Debug Adapter Protocol. A client needs none of it.

/** The ranks that continue, pause and step act on. A request on a rank outside it acts on that rank alone. */
export type Focus =
  | { readonly kind: 'all' }
  /** Whichever rank the request names: in the editor, the one selected in the Call Stack view. */
  | { readonly kind: 'one' }
  | { readonly kind: 'set'; readonly name?: string; readonly ranks: readonly number[] };

export interface RankStatus {
  readonly rank: number;
  /** The id of its main thread. */
  readonly threadId: number;
  readonly state: 'running' | 'stopped' | 'exited';
  /** For a stopped rank: its innermost line in the user's code. */
  readonly location: SourceLocation | null;
  /** Set for a running rank that waits for stopped ranks. */
  readonly waiting: { readonly call: string; readonly ranks: readonly number[] } | null;
}

export interface DebugStatus {
  /** The job's recording. */
  readonly directory: string;
  readonly focus: Focus;
  readonly showThreads: boolean;
  readonly ranks: readonly RankStatus[];
}

/** Its body is a `DebugStatus`. Sent once the job is known, and after changes, coalesced. */
export const STATUS_EVENT = 'rankscope/status';

export interface ControlRequests {
  'rankscope/status': { arguments: undefined; result: DebugStatus };
  'rankscope/setFocus': { arguments: Focus; result: DebugStatus };
  /** Makes the client select a stopped rank. */
  'rankscope/reveal': { arguments: { readonly rank: number }; result: DebugStatus };
  /** Lists the other threads of every rank too. */
  'rankscope/showThreads': { arguments: { readonly show: boolean }; result: DebugStatus };
}

const MAX_RANKS = 1 << 20;
const RANK_LIMIT = /^\s*ranks?\s+(\d[\d\s,–-]*)(?::(.*))?$/is;

/** `0,4-7`, in ascending order. */
export function parseRankSet(text: string): number[] {
  const ranks = new Set<number>();
  for (const part of text.split(',')) {
    const [, from, to = from] = /^\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?$/.exec(part) ?? [];
    if (!(Number(from) <= Number(to) && Number(to) < MAX_RANKS)) {
      throw new UserError(`"${text.trim()}" is not a set of ranks.`, 'Write it as in 0,4-7.');
    }
    for (let rank = Number(from); rank <= Number(to); rank++) ranks.add(rank);
  }
  return [...ranks].sort((a, b) => a - b);
}

/** What `parseRankSet` reads. Unlike `formatRanks`, it never shortens. `ranks` ascend. */
export function formatRankSet(ranks: readonly number[]): string {
  const parts = ranks.map((rank, index) => {
    if (ranks[index - 1] !== rank - 1) return `,${rank}`;
    return ranks[index + 1] === rank + 1 ? '' : `-${rank}`;
  });
  return parts.join('').slice(1);
}

/** A breakpoint's condition: `i > 3`, `ranks 0,4-7` or `ranks 0,4-7: i > 3`. */
export interface BreakCondition {
  /** Null for all. */
  readonly ranks: readonly number[] | null;
  /** Empty for none. */
  readonly expression: string;
}

export function parseBreakCondition(text = ''): BreakCondition {
  const [, ranks, expression = ''] = RANK_LIMIT.exec(text) ?? [];
  if (ranks === undefined) return { ranks: null, expression: text.trim() };
  return { ranks: parseRankSet(ranks), expression: expression.trim() };
}

export function formatBreakCondition({ ranks, expression }: BreakCondition): string {
  if (!ranks) return expression;
  return `${ranks.length === 1 ? 'rank' : 'ranks'} ${formatRankSet(ranks)}${expression && `: ${expression}`}`;
}

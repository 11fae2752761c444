import { nameRanks } from './rank-set';
import type { CodeRules, SourceLocation, StackFrame } from './source';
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
  /** Those of its other threads that are listed. */
  readonly otherThreadIds: readonly number[];
  readonly state: 'running' | 'stopped' | 'exited';
  /** For a stopped rank: its innermost line in the user's code. */
  readonly location: SourceLocation | null;
  /** For a rank that a fault or a data breakpoint has stopped: a sentence on what has happened. */
  readonly cause: {
    readonly description: string;
    readonly isFault: boolean;
    readonly signal?: string;
  } | null;
  /** Set for a running rank that waits for stopped ranks. */
  readonly waiting: { readonly call: string; readonly ranks: readonly number[] } | null;
}

export interface DebugStatus {
  /** The job's recording. */
  readonly directory: string;
  readonly focus: Focus;
  readonly showThreads: boolean;
  /** How many ranks the job has, or 0 while that is not known. */
  readonly size: number;
  readonly ranks: readonly RankStatus[];
}

/** The stacks of one process, as gdb reads them. */
export interface DebuggedStacks {
  readonly rank: number;
  readonly host: string;
  readonly pid: number;
  readonly threads: readonly {
    readonly isMain: boolean;
    /** Innermost first. */
    readonly frames: readonly StackFrame[];
    readonly cut: boolean;
  }[];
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
  /** Of every rank. Those that run are held for a moment. */
  'rankscope/stacks': {
    arguments: { readonly code?: CodeRules };
    result: { readonly ranks: readonly DebuggedStacks[] };
  };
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

/** Refuses ranks that a job of this size lacks. A size of 0 is not known yet. */
export function requireRanks(ranks: readonly number[], size: number): void {
  const unknown = ranks.filter((rank) => rank >= size);
  if (size === 0 || unknown.length === 0) return;
  throw new UserError(
    `The job has no ${nameRanks(unknown)}.`,
    size === 1 ? 'It has only rank 0.' : `Its ranks are 0 to ${size - 1}.`,
  );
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

import { groupBy, memoized, remember } from '../../../core/collections';
import type { Construct, Outline } from './outline';

// gfortran gives no line to a `call` statement that needs no temporary variable and passes a scalar to an
// `intent(out)` argument, such as `ierror`. The call then takes the line of the construct around it: that of
// its first statement, or one of its last. So each call in the machine code has a few statements that it may
// stem from, and the order of the calls decides between them.

/** A call in the machine code, or an inlined one. */
export interface CompiledCall {
  /** What the debug information says. */
  readonly line: number;
  /** Empty for a call through a pointer. */
  readonly symbol: string;
  /** Only an inlined call has no return address. */
  readonly offset?: number | undefined;
  /** In optimised code: variables that it passes, and the lines of the code before and after it. */
  readonly arguments?: readonly string[] | undefined;
  readonly near?: readonly number[] | undefined;
}

interface Candidate {
  readonly statement: number;
  /** How many `call` statements there are up to and including it. */
  readonly position: number;
  readonly isCall: boolean;
  readonly cost: number;
}

/** Of calls that do not follow each other in the source. Leaving out one `call` statement costs 1. */
const JUMP = 3;
const MOVE = 1;
const FOREIGN_ARGUMENT = 8;
const NEAR_LINE = 2.5;
const UNUSED_STATEMENT = 4;
const ROUNDS = 8;
/** Calls times their candidates. A thousand calls of one function in a row stay below it. */
const MAX_CANDIDATES = 2_000_000;

const KEYWORD = /^(else\s*if|if|do\s*while|select\s*case|subroutine\s+\w+)/i;

const indexOf = memoized(({ statements }: Outline) => {
  const byLine = new Map<number, number>();
  const positions: number[] = [];
  /** The `call` statements that may get the line of a construct. Blocks and OpenMP regions may pass it on. */
  const heirs = new Map<Construct, number[]>();
  for (const [index, { firstLine, lastLine, callee, construct }] of statements.entries()) {
    for (let line = firstLine; line <= lastLine; line++)
      if (callee || !byLine.has(line)) byLine.set(line, index);
    positions.push((positions.at(-1) ?? 0) + (callee ? 1 : 0));
    // The call of a one-line `if` has the line of that `if`.
    if (!callee || /^if\s*\(/i.test(statements[index]?.text ?? '')) continue;
    for (let outer: Construct | null = construct; outer; outer = outer.parent) {
      const known = heirs.get(outer) ?? [];
      known.push(index);
      heirs.set(outer, known);
      if (outer.kind !== 'block' && outer.kind !== 'omp') break;
    }
  }
  return { byLine, positions, heirs, callees: new Set(statements.map(({ callee }) => callee)) };
});

/** The `call` statements that may have been given the line of this statement. */
function heirsOf(outline: Outline, index: number): number[] {
  const { statements } = outline;
  const constructs = new Set<Construct>();
  for (const inner of [statements[index + 1], statements[index]]) {
    for (let outer = inner?.construct ?? null; outer; outer = outer.parent) constructs.add(outer);
  }
  const { heirs } = indexOf(outline);
  const own = [...constructs].filter(
    ({ kind, first, lastPart, last }) =>
      index === first || (kind !== 'if' && index >= lastPart && index <= last),
  );
  // An `else` is a construct of its own, which starts where the branch before it does.
  for (let branch = own.find(({ kind }) => kind === 'if'); branch;) {
    branch = statements[branch.last + 1]?.construct;
    if (branch?.first !== index || own.includes(branch)) break;
    own.push(branch);
  }
  return [...new Set(own.flatMap((construct) => heirs.get(construct) ?? []))];
}

/** The name in the source, unless the procedure was called by a generic or another name. */
function nameOf(symbol: string): string {
  return symbol
    .replace(/\..*|^__.*_MOD_/g, '')
    .toLowerCase()
    .replace(/(_f08(ts)?(_large)?)?_*$/, '');
}

/** False for the C library and the run-time libraries, which the compiler calls by itself. */
function mayBeProcedure(call: CompiledCall | undefined): boolean {
  if (!call || /_MOD___|^_gfortran_/.test(call.symbol)) return false;
  return call.offset === undefined || /^$|_$|_MOD_|\.\d+$/.test(call.symbol);
}

function candidatesOf(outline: Outline, calls: readonly CompiledCall[]): Candidate[][] {
  const { statements } = outline;
  const { byLine, positions, callees } = indexOf(outline);
  const names = calls.map(({ symbol }) => nameOf(symbol));
  const called = new Set(names);
  const callsAt = groupBy(calls.keys(), (call) => byLine.get(calls[call]?.line ?? 0));
  const heirs = new Map<number, number[]>();
  const isGeneric = (call: number): boolean => !callees.has(names[call] ?? '') && mayBeProcedure(calls[call]);
  const fits = (call: number, statement: number): boolean => {
    const callee = statements[statement]?.callee;
    return callee === names[call] || (!!callee && !called.has(callee) && isGeneric(call));
  };
  /** The calls that have a statement's line, and may stem from it. */
  const counts = new Map([...callsAt].map(([at = -1, all]) => [at, all.filter((call) => fits(call, at))]));
  let total = 0;

  const find = ({ line, arguments: passed = [], near = [] }: CompiledCall, call: number): Candidate[] => {
    const index = byLine.get(line) ?? -1;
    const [own, name] = [statements[index], names[call] ?? ''];
    // A function in an expression always has its line.
    if (!own || (own.callee !== name && own.words.has(name))) return [];
    const isPlausible = fits(call, index);
    const blocks = near.map((other) => statements[byLine.get(other) ?? -1]?.basicBlock);
    const candidate = (statement: number, cost: number): Candidate => {
      const { words, basicBlock } = statements[statement] ?? own;
      return {
        statement,
        position: positions[statement] ?? 0,
        isCall: fits(call, statement),
        cost:
          cost +
          passed.filter((word) => !words.has(word)).length * FOREIGN_ARGUMENT -
          blocks.filter((block) => block === basicBlock).length * NEAR_LINE,
      };
    };
    if (isPlausible && counts.get(index)?.length === 1) return [candidate(index, 0)];

    const others = remember(heirs, index, () => heirsOf(outline, index)).filter((other) => {
      if (other === index || !fits(call, other) || counts.get(other)?.length) return false;
      // An `#if` may have left it out, and the compiler have copied the call that does have this line.
      return !isPlausible || statements[other]?.section === own.section;
    });
    const moves = others.map((other) => candidate(other, isPlausible ? MOVE : 0));
    if (isPlausible) return [candidate(index, 0), ...moves];
    // It may be a generic function in this statement.
    const mayStay = moves.length > 0 && isGeneric(call) && /\w\s*\(/.test(own.text.replace(KEYWORD, ''));
    return mayStay ? [candidate(index, MOVE), ...moves] : moves;
  };
  const alike = new Map<string, Candidate[]>();
  return calls.map((each, call) => {
    const key = JSON.stringify([
      each.line,
      each.symbol,
      each.offset === undefined,
      each.arguments,
      each.near,
    ]);
    const found = total > MAX_CANDIDATES ? [] : remember(alike, key, () => find(each, call));
    total += found.length;
    return found;
  });
}

interface Path {
  readonly candidate: Candidate;
  readonly cost: number;
  readonly before: Path | null;
}

/** The cheapest choice of one candidate for each call, by Viterbi's algorithm. */
function cheapestPath(
  candidates: readonly (readonly Candidate[])[],
  rewards: ReadonlyMap<number, number>,
): Candidate[] {
  let byPosition = new Map<number, Path>();
  let best: Path | null = null;
  for (const choices of candidates) {
    const next = new Map<number, Path>();
    let nextBest: Path | null = null;
    for (const candidate of choices) {
      let [before, cost]: [Path | null, number] = [best, (best?.cost ?? 0) + JUMP];
      for (let skipped = 0; skipped < JUMP; skipped++) {
        const near = byPosition.get(candidate.position - 1 - skipped);
        if (near && near.cost + skipped <= cost) [before, cost] = [near, near.cost + skipped];
      }
      const path: Path = {
        candidate,
        before,
        cost: cost + candidate.cost - (rewards.get(candidate.statement) ?? 0),
      };
      if (path.cost < (next.get(candidate.position)?.cost ?? Infinity)) next.set(candidate.position, path);
      if (!nextBest || path.cost < nextBest.cost) nextBest = path;
    }
    [byPosition, best] = [next, nextBest];
  }
  const chosen: Candidate[] = [];
  for (let path = best; path; path = path.before) chosen.push(path.candidate);
  return chosen.reverse();
}

function costOfPath(path: readonly Candidate[]): number {
  return path.reduce((sum, { cost, position }, index) => {
    const skipped = position - (path[index - 1]?.position ?? Infinity) - 1;
    return sum + cost + (skipped < 0 ? JUMP : Math.min(skipped, JUMP));
  }, 0);
}

/** Each statement was most likely compiled, so those that a round leaves unused are made cheaper for the next. */
function choose(candidates: readonly (readonly Candidate[])[]): Candidate[] {
  const wanted = new Set(
    [...new Set(candidates)].flat().flatMap(({ statement, isCall }) => (isCall ? statement : [])),
  );
  const rewards = new Map<number, number>();
  let best = { path: [] as Candidate[], cost: Infinity };
  for (let round = 0; round < ROUNDS; round++) {
    const path = cheapestPath(candidates, rewards);
    const used = new Set(path.map(({ statement }) => statement));
    const unused = [...wanted].filter((statement) => !used.has(statement));
    const cost = costOfPath(path) + unused.length * UNUSED_STATEMENT;
    if (cost < best.cost) best = { path, cost };
    if (unused.length === 0) break;
    for (const statement of unused) rewards.set(statement, (rewards.get(statement) ?? 0) + 0.75);
  }
  return best.path;
}

/**
 * The line of each call of one procedure, given in the order of its code. For a statement of several lines that
 * is the last, as gfortran has it for other calls.
 */
export function matchCalls(outline: Outline, calls: readonly CompiledCall[]): number[] {
  const candidates = candidatesOf(outline, calls);
  const path = choose(candidates.filter((choices) => choices.length > 0)).values();
  const chosen = candidates.map((choices) => (choices.length > 0 ? path.next().value?.statement : undefined));
  const { byLine } = indexOf(outline);
  const users = groupBy(calls.keys(), (call) => chosen[call]);
  const tableLines = new Map(
    [...users].map(([at, all]) => [at, new Set(all.map((call) => calls[call]?.line))]),
  );
  return calls.map(({ line }, call) => {
    const [statement, [first] = []] = [outline.statements[chosen[call] ?? -1], candidates[call]];
    if (!statement || chosen[call] === byLine.get(line)) return line;
    // All copies of a statement have one line. If another explains that statement, this one was right.
    const wasRight =
      first?.isCall && first.statement === byLine.get(line) && tableLines.get(chosen[call])?.size !== 1;
    return wasRight ? line : statement.lastLine;
  });
}

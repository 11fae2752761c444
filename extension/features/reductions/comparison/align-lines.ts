/** A line of a function through which MPI was called. */
export interface Line {
  readonly number: number;
  /** The MPI functions that it led to. */
  readonly calls: ReadonlySet<string>;
  /** The functions that it called itself. */
  readonly callees: ReadonlySet<string>;
  readonly bytes: number;
}

// A pair is always worth one shift, as after an edit above it. It is never worth two: a line that has moved
// while those around it have not is another line, as in the two branches of an `if`.
const PAIR = 30;
const SAME_CALLEE = 10;
const SAME_BYTES = 10;
const SHIFT = 26;
const MAX_PAIRS = 1_000_000;

interface Chain {
  readonly score: number;
  readonly pair?: readonly [number, number];
  readonly before?: Chain;
}

/** Which line of `b` each line of `a` has become: the pairs, in order, that take the fewest edits to explain. */
export function alignLines(a: readonly Line[], b: readonly Line[]): Map<number, number> {
  const inOrder = (lines: readonly Line[]): Line[] => lines.toSorted((x, y) => x.number - y.number);
  const [own, others] = [inOrder(a), inOrder(b)];
  if (haveOnlyShifted(own, others))
    return new Map(own.map(({ number }, index) => [number, others[index]?.number ?? 0]));
  if (a.length * b.length > MAX_PAIRS) return new Map(a.map(({ number }) => [number, number]));
  return bestPairs(own, others);
}

/** The same calls in the same order, with other lines only added between them, or only removed. */
function haveOnlyShifted(a: readonly Line[], b: readonly Line[]): boolean {
  const shifts = a.map(({ number, calls }, index) => {
    const other = b[index];
    return other && overlap(calls, other.calls) ? other.number - number : NaN;
  });
  const steps = shifts.map((shift, index) => shift - (shifts[index - 1] ?? 0));
  return a.length === b.length && (steps.every((step) => step >= 0) || steps.every((step) => step <= 0));
}

function bestPairs(lines: readonly Line[], others: readonly Line[]): Map<number, number> {
  const start: Chain = { score: 0 };
  const byShift = new Map([[0, start]]);
  // The best chain among the first `index` lines of b, and the lines of a so far.
  let best = Array.from({ length: others.length + 1 }, () => start);
  for (const line of lines) {
    const next = [start];
    for (const [index, other] of others.entries()) {
      let chain = better(next[index] ?? start, best[index + 1] ?? start);
      if (overlap(line.calls, other.calls)) {
        const shift = other.number - line.number;
        const [unshifted, any = start] = [byShift.get(shift), best[index]];
        const before = unshifted && unshifted.score >= any.score - SHIFT ? unshifted : any;
        const worth =
          PAIR +
          (overlap(line.callees, other.callees) ? SAME_CALLEE : 0) +
          (line.bytes === other.bytes ? SAME_BYTES : 0);
        const score = before.score + worth - (before === unshifted ? 0 : SHIFT);
        const paired = { score, pair: [line.number, other.number] as const, before };
        byShift.set(shift, paired);
        chain = better(chain, paired);
      }
      next.push(chain);
    }
    best = next;
  }
  const pairs = new Map<number, number>();
  for (let chain = best.at(-1); chain?.pair; chain = chain.before) pairs.set(...chain.pair);
  return pairs;
}

function better(a: Chain, b: Chain): Chain {
  return b.score > a.score ? b : a;
}

function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  return [...a].some((each) => b.has(each));
}

import pLimit from 'p-limit';
import * as v from 'valibot';
import { groupBy, memoized, remember } from '../../../../core/collections';
import { UserError } from '../../../../core/user-error';
import { formatCount } from '../../../../core/wording';
import type { ArrayQuestion, ComparedRanks, Contents, Difference, Part } from '../../inspection/requests';
import { refuseAssignments } from '../assignments';
import type { Frame } from '../frame';
import type { GdbHandle } from '../gdb-handle';
import type { Rank } from '../rank';
import type { RequestContext } from '../requests/handler';
import { askEach } from './ask-each';

const SUMMARY = v.object({
  digest: v.string(),
  text: v.string(),
  isScalar: v.boolean(),
  length: v.nullable(v.number()),
  gaps: v.record(v.picklist(['pointer', 'opaque', 'unreadable', 'optimised']), v.string()),
});
/** The digests of a node's children, or a leaf. */
const NODE = v.union([v.array(v.string()), v.object({ name: v.string(), text: v.nullable(v.string()) })]);
const STEP = v.object({ done: v.optional(v.unknown()), seen: v.optional(v.number()) });

type TreeNode = v.InferOutput<typeof NODE>;

/** One slice of work at a time in each gdb, so that other requests come in between. */
const mutexOf = memoized<GdbHandle, ReturnType<typeof pLimit>>(() => pLimit(1));
let lastKey = 0;

/** One rank's value, as the tree that digests-script.ts makes of it. */
class DigestTree {
  private readonly key = ++lastKey;
  private readonly nodes = new Map<string, Promise<TreeNode>>();
  private readonly stop: Rank['stoppedAt'];

  constructor(
    private readonly rank: Rank,
    private readonly frame: Frame,
    private readonly context: RequestContext,
  ) {
    this.stop = rank.stoppedAt;
  }

  async summary({ expression, count }: ArrayQuestion): Promise<Contents> {
    return v.parse(SUMMARY, await this.work('begin_summary', expression, count));
  }

  /** `position` has the index of a child at each level. */
  node(position: readonly number[]): Promise<TreeNode> {
    return remember(this.nodes, position.join(), async () =>
      v.parse(NODE, await this.work('begin_node', position)),
    );
  }

  async firstPart(position: readonly number[]): Promise<Part> {
    const node = await this.node(position);
    return Array.isArray(node) ? this.firstPart([...position, 0]) : node;
  }

  dispose(): void {
    this.rank.gdb.python.run(`rankscope.comparisons.pop(${this.key}, None)`).catch(() => undefined);
  }

  private work(begin: string, ...args: readonly unknown[]): Promise<unknown> {
    const { rank, frame, context } = this;
    return mutexOf(rank.gdb)(async () => {
      for (let name = begin; ; name = 'advance') {
        context.signal?.throwIfAborted();
        if (rank.stoppedAt !== this.stop) throw new UserError('The rank has moved on.', '');
        const { done, seen } = await frame.python(STEP, name, this.key, ...(name === begin ? args : []));
        if (seen === undefined) return done;
        context.report?.({ message: `Reading rank ${rank.number}: ${formatCount(seen)} values so far…` });
      }
    });
  }
}

/** Compares all that the expression holds on each rank, and finds where each value leaves the commonest. */
export async function compareContents(
  stopped: readonly Rank[],
  question: ArrayQuestion,
  context: RequestContext,
): Promise<ComparedRanks> {
  const { expression, count, scope } = question;
  stopped[0]?.gdb.python.require('Compare Across Ranks');
  const byNumber = new Map(stopped.map((rank) => [rank.number, rank]));
  const trees = new Map<number, DigestTree>();
  let takesCount = false;
  try {
    const answers = await askEach(stopped, scope, async (frame) => {
      await refuseAssignments(frame, expression, count);
      if (await frame.python(v.boolean(), 'takes_count', expression)) takesCount = true;
      const rank = byNumber.get(frame.rank.number) as Rank;
      return remember(trees, rank.number, () => new DigestTree(rank, frame, context)).summary(question);
    });
    const valued = answers.flatMap((one) => ('answer' in one ? one : []));
    const [commonest, ...others] = [...groupBy(valued, ({ answer }) => answer.digest).values()]
      .sort((a, b) => b.length - a.length)
      .map(([first]) => first);
    const differenceOf = async (rank: number, { isScalar }: Contents): Promise<Difference | undefined> => {
      const isCompound = commonest && !isScalar && !commonest.answer.isScalar;
      if (!isCompound || !others.some((one) => one.rank === rank)) return undefined;
      const [own, other] = [trees.get(rank), trees.get(commonest.rank)];
      const parts = own && other && (await firstDifference(own, other).catch(() => undefined));
      return parts && { from: commonest.rank, ...parts };
    };
    const ranks = await Promise.all(
      answers.map(async (one) =>
        'answer' in one
          ? { ...one, answer: { ...one.answer, difference: await differenceOf(one.rank, one.answer) } }
          : one,
      ),
    );
    context.signal?.throwIfAborted();
    return { ranks, takesCount };
  } finally {
    for (const tree of trees.values()) tree.dispose();
  }
}

async function firstDifference(
  own: DigestTree,
  other: DigestTree,
  position: readonly number[] = [],
): Promise<Omit<Difference, 'from'> | undefined> {
  const [mine, theirs] = await Promise.all([own.node(position), other.node(position)]);
  if (!Array.isArray(mine) || !Array.isArray(theirs)) {
    return { own: await own.firstPart(position), other: await other.firstPart(position) };
  }
  const longer = mine.length > theirs.length ? mine : theirs;
  const index = longer.findIndex((_, at) => mine[at] !== theirs[at]);
  if (index < 0) return undefined;
  const next = [...position, index];
  if (index < Math.min(mine.length, theirs.length)) return firstDifference(own, other, next);
  const part = await (longer === mine ? own : other).firstPart(next);
  const end = { ...part, text: null };
  return longer === mine ? { own: part, other: end } : { own: end, other: part };
}

// A pickle names an operation after its operands, so at a cut the stack holds parts whose owner is not yet known.
// This file joins them as Python's pickler most likely meant them.
import { is, makerOf, MISSING, type PythonValue } from './values';

/** The pickler fills a container in batches of this many items. */
const BATCH = 1000;
const DICT_CLASS = /^collections\.(OrderedDict|defaultdict)$/;

/** `stacks` are the parts between the open MARKs, outermost first. `last` is the value in which the bytes end. */
export function closeUnfinished(stacks: readonly PythonValue[][], last: PythonValue): PythonValue {
  let marked: PythonValue[] | undefined;
  for (const stack of stacks.toReversed()) {
    let open = marked ? closeMarked(stack, marked) : last;
    for (let owner; (owner = takeOwner(stack, open)) !== undefined;) open = owner;
    stack.push(open);
    marked = stack;
  }
  const [only = MISSING, ...more] = marked ?? [];
  return more.length === 0 ? only : { kind: 'tuple', items: [only, ...more] };
}

/** The items after a MARK are a batch for the container before it, or else a tuple. */
function closeMarked(stack: PythonValue[], items: PythonValue[]): PythonValue {
  const owner = stack.at(-1);
  const batch = nextBatchOf(owner);
  if (!batch) return { kind: 'tuple', items };
  for (const item of items) batch.items.push(item);
  if (batch.isDict && items.length % 2 !== 0) batch.items.push(MISSING);
  return stack.pop() ?? MISSING;
}

/** Where the next items of a container go, unless its length shows that it is finished. */
function nextBatchOf(owner: PythonValue | undefined): { items: PythonValue[]; isDict: boolean } | undefined {
  let batch;
  if (is(owner, 'list', 'set', 'dict')) batch = { items: owner.items, isDict: owner.kind === 'dict' };
  if (is(owner, 'instance')) {
    if (DICT_CLASS.test(makerOf(owner))) batch = { items: (owner.entries ??= []), isDict: true };
    if (makerOf(owner) === 'collections.deque') batch = { items: (owner.items ??= []), isDict: false };
  }
  return batch && batch.items.length % (batch.isDict ? 2 * BATCH : BATCH) === 0 ? batch : undefined;
}

/** Takes from the stack what `open` belongs to without a MARK: as arguments, as state, or as a single item. */
function takeOwner(stack: PythonValue[], open: PythonValue): PythonValue | undefined {
  const top = stack.at(-1);
  const batch = nextBatchOf(top);
  if (batch && (!batch.isDict || open === MISSING)) return closeMarked(stack, [open]);
  if (is(top, 'global')) {
    stack.pop();
    return { kind: 'instance', maker: top, args: is(open, 'tuple') ? open.items : [open] };
  }
  if (is(top, 'instance') && top.state === undefined && takesAsState(makerOf(top), open)) {
    top.state = open;
    return stack.pop();
  }
  if (top === undefined || !nextBatchOf(stack.at(-2))?.isDict) return undefined;
  stack.pop();
  return closeMarked(stack, [top, open]);
}

function takesAsState(maker: string, open: PythonValue): boolean {
  if (maker.endsWith('multiarray._reconstruct')) return true;
  return !/^(builtins|_codecs|numpy)\./.test(maker) && (open === MISSING || is(open, 'dict'));
}

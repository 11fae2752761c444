import type { Posting, Side } from '../../core/events';
import type { NumpyArray } from '../../core/numpy-array';
import { callAt } from '../../core/wording';
import { formatShape } from '../../layout/numpy';
import { alsoOn, type Occurrence } from './finding-collector';
import { sendsSymmetricMatrices } from './symmetric';

interface End {
  readonly rank: number;
  readonly posting: Posting;
}

const ORDER_NAMES = { C: 'C', F: 'Fortran' };

/**
 * mpi4py sends an array's memory as it lies, so values change places between arrays of different orders. That is
 * a fault if the shapes say that the indices were meant to agree. With the shape reversed it is a transposition.
 */
export function compareOrders(
  from: End,
  to: End,
): Pick<Occurrence, 'severity' | 'describe' | 'isHarmless'> | null {
  const [sent, received] = [orderedArrayOf(from.posting.send), orderedArrayOf(to.posting.receive)];
  if (!sent || !received || sent.order === received.order) return null;
  if (!haveSameIndices(sent, received) && !haveSameIndices(received, sent)) return null;
  // As between square matrices.
  const mayBeMeant = eitherHolds(axesInMemory(sent), axesInMemory(received));
  const describeEnd = ({ shape, order }: NumpyArray): string =>
    `shape ${formatShape(shape)} in ${ORDER_NAMES[order]} order`;
  const [rows = 0] =
    [sent, received].map(axesOf).find((axes) => axes.length === 2 && axes[0] === axes[1]) ?? [];
  return {
    // LAPACK returns its results in Fortran order, and many of them are symmetric.
    isHarmless: async (recording) =>
      mayBeMeant && rows > 0 && sendsSymmetricMatrices(recording, from.posting.site, sent, rows),
    severity: mayBeMeant ? 'warning' : 'error',
    describe: (all) =>
      `${callAt(from.posting.site)} on rank ${from.rank} sends an array of ${describeEnd(sent)}, but ` +
      `${callAt(to.posting.site)} on rank ${to.rank} receives it into one of ${describeEnd(received)}. ` +
      `MPI copies the memory as it lies, so the values arrive ${mayBeMeant ? 'transposed' : 'scrambled'}. ` +
      'Give both arrays the same order, for example with numpy.ascontiguousarray.' +
      alsoOn([from.rank, to.rank], all),
  };
}

/** Whether `compareOrders` treats two sides the same. */
export function haveSameOrder(a: Side | null, b: Side | null): boolean {
  const [first, second] = [orderedArrayOf(a), orderedArrayOf(b)];
  return first?.order === second?.order && first?.shape.join() === second?.shape.join();
}

/** Undefined if the array has one order only, or if the script picks elements by a count or a derived datatype. */
function orderedArrayOf(side: Side | null): NumpyArray | undefined {
  const { array, datatype } = side ?? {};
  if (!array?.whole || !datatype || axesOf(array).length < 2) return undefined;
  const isElement = datatype.size <= datatype.extent && datatype.extent === array.dtype.extent;
  return datatype.kind === 'named' || isElement ? array : undefined;
}

/** An axis of length 1 plays no part in the order. */
function axesOf({ shape }: NumpyArray): number[] {
  return shape.filter((length) => length > 1);
}

/** The slowest first. */
function axesInMemory(array: NumpyArray): number[] {
  return array.order === 'F' ? axesOf(array).reverse() : axesOf(array);
}

/** Whether `whole` is made of arrays like `part`, along its first axis or its slowest. */
function haveSameIndices(whole: NumpyArray, part: NumpyArray): boolean {
  return (
    holds(axesOf(whole), axesOf(part)) ||
    (whole.order === 'F' && holds(axesOf(whole).reverse(), axesOf(part).reverse()))
  );
}

function eitherHolds(a: readonly number[], b: readonly number[]): boolean {
  return holds(a, b) || holds(b, a);
}

/** Whether `whole` is parts stacked along a new first axis, or joined along theirs. */
function holds([length = 0, ...rest]: readonly number[], part: readonly number[]): boolean {
  const [partLength = 0, ...partRest] = part;
  return rest.join() === part.join() || (length >= partLength && rest.join() === partRest.join());
}

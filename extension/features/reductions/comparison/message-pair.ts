import type { Capture } from '../../../core/capture';
import { memoized, remember } from '../../../core/collections';
import type { Datatype } from '../../../core/datatype';
import type { Layout, ScalarLayout } from '../../../core/layout';
import type { Recording } from '../../../core/recording';
import { countOf, formatCount } from '../../../core/wording';
import { packedLayout } from '../../../layout/datatype-layout';
import { formatScalar } from '../../../layout/format';
import { leafAt, leafHolding } from '../../../layout/leaves';
import { viewOf } from '../../../layout/scalars';
import { toJson } from '../../../layout/values';
import type { Context } from './context';
import type { Found, Outcome } from './outcome';
import { momentOf, numberAt, ValueComparison, type Spot, type Stretch } from './values';

const CHUNK_BYTES = 256 * 1024;
const SAMPLED_VALUES = 63;

/** Elements of one datatype in a buffer. Only the w collectives have several such parts. */
interface Part {
  readonly datatype: Datatype;
  readonly offset: number;
  readonly size: number;
  readonly firstElement: number;
}

interface Sent extends Stretch {
  readonly part: Part;
}

/** Compares what one rank sent in the same call of both runs. */
export async function compareMessagePair(context: Context, a: Capture, b: Capture): Promise<Outcome> {
  const only = (kind: 'size' | 'integer', found: () => Found): Outcome => ({
    differences: new Map([[kind, found]]),
    relative: null,
    inPart: false,
  });
  if (a.peer !== b.peer) return only('integer', () => differInPeer(a, b));
  const [parts, others] = [partsOf(a), partsOf(b)];
  if (a.size !== b.size || parts.some(({ size }, index) => size !== others[index]?.size))
    return only('size', () => differInLength(a, b));
  if (parts.some(({ datatype }, index) => shapeOf(datatype) !== shapeOf(others[index]?.datatype ?? datatype)))
    return 'unlike';
  const kept = Math.min(a.capturedSize, b.capturedSize);
  if (kept === 0 && a.size > 0) return 'absent';

  const values = new ValueComparison<Sent>(context.tolerance);
  for (const part of parts) {
    const cell = cellOf(part.datatype);
    const [step, end] = [
      Math.ceil(CHUNK_BYTES / cell.size) * cell.size,
      Math.min(kept, part.offset + part.size),
    ];
    for (let origin = part.offset; origin < end; origin += step) {
      const length = Math.min(step, end - origin);
      const [x, y] = await Promise.all([
        read(context.a, a, origin, length),
        read(context.b, b, origin, length),
      ]);
      if (!x || !y) return 'absent';
      values.add({ part, cell, origin, a: x, b: y, ...judging(context, [a, b], [x, y], cell) });
      if (context.pacer.due) await context.pacer.rest();
    }
  }
  const differences = new Map([...values.spots].map(([kind, spot]) => [kind, () => describe(a, spot)]));
  return { differences, relative: values.relative, inPart: kept < a.size };
}

async function read(
  recording: Recording,
  capture: Capture,
  offset: number,
  length: number,
): Promise<DataView | null> {
  const inline = recording.inlineBytes(capture);
  if (inline) return new DataView(inline.buffer, inline.byteOffset + offset, length);
  const bytes = await recording.payload(capture, offset, length);
  return bytes && viewOf(bytes);
}

function judging(
  context: Context,
  [a, b]: readonly [Capture, Capture],
  [x, y]: readonly [DataView, DataView],
  cell: Layout,
): Pick<Stretch, 'scaleAt' | 'readingsAt'> {
  const ranks = a.process.mpi?.worldSize ?? 1;
  const scales = new Map<number, number>();
  return {
    scaleAt: (offset, scalar) =>
      remember(scales, offset % cell.size, () => usualSize(x, scalar, offset % cell.size, cell.size)),
    readingsAt: (offset, scalar) => [
      { ...momentOf(context.a.snapshot, a, ranks), values: [numberAt(scalar, x, offset)] },
      { ...momentOf(context.b.snapshot, b, ranks), values: [numberAt(scalar, y, offset)] },
    ],
  };
}

/**
 * A value near zero in a field has the rounding error of its larger neighbours. The median stands for them, since
 * the largest may be a marker such as 1e30. A short buffer need not be a field at all.
 */
function usualSize(view: DataView, scalar: ScalarLayout, first: number, stride: number): number {
  const count = Math.floor(view.byteLength / stride);
  if (count < SAMPLED_VALUES) return 0;
  const sizes = Float64Array.from({ length: SAMPLED_VALUES }, (_, index) =>
    Math.abs(numberAt(scalar, view, first + Math.floor((index * count) / SAMPLED_VALUES) * stride)),
  ).sort();
  const median = sizes[SAMPLED_VALUES >> 1] ?? 0;
  return Number.isFinite(median) ? median : 0;
}

function partsOf({ datatype, size, blocks }: Capture): Part[] {
  if (blocks.every((block) => block.datatype === datatype))
    return [{ datatype, offset: 0, size, firstElement: 0 }];
  let [offset, firstElement] = [0, 0];
  return blocks.map((block) => {
    const part = { datatype: block.datatype, offset, size: block.count * block.datatype.size, firstElement };
    offset += part.size;
    firstElement += block.count;
    return part;
  });
}

/** What a datatype repeats, so that a vector of doubles compares with plain doubles. */
const cellOf = memoized((datatype: Datatype): Layout => {
  let cell = packedLayout(datatype);
  while (cell.kind === 'array') cell = cell.element;
  return cell;
});

const shapeOf = memoized((datatype: Datatype): string => {
  const scalar = leafAt(cellOf(datatype), 0)?.scalar;
  return `${cellOf(datatype).size} ${scalar?.encoding ?? ''} ${scalar?.size ?? 0}`;
});

function describe(capture: Capture, { stretch: { part }, offset, scalar, a, b }: Spot<Sent>): Found {
  const { datatype, firstElement } = part;
  const inPart = offset - part.offset;
  const { rank } = capture.process;
  const destination = capture.sequence === 0 && capture.peer !== null ? ` to rank ${capture.peer}` : '';
  return {
    capture,
    in: { capture: capture.id },
    element: firstElement + Math.floor(inPart / datatype.size),
    field: leafHolding(packedLayout(datatype), inPart % datatype.size)?.path,
    a: toJson(a),
    b: toJson(b),
    textA: formatScalar(a, scalar),
    textB: formatScalar(b, scalar),
    cause: 'inputs',
    explanation: `Rank ${rank} had this value before the call, and sent it${destination}.`,
  };
}

function differInLength(a: Capture, b: Capture): Found {
  return {
    capture: a,
    in: { capture: a.id },
    element: Math.min(a.count, b.count),
    a: null,
    b: null,
    textA: countOf(a.count, 'element'),
    textB: countOf(b.count, 'element'),
    cause: 'inputs',
    explanation: `Rank ${a.process.rank} sends ${countOf(a.size, 'byte')} in A and ${formatCount(b.size)} in B.`,
  };
}

function differInPeer(a: Capture, b: Capture): Found {
  const role = a.sequence > 0 ? 'root' : 'destination';
  return {
    ...differInLength(a, b),
    element: 0,
    textA: `rank ${a.peer ?? 'none'}`,
    textB: `rank ${b.peer ?? 'none'}`,
    explanation: `The call has another ${role}, so its values were not compared.`,
  };
}

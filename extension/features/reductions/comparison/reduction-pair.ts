import type { Capture } from '../../../core/capture';
import { memoized } from '../../../core/collections';
import type { ScalarLayout } from '../../../core/layout';
import type { Recording } from '../../../core/recording';
import { countOf, formatCount } from '../../../core/wording';
import { toJson } from '../../../layout/values';
import { formatCell } from '../cell-values';
import { cellTypeOf, readChunk, readChunks, type Cells, type Chunk, type Row } from '../cells';
import { sourcesOf } from '../fold';
import { captureOf, isCut, lacksResult, signatureOf, type Reduction } from '../reduction';
import { explain, type Side } from './cause';
import type { Context } from './context';
import type { Found, Outcome } from './outcome';
import type { Readings } from './timers';
import { momentOf, numberAt, ValueComparison, type Spot, type Stretch } from './values';

interface Run {
  readonly recording: Recording;
  readonly reduction: Reduction;
}

interface Results extends Stretch {
  readonly sides: readonly [Side, Side];
}

export async function compareReductionPair(
  context: Context,
  inA: Reduction,
  inB: Reduction,
): Promise<Outcome> {
  const [a, b] = [
    { recording: context.a, reduction: inA },
    { recording: context.b, reduction: inB },
  ];
  const alike = inA.members.length === inB.members.length;
  if (!areComparable(a, b, alike)) return 'unlike';
  // Ranks that divide the work differently also round their own shares differently.
  const values = new ValueComparison<Results>(context.tolerance, alike ? undefined : 1 / 2);
  let compared = false;
  for await (const chunkA of readChunks(a.recording, inA)) {
    const chunkB = await readChunk(b.recording, inB, chunkA.first, chunkA.end - chunkA.first);
    for (const [rowA, rowB] of rowPairs(chunkA, chunkB, alike)) {
      compared = true;
      values.add(resultsOf(context, { chunk: chunkA, row: rowA }, { chunk: chunkB, row: rowB }));
      if (context.pacer.due) await context.pacer.rest();
    }
  }
  const differences = new Map([...values.spots].map(([kind, spot]) => [kind, () => describe(spot)]));
  if (inA.count !== inB.count) differences.set('size', () => differInLength(inA, inB));
  const gives = ({ reduction }: Run): boolean =>
    reduction.count > 0 && reduction.members.some(({ share }) => share);
  if (!compared && differences.size === 0 && (gives(a) || gives(b))) return 'absent';
  const inPart = [inA, inB].some((reduction) => isCut(reduction) || reduction.members.some(lacksResult));
  return { differences, relative: compared ? values.relative : null, inPart };
}

/** If the rank counts differ, only reductions over all ranks, of the same length, can be expected to agree. */
function areComparable(a: Run, b: Run, alike: boolean): boolean {
  const [x, y] = [a.reduction, b.reduction];
  const sameCells = cellTypeOf(x).cell.size === cellTypeOf(y).cell.size;
  if (
    x.conflict ||
    y.conflict ||
    !sameCells ||
    signatureOf(x.capture.datatype) !== signatureOf(y.capture.datatype)
  ) {
    return false;
  }
  const spansWorld = ({ members, capture, communicator }: Reduction): boolean =>
    members.length === capture.process.mpi?.worldSize && !communicator.remoteMembers;
  if (x.capture.process.mpi?.worldSize === y.capture.process.mpi?.worldSize) return alike;
  return spansWorld(x) && spansWorld(y) && x.count === y.count && x.shape !== 'exscan';
}

/** The rows whose results hold some of the same cells, and should agree. */
function rowPairs(a: Chunk, b: Chunk, alike: boolean): [Row, Row][] {
  const { shape, communicator } = a.reduction;
  const holders = ({ rows }: Chunk): Row[] => {
    const holding = (shape === 'scan' ? rows.slice(-1) : rows).filter(
      ({ result }) => result.end > result.first,
    );
    return shape === 'allreduce' ? holding.slice(0, 1) : holding;
  };
  const byRank = alike && (['allreduce', 'scan', 'exscan'].includes(shape) || communicator.remoteMembers);
  const others = byRank ? [] : holders(b);
  return (byRank ? a.rows : holders(a)).flatMap((row, index) =>
    (byRank ? b.rows.slice(index, index + 1) : others)
      .filter(({ result }) => Math.max(result.first, row.result.first) < Math.min(result.end, row.result.end))
      .map((other): [Row, Row] => [row, other]),
  );
}

function resultsOf(context: Context, a: Side, b: Side): Results {
  const { cell } = a.chunk;
  const first = Math.max(a.row.result.first, b.row.result.first);
  const viewFrom = (cells: Cells): DataView => {
    const { buffer, byteOffset, byteLength } = cells.view;
    return new DataView(buffer, byteOffset + cells.offsetOf(first), byteLength - cells.offsetOf(first));
  };
  /** The result stands in for inputs that were not kept. */
  const inputsAt = ({ chunk, row }: Side, offset: number, scalar: ScalarLayout): number[] => {
    const inputs = sourcesOf(chunk, row).map(({ input }) => input);
    const index = first + Math.floor(offset / cell.size);
    return (inputs.every((input) => input.has(index)) ? inputs : [row.result])
      .filter((cells) => cells.has(index))
      .map((cells) => numberAt(scalar, cells.view, cells.offsetOf(first) + offset));
  };
  const readings = (recording: Recording, side: Side, offset: number, scalar: ScalarLayout): Readings => {
    const { members, capture } = side.chunk.reduction;
    return {
      ...momentOf(recording.snapshot, lastToArrive(side.chunk.reduction) ?? capture, members.length),
      values: inputsAt(side, offset, scalar),
    };
  };
  const { operator } = a.chunk.reduction.capture;
  const isSum = operator?.kind === 'predefined' && operator.name === 'MPI_SUM';
  return {
    sides: [a, b],
    cell,
    a: viewFrom(a.row.result),
    b: viewFrom(b.row.result),
    origin: first * cell.size,
    scaleAt: (offset, scalar) =>
      isSum ? inputsAt(a, offset, scalar).reduce((sum, term) => sum + Math.abs(term), 0) : 0,
    readingsAt: (offset, scalar) => [
      readings(context.a, a, offset, scalar),
      readings(context.b, b, offset, scalar),
    ],
  };
}

/** A reduction comes after all that its ranks did before it. */
export const lastToArrive = memoized(({ members }: Reduction): Capture | undefined =>
  members
    .flatMap((member) => captureOf(member) ?? [])
    .reduce<Capture | undefined>((last, each) => (last && last.time > each.time ? last : each), undefined),
);

function describe({ stretch: { sides, cell: layout }, offset }: Spot<Results>): Found {
  const [a, b] = sides;
  const cell = Math.floor(offset / layout.size);
  const [valueA = null, valueB = null] = sides.map(({ row }) => row.result.at(cell));
  const { perElement, reduction } = a.chunk;
  return {
    capture: captureOf(a.row.member) ?? reduction.capture,
    in: { cell },
    element: Math.floor(cell / perElement),
    field: perElement > 1 ? `[${cell % perElement}]` : undefined,
    a: toJson(valueA),
    b: toJson(valueB),
    textA: formatCell(layout, valueA) ?? '?',
    textB: formatCell(layout, valueB) ?? '?',
    ...explain(a, b, cell),
  };
}

function differInLength(a: Reduction, b: Reduction): Found {
  const element = Math.min(a.count, b.count);
  return {
    capture: a.capture,
    in: { cell: element * cellTypeOf(a).perElement },
    element,
    a: null,
    b: null,
    textA: countOf(a.count, 'element'),
    textB: countOf(b.count, 'element'),
    cause: 'inputs',
    explanation: `The call reduces ${countOf(a.count, 'element')} in A and ${formatCount(b.count)} in B.`,
  };
}

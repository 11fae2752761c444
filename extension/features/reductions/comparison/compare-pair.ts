import type { Pacer } from '../../../core/pacer';
import type { Recording } from '../../../core/recording';
import { formatCount, placeOf } from '../../../core/wording';
import { toJson } from '../../../layout/values';
import { formatCell, type Agreement } from '../cell-values';
import { cellsAgree, cellTypeOf, readChunk, readChunks, type Row, type Chunk } from '../cells';
import { captureOf, isCut, lacksResult, signatureOf, type Reduction } from '../reduction';
import { explain } from './cause';
import type { Difference, ShownDifference } from './difference';

export interface Run {
  readonly recording: Recording;
  readonly reduction: Reduction;
}

/** `same-start`: equal as far as both were recorded. `unlike`: the results are not expected to be equal. */
export type Outcome = ShownDifference | 'same' | 'same-start' | 'thinned' | 'unlike';

export async function comparePair(a: Run, b: Run, agree: Agreement, pacer: Pacer): Promise<Outcome> {
  const alike = a.reduction.members.length === b.reduction.members.length;
  if (!areComparable(a, b, alike)) return 'unlike';
  let compared = false;
  for await (const chunkA of readChunks(a.recording, a.reduction)) {
    const chunkB = await readChunk(b.recording, b.reduction, chunkA.first, chunkA.end - chunkA.first);
    for (let cell = chunkA.first; cell < Math.min(chunkA.end, chunkB.end); cell++) {
      for (const [rowA, rowB] of rowPairs(chunkA, chunkB, cell, alike)) {
        compared = true;
        if (cellsAgree(chunkA.cell, rowA.result, rowB.result, cell, agree)) continue;
        const [valueA = null, valueB = null] = [rowA.result.at(cell), rowB.result.at(cell)];
        const reason = explain({ chunk: chunkA, row: rowA }, { chunk: chunkB, row: rowB }, cell);
        const texts = [valueA, valueB].map((value) => formatCell(chunkA.cell, value) ?? '?');
        return shown(
          a.reduction,
          rowA.member.rank,
          cell,
          { a: toJson(valueA), b: toJson(valueB), ...reason },
          texts,
        );
      }
      if (pacer.due) await pacer.rest();
    }
  }
  if (a.reduction.count !== b.reduction.count) return differInLength(a.reduction, b.reduction);
  const gives = ({ reduction }: Run): boolean =>
    reduction.count > 0 && reduction.members.some(({ share }) => share);
  if (!compared && (gives(a) || gives(b))) return 'thinned';
  const partial = [a, b].some(({ reduction }) => isCut(reduction) || reduction.members.some(lacksResult));
  return partial ? 'same-start' : 'same';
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

function rowPairs(a: Chunk, b: Chunk, cell: number, alike: boolean): [Row, Row][] {
  const holds = (row: Row | undefined): row is Row => row?.result.has(cell) ?? false;
  const { shape } = a.reduction;
  if (
    alike &&
    (shape === 'allreduce' ||
      shape === 'scan' ||
      shape === 'exscan' ||
      a.reduction.communicator.remoteMembers)
  ) {
    return a.rows.flatMap((row, index): [Row, Row][] => {
      const other = b.rows[index];
      return holds(row) && holds(other) ? [[row, other]] : [];
    });
  }
  const [rowA, rowB] = [a, b].map(({ rows }) => (shape === 'scan' ? rows.at(-1) : rows.find(holds)));
  return holds(rowA) && holds(rowB) ? [[rowA, rowB]] : [];
}

function differInLength(a: Reduction, b: Reduction): ShownDifference {
  const explanation = `The call reduces ${formatCount(a.count)} elements in A and ${formatCount(b.count)} in B.`;
  const cell = Math.min(a.count, b.count) * cellTypeOf(a).perElement;
  const texts = [a, b].map(({ count }) => `${formatCount(count)} elements`);
  return shown(a, a.capture.process.rank, cell, { a: null, b: null, cause: 'inputs', explanation }, texts);
}

function shown(
  reduction: Reduction,
  rank: number,
  cell: number,
  values: Pick<Difference, 'a' | 'b' | 'cause' | 'explanation'>,
  [textA = '', textB = '']: readonly string[],
): ShownDifference {
  const member = reduction.members.find((each) => each.rank === rank);
  const { site, callNumber, process } = (member && captureOf(member)) ?? reduction.capture;
  const element = Math.floor(cell / cellTypeOf(reduction).perElement);
  return {
    difference: { call: site.call, location: site.location, rank, element, ...values, callNumber },
    place: placeOf(site),
    siteKey: site.key,
    process: process.id,
    cell,
    textA,
    textB,
  };
}

import type { Capture } from '../../core/capture';
import type { Layout } from '../../core/layout';
import type { Recording } from '../../core/recording';
import { packedLayout } from '../../layout/datatype-layout';
import { viewOf } from '../../layout/scalars';
import { decode, type Value } from '../../layout/values';
import { valuesAgree, type Agreement } from './cell-values';
import type { Operation } from './reducers/operation';
import { operandOf, operationFor } from './reducers/operations';
import type { Member, Reduction } from './reduction';
import { replayOf } from './replay';

/**
 * A cell is the unit that the operator is applied to: an element or, in a derived type that repeats one basic
 * type, each repeat.
 */
export interface CellType {
  readonly element: Layout;
  readonly cell: Layout;
  readonly perElement: number;
}

export function cellTypeOf({ capture: { datatype, operator } }: Reduction): CellType {
  const element = packedLayout(datatype);
  const operand = operator?.kind === 'predefined' ? operandOf(element) : null;
  let cell = operand ?? element;
  while (cell.kind === 'array') cell = cell.element;
  return { element, cell, perElement: cell.size > 0 ? element.size / cell.size : 0 };
}

/** `3`, or `3[1]` for the second cell of element 3. */
export function nameCell({ perElement }: CellType, cell: number): string {
  return perElement > 1 ? `${Math.floor(cell / perElement)}[${cell % perElement}]` : String(cell);
}

/** Cells `first` to `end` of one buffer, numbered as in the inputs. */
export class Cells {
  readonly end: number;

  constructor(
    private readonly layout: Layout,
    readonly first: number,
    readonly view: DataView,
  ) {
    this.end = first + (layout.size > 0 ? Math.floor(view.byteLength / layout.size) : 0);
  }

  has(cell: number): boolean {
    return cell >= this.first && cell < this.end;
  }

  offsetOf(cell: number): number {
    return (cell - this.first) * this.layout.size;
  }

  at(cell: number): Value | undefined {
    return this.has(cell) ? decode(this.layout, this.view, this.offsetOf(cell)) : undefined;
  }
}

/** Both buffers must hold the cell. */
export function cellsAgree(layout: Layout, a: Cells, b: Cells, cell: number, agree: Agreement): boolean {
  return haveSameBytes(layout, a, b, cell) || valuesAgree(layout, a.at(cell), b.at(cell), agree);
}

/** Both buffers must hold the cell. */
export function haveSameBytes(layout: Layout, a: Cells, b: Cells, cell: number): boolean {
  const [atA, atB] = [a.offsetOf(cell), b.offsetOf(cell)];
  let byte = 0;
  while (byte < layout.size && a.view.getUint8(atA + byte) === b.view.getUint8(atB + byte)) byte++;
  return byte === layout.size;
}

export interface Row {
  readonly member: Member;
  readonly input: Cells;
  readonly result: Cells;
}

/** A range of cells across all members. Cells that were not recorded are absent. */
export interface Chunk extends CellType {
  readonly reduction: Reduction;
  readonly first: number;
  readonly end: number;
  readonly rows: readonly Row[];
  /** For accumulates: what the window held, which comes before the first group's inputs. */
  readonly before?: Row;
  /**
   * Makes the operation for one group's inputs. Null for a user-defined operator that was not replayed, and where
   * MPI defines no result.
   */
  readonly createOperation: ((cell: number, group: number) => Operation) | null;
  /** The user-defined operator crashed or hung when it was replayed. */
  readonly replayFailed: boolean;
}

const CHUNK_BYTES = 64 * 1024;
const NOTHING = viewOf(new Uint8Array());

export async function readChunk(
  recording: Recording,
  reduction: Reduction,
  first: number,
  length: number,
): Promise<Chunk> {
  const type = cellTypeOf(reduction);
  const { element, cell, perElement } = type;
  const end = Math.min(first + length, reduction.count * perElement);
  // Most jobs make many small reductions, so bytes that are already in memory are used without a copy or a
  // promise.
  const none = new Cells(cell, first, NOTHING);
  const reading: Promise<unknown>[] = [];
  const rowOf = (member: Member): Row => {
    const row = { member, input: none, result: none };
    const read = (side: 'input' | 'result', capture: Capture | null, origin: number): void => {
      const from = Math.max(first, origin);
      const [offset, size] = [(from - origin) * cell.size, (end - from) * cell.size];
      const present = capture && from < end && offset < capture.capturedSize;
      const whole = present && offset === 0 && capture.capturedSize <= size && recording.inlineBytes(capture);
      row[side] = new Cells(cell, from, whole || NOTHING);
      if (!present || whole) return;
      const bytes = recording.payload(capture, offset, size);
      reading.push(bytes.then((found) => found && (row[side] = new Cells(cell, from, viewOf(found)))));
    };
    const origin = member.share?.first ?? null;
    read('input', member.send, 0);
    read('result', origin === null ? null : member.receive, (origin ?? 0) * perElement);
    return row;
  };
  const rows = reduction.members.map(rowOf);
  const before = reduction.window?.before ? rowOf(reduction.window.before) : undefined;
  if (reading.length > 0) await Promise.all(reading);
  const { createOperation, replayFailed } = await operationsOf(recording, reduction, type);
  return { element, cell, perElement, reduction, first, end, rows, before, createOperation, replayFailed };
}

async function operationsOf(
  recording: Recording,
  reduction: Reduction,
  { element, cell }: CellType,
): Promise<Pick<Chunk, 'createOperation' | 'replayFailed'>> {
  const operator =
    reduction.conflict || reduction.window?.before === null ? null : reduction.capture.operator;
  if (operator?.kind === 'user') return replayOf(recording, reduction, cell);
  const createOperation = operator && operandOf(element) && operationFor(operator.name, cell);
  return { createOperation, replayFailed: false };
}

/** Reads chunks that cover every cell recorded on any member. */
export async function* readChunks(recording: Recording, reduction: Reduction): AsyncGenerator<Chunk> {
  const { element, cell } = cellTypeOf(reduction);
  if (cell.size === 0) return;
  const length = Math.ceil(CHUNK_BYTES / cell.size);
  const kept = ({ send }: Member): boolean => send !== null && send.capturedSize >= cell.size;
  if (reduction.count * element.size <= CHUNK_BYTES && reduction.members.some(kept)) {
    yield await readChunk(recording, reduction, 0, length);
    return;
  }
  const spans = reduction.members.flatMap(({ send, receive, share }) => {
    const origin = (share?.first ?? 0) * element.size;
    return [
      { from: 0, to: send?.capturedSize ?? 0 },
      { from: origin, to: origin + (receive?.capturedSize ?? 0) },
    ];
  });
  let next = 0;
  for (const { from, to } of spans.sort((a, b) => a.from - b.from)) {
    for (next = Math.max(next, from / cell.size); (next + 1) * cell.size <= to; next += length) {
      yield await readChunk(recording, reduction, next, length);
    }
  }
}

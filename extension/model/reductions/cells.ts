import type { Capture } from '../capture';
import { packedLayout } from '../layout/datatype-layout';
import type { Layout } from '../layout/layout';
import { viewOf } from '../layout/scalars';
import { decode, type Value } from '../layout/values';
import type { Operation } from '../reducers/operation';
import { operandOf, operationFor } from '../reducers/operations';
import type { Recording } from '../recording';
import { valuesAgree, type Agreement } from './cell-values';
import type { Member, Reduction } from './reduction';
import { replayOf } from './replay';

/** A reduction works on cells: its elements or, in a derived type that repeats one type, the repeats. */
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
  readonly view: DataView;

  constructor(
    private readonly layout: Layout,
    readonly first: number,
    bytes: Uint8Array,
  ) {
    this.view = viewOf(bytes);
    this.end = first + (layout.size > 0 ? Math.floor(bytes.length / layout.size) : 0);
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

/** Both must hold the cell. */
export function cellsAgree(layout: Layout, a: Cells, b: Cells, cell: number, agree: Agreement): boolean {
  return haveSameBytes(layout, a, b, cell) || valuesAgree(layout, a.at(cell), b.at(cell), agree);
}

/** Both must hold the cell. */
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

/** A run of cells across all members. What was not kept is simply not there. */
export interface Window extends CellType {
  readonly reduction: Reduction;
  readonly first: number;
  readonly end: number;
  readonly rows: readonly Row[];
  /** For the inputs of one group. Null for a user's operator that was not replayed, and where MPI defines no result. */
  readonly createOperation: ((cell: number, group: number) => Operation) | null;
  /** The program's function crashed or hung when it was replayed. */
  readonly replayFailed: boolean;
}

const WINDOW_BYTES = 64 * 1024;
const NOTHING = new Uint8Array();

export async function readWindow(
  recording: Recording,
  reduction: Reduction,
  first: number,
  length: number,
): Promise<Window> {
  const type = cellTypeOf(reduction);
  const { cell, perElement } = type;
  const end = Math.min(first + length, reduction.count * perElement);
  const read = async (capture: Capture | null, origin: number): Promise<Cells> => {
    const from = Math.max(first, origin);
    const offset = (from - origin) * cell.size;
    const present = capture && from < end && offset < capture.capturedSize;
    const bytes = present ? await recording.payload(capture, offset, (end - from) * cell.size) : null;
    return new Cells(cell, from, bytes ?? NOTHING);
  };
  const rows = reduction.members.map(async (member): Promise<Row> => {
    const origin = member.share?.first ?? null;
    const [input, result] = await Promise.all([
      read(member.send, 0),
      read(origin === null ? null : member.receive, (origin ?? 0) * perElement),
    ]);
    return { member, input, result };
  });
  return {
    ...type,
    reduction,
    first,
    end,
    rows: await Promise.all(rows),
    ...(await operationsOf(recording, reduction, type)),
  };
}

async function operationsOf(
  recording: Recording,
  reduction: Reduction,
  { element, cell }: CellType,
): Promise<Pick<Window, 'createOperation' | 'replayFailed'>> {
  const operator = reduction.conflict ? null : reduction.capture.operator;
  if (operator?.kind === 'user') return replayOf(recording, reduction, cell);
  const createOperation = operator && operandOf(element) && operationFor(operator.name, cell);
  return { createOperation, replayFailed: false };
}

/** Covers every cell that some member kept. */
export async function* readWindows(recording: Recording, reduction: Reduction): AsyncGenerator<Window> {
  const { element, cell } = cellTypeOf(reduction);
  if (cell.size === 0) return;
  const length = Math.ceil(WINDOW_BYTES / cell.size);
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
      yield await readWindow(recording, reduction, next, length);
    }
  }
}

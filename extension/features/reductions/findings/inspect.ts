import type { Pacer } from '../../../core/pacer';
import type { Recording } from '../../../core/recording';
import { halfDigitsAgree, within } from '../cell-values';
import { cellsAgree, readChunks, type Cells, type Row, type Chunk } from '../cells';
import { foldCell } from '../fold';
import type { Verdict } from '../reducers/operation';
import type { Reduction } from '../reduction';
import { endOfPassedNaNs, holdsNaN, quickCheck } from './quick-check';

export type Symptom = Exclude<Verdict, 'right' | 'undecidable'> | 'disagree';

/** Where in one reduction a symptom shows. */
export interface Evidence {
  readonly chunk: Chunk;
  /** The first cell with the symptom, and the members that have it there. */
  readonly cell: number;
  readonly rows: Row[];
  /** The first cells with the symptom, ascending. */
  readonly cells: number[];
  count: number;
}

export interface Inspection {
  readonly symptoms: ReadonlyMap<Symptom, Evidence>;
  /** The results could be compared with an expected value. */
  readonly judged: boolean;
}

const LISTED_CELLS = 4096;
const VALUES_BETWEEN_YIELDS = 512;
const EQUAL = within(0, 0);

/** Checks each cell that was recorded on every rank. The reduction must have all its buffers. */
export async function inspect(recording: Recording, reduction: Reduction, pacer: Pacer): Promise<Inspection> {
  const symptoms = new Map<Symptom, Evidence>();
  let judged = reduction.count === 0;
  for await (const chunk of readChunks(recording, reduction)) {
    judged ||= chunk.createOperation !== null;
    const end = chunk.rows.reduce(
      (kept, { member, input }) => (member.contributes ? Math.min(kept, input.end) : kept),
      chunk.end,
    );
    const isPlainlyRight = quickCheck(chunk, recording.screens);
    const stride = Math.ceil(VALUES_BETWEEN_YIELDS / chunk.rows.length);
    for (let cell = chunk.first; cell < end;) {
      for (const stop = Math.min(end, cell + stride); cell < stop;)
        cell = isPlainlyRight(cell) ? cell + 1 : gather(symptoms, chunk, cell, stop);
      if (pacer.due) await pacer.rest();
    }
    if (end < chunk.end) break;
  }
  return { symptoms, judged };
}

/** Takes in this cell, and perhaps more before `stop`. Returns the next. */
function gather(symptoms: Map<Symptom, Evidence>, chunk: Chunk, cell: number, stop: number): number {
  // A job that has gone wrong has buffers full of NaN, and only the first needs its ranks named.
  const earlierNaN = symptoms.get('nan-input');
  const end = earlierNaN ? endOfPassedNaNs(chunk, cell, stop) : cell;
  if (earlierNaN && end > cell) {
    for (let next = cell; next < end; next++) add(earlierNaN, next);
    return end;
  }
  const shown = new Set<Evidence>();
  examine(chunk, cell, (symptom, row) => {
    const evidence = symptoms.get(symptom) ?? { chunk, cell, rows: [], cells: [], count: 0 };
    symptoms.set(symptom, evidence);
    if (evidence.cell === cell) evidence.rows.push(row);
    shown.add(evidence);
  });
  for (const evidence of shown) add(evidence, cell);
  return cell + 1;
}

function add(evidence: Evidence, cell: number): void {
  if (++evidence.count <= LISTED_CELLS) evidence.cells.push(cell);
}

export function examine(chunk: Chunk, cell: number, note: (symptom: Symptom, row: Row) => void): void {
  const { rows, reduction } = chunk;
  const user = reduction.capture.operator?.kind === 'user';
  const hasNaN = (cells: Cells): boolean => holdsNaN(chunk.cell, cells, cell);
  const nanResults = rows.filter(({ result }) => hasNaN(result));
  // A user-defined operator may be meant to skip NaNs, so a NaN that does not reach the result is no fault.
  const nanInputs = user && nanResults.length === 0 ? [] : rows.filter(({ input }) => hasNaN(input));
  for (const row of nanInputs) note('nan-input', row);
  if (user && nanInputs.length === 0) for (const row of nanResults) note('nan-arose', row);

  let onlyRounding = !user && chunk.createOperation !== null;
  foldCell(chunk, cell, (row, operation) => {
    const result = row.result.at(cell);
    const verdict = result === undefined ? 'right' : operation.judge(result);
    if (verdict === 'right' || verdict === 'undecidable') return;
    onlyRounding = false;
    if (verdict !== 'nan-input') note(verdict, row);
  });
  if (reduction.shape === 'allreduce' && !onlyRounding) {
    for (const row of minorityRows(chunk, cell, user)) note('disagree', row);
  }
}

/** The rows whose result differs from the most common one in their group. */
function minorityRows({ rows, cell: layout }: Chunk, cell: number, user: boolean): Row[] {
  // A struct passed as plain bytes has padding, which may hold anything.
  if (user && layout.kind === 'scalar' && (layout.encoding === 'byte' || layout.encoding === 'char'))
    return [];
  return [0, 1].flatMap((group) => {
    const clusters: [Row, ...Row[]][] = [];
    for (const row of rows) {
      if (row.member.group !== group || !row.result.has(cell)) continue;
      const cluster = clusters.find(([first]) =>
        cellsAgree(layout, first.result, row.result, cell, user ? halfDigitsAgree : EQUAL),
      );
      if (cluster) cluster.push(row);
      else clusters.push([row]);
    }
    return clusters
      .sort((a, b) => b.length - a.length)
      .slice(1)
      .flat();
  });
}

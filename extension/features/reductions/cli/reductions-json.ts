import { print } from '../../../cli/output';
import type { Capture } from '../../../core/capture';
import { worldOf } from '../../../core/launches';
import type { Layout } from '../../../core/layout';
import type { Recording } from '../../../core/recording';
import { framesToJson } from '../../../core/stack';
import { packedLayout } from '../../../layout/datatype-layout';
import { decodeElements, toJson, type Value } from '../../../layout/values';
import { cellTypeOf, readChunks, type CellType } from '../cells';
import { foldKey } from '../expected';
import { foldCell } from '../fold';
import { headingOf } from '../heading';
import { hasSeveralLines, inputVariableOf } from '../member-calls';
import { progressOf } from '../progress';
import { captureOf, type Member, type Reduction } from '../reduction';

const SLICE = 4096;
const FLUSH_CHARACTERS = 1 << 16;

/** Prints one reduction per line, in pieces, since a single one can exceed the maximum length of a string. */
export async function printReductionsJson(
  recording: Recording,
  reductions: AsyncIterable<Reduction>,
  elements: number,
): Promise<void> {
  let pending = '[';
  let separator = '\n';
  for await (const reduction of reductions) {
    pending += separator;
    separator = ',\n';
    for (const piece of await piecesOf(recording, reduction, elements)) {
      pending += piece;
      if (pending.length < FLUSH_CHARACTERS) continue;
      await print(pending);
      pending = '';
    }
  }
  await print(`${pending}\n]\n`);
}

async function piecesOf(
  recording: Recording,
  reduction: Reduction,
  elements: number,
): Promise<Iterable<string>> {
  const { members } = reduction;
  const { status, memberStates, notes } = await progressOf(recording, reduction);
  const type = cellTypeOf(reduction);
  const folds = await foldsOf(recording, reduction, elements * type.perElement);
  const valuesOf = async (capture: Capture | null): Promise<Value[] | null> => {
    const length = capture && Math.min(capture.capturedSize, elements * capture.datatype.size);
    const bytes = capture && (await recording.payload(capture, 0, length || 0));
    return bytes && decodeElements(packedLayout(capture.datatype), bytes);
  };
  const buffers = await Promise.all(
    members.map(async ({ send, receive, share }) => ({
      input: await valuesOf(send),
      result: share?.count === 0 && share.first !== null ? [] : await valuesOf(receive),
    })),
  );
  const before = await valuesOf(reduction.window?.before?.send ?? null);
  const variables = await Promise.all(members.map((member) => inputVariableOf(recording, member)));
  const hasFrames = hasSeveralLines(reduction);
  const foldOf = (member?: Member): Fold | undefined =>
    member?.share ? folds.get(foldKey(member.share)) : undefined;
  const overall = foldOf(members.findLast(({ share }) => share));
  const shares = new Set(members.flatMap(({ share }) => (share ? JSON.stringify(share) : [])));

  function* pieces(): Generator<string> {
    const { call, op, datatype, count, location, callNumber, time, communicator, root, userOp } =
      headingOf(reduction);
    const heading = { call, op, datatype, count, location, callNumber, time, communicator, root, userOp };
    yield `${JSON.stringify({ ...heading, world: worldOf(reduction.capture.process), status, notes }).slice(0, -1)},"expected":`;
    yield* arrayPieces(count === 0 ? [] : elementsOf(type, overall?.cells));
    if (reduction.window) {
      yield ',"window":';
      yield* arrayPieces(before);
    }
    yield ',"winners":';
    yield* arrayPieces(overall?.winners.length ? overall.winners : null);
    yield ',"ranks":[';
    for (const [index, member] of members.entries()) {
      const { rank, localRank, share } = member;
      const site = captureOf(member)?.site;
      const own = {
        location: site?.location ?? null,
        variable: variables[index],
        frames: hasFrames && site ? framesToJson(site.stack) : undefined,
      };
      yield `${index > 0 ? ',' : ''}${JSON.stringify({ rank, localRank, state: memberStates[index], ...own }).slice(0, -1)},"input":`;
      yield* arrayPieces(buffers[index]?.input);
      yield ',"result":';
      yield* arrayPieces(buffers[index]?.result);
      if (shares.size > 1) {
        const first = share?.first ?? Infinity;
        yield ',"expected":';
        yield* arrayPieces(
          elementsOf(type, foldOf(member)?.cells)?.slice(first, first + (share?.count ?? 0)),
        );
      }
      yield '}';
    }
    yield ']}';
  }
  return pieces();
}

interface Fold {
  readonly cells: Value[];
  /** For an operator that picks one input: the world rank whose input was picked, for each cell. */
  readonly winners: number[];
}

async function foldsOf(
  recording: Recording,
  reduction: Reduction,
  cells: number,
): Promise<Map<string, Fold>> {
  const folds = new Map<string, Fold>();
  for await (const chunk of readChunks(recording, reduction)) {
    if (chunk.first >= cells) break;
    for (let cell = chunk.first; cell < Math.min(chunk.end, cells); cell++) {
      foldCell(chunk, cell, ({ member: { share } }, operation, sources) => {
        const key = share ? foldKey(share) : '';
        const fold = folds.get(key) ?? { cells: [], winners: [] };
        if (fold.cells.length !== cell) return;
        folds.set(key, fold);
        fold.cells.push(operation.get());
        const winner = sources[operation.winner() ?? -1];
        if (winner) fold.winners.push(winner.member.rank);
      });
    }
  }
  return folds;
}

/** Puts cells back into the shape of the datatype. */
function elementsOf(
  { element, cell, perElement }: CellType,
  cells: readonly Value[] | undefined,
): readonly Value[] | null {
  if (!cells || element === cell) return cells ?? null;
  let next = 0;
  const build = (layout: Layout): Value => {
    if (layout.kind === 'array') return Array.from({ length: layout.count }, () => build(layout.element));
    if (layout.kind === 'scalar' || layout.role !== 'struct') return cells[next++] ?? null;
    return Object.fromEntries(layout.fields.map((field) => [field.name, build(field.layout)]));
  };
  return Array.from({ length: Math.floor(cells.length / perElement) }, () => build(element));
}

function* arrayPieces(values: readonly Value[] | null | undefined): Generator<string> {
  if (!values) {
    yield 'null';
    return;
  }
  yield '[';
  for (let first = 0; first < values.length; first += SLICE) {
    yield (
      (first > 0 ? ',' : '') + JSON.stringify(values.slice(first, first + SLICE).map(toJson)).slice(1, -1)
    );
  }
  yield ']';
}

import { isLeftOnDevice, LEFT_ON_DEVICE } from '../../../core/capture';
import { worldOf } from '../../../core/launches';
import { typeNameOf, type Layout } from '../../../core/layout';
import { pathNameIn } from '../../../core/path-names';
import { datatypeName } from '../../../layout/datatype-layout';
import { enumsIn, valueIn } from '../../../layout/enums';
import { dtypeName } from '../../../layout/numpy';
import { toJson } from '../../../layout/values';
import type { OpenCapture } from '../open-capture';
import { pickledJson } from '../pickle/json';
import type { Table } from '../table';
import { countsOf, type Elements } from '../view';
import { elementsJson } from './json';

export interface JsonOptions {
  /** Some calls of its site were not kept. */
  readonly sampled: boolean;
  /** Only this block of a v or w collective. */
  readonly block?: number;
  readonly maxElements?: number;
  /** Only the rows of this table from `pickRows`, each as an element. */
  readonly picked?: Table;
}

/** One item of `rankscope buffers --json`. */
export async function* captureJson(
  { capture, view, pickled }: OpenCapture,
  options: JsonOptions,
): AsyncGenerator<string> {
  const { sampled, block, maxElements, picked } = options;
  const wanted = <Item>(items: readonly Item[]): Item[] =>
    items.filter((_, index) => block === undefined || index === block);
  const runs: readonly Elements[] = view.whole && block === undefined ? [view.whole] : wanted(view.blocks);
  const total = (measure: (run: Elements) => number): number =>
    runs.reduce((sum, run) => sum + measure(run), 0);
  const [size, keptSize] = [total((run) => run.data.size), total((run) => run.data.keptSize)];
  const blocks = capture.blocks.map(({ peer, datatype, count, displacement }, index) => {
    const viewed = view.blocks[index];
    const viewedCount = viewed && datatype.size > 0 ? countsOf(viewed).count : count;
    return { peer, datatype: datatypeName(datatype), count: viewedCount, displacement };
  });
  const { array } = capture;
  const heading = {
    rank: capture.process.rank,
    world: worldOf(capture.process),
    call: capture.site.call,
    direction: capture.direction,
    location: capture.site.location,
    path: pathNameIn(capture.process, capture.site),
    datatype: datatypeName(capture.datatype),
    count: size === 0 && block === undefined ? capture.count : total((run) => countsOf(run).count),
    type: view.whole && view.source !== 'datatype' ? typeNameOf(view.whole.element) : undefined,
    id: capture.id,
    callNumber: Number.isNaN(capture.callNumber) ? null : capture.callNumber,
    peer: capture.peer,
    tag: capture.tag,
    inPlace: capture.inPlace || undefined,
    size,
    unmeasured: capture.unmeasured === true ? true : undefined,
    memory: capture.onDevice ? 'device' : undefined,
    note: isLeftOnDevice(capture) ? LEFT_ON_DEVICE : undefined,
    keptSize,
    cut: keptSize < size,
    sampled,
    blocks: blocks.length > 0 ? wanted(blocks) : undefined,
    array: array && { dtype: dtypeName(array.dtype), shape: array.shape, order: array.order },
    enums: enumsOf(picked ? [picked.row] : runs.map(({ element }) => element)),
  };
  yield `${JSON.stringify(heading).slice(0, -1)},`;
  if (picked) {
    yield `"rows":[${picked.rowNumbers?.join() ?? ''}],`;
    yield* elementsJson([{ data: picked.data, element: picked.row, memory: picked.memoryRow }]);
    yield '}';
    return;
  }
  const object = await pickled(block);
  if (object) yield `${pickledJson(object)},`;
  yield* elementsJson(runs, maxElements);
  yield '}';
}

/** The named values of each enum field. The elements keep their numbers, which a program can compute with. */
function enumsOf(elements: readonly Layout[]): object | undefined {
  const fields = [...new Set(elements)].flatMap((element) => [...enumsIn(element)]);
  const entries = fields.map(([path, scalar]) => {
    const values = scalar.enumerators?.map(({ name, value }) => [
      name,
      toJson(valueIn(scalar, BigInt(value))),
    ]);
    return [path || 'value', Object.fromEntries(values ?? [])] as const;
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

import { isLeftOnDevice, LEFT_ON_DEVICE } from '../../../core/capture';
import { worldOf } from '../../../core/launches';
import { typeNameOf } from '../../../core/layout';
import { pathNameIn } from '../../../core/path-names';
import { datatypeName } from '../../../layout/datatype-layout';
import { dtypeName } from '../../../layout/numpy';
import type { OpenCapture } from '../open-capture';
import { pickledJson } from '../pickle/json';
import { countsOf, type Elements } from '../view';
import { elementsJson } from './json';

export interface JsonOptions {
  /** Some calls of its site were not kept. */
  readonly sampled: boolean;
  /** Only this block of a v or w collective. */
  readonly block?: number;
  readonly maxElements?: number;
}

/** One item of `rankscope buffers --json`. */
export async function* captureJson(
  { capture, view, pickled }: OpenCapture,
  options: JsonOptions,
): AsyncGenerator<string> {
  const { sampled, block, maxElements } = options;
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
    size,
    unmeasured: capture.unmeasured === true ? true : undefined,
    memory: capture.onDevice ? 'device' : undefined,
    note: isLeftOnDevice(capture) ? LEFT_ON_DEVICE : undefined,
    keptSize,
    cut: keptSize < size,
    sampled,
    blocks: blocks.length > 0 ? wanted(blocks) : undefined,
    array: array && { dtype: dtypeName(array.dtype), shape: array.shape, order: array.order },
  };
  yield `${JSON.stringify(heading).slice(0, -1)},`;
  const object = await pickled(block);
  if (object) yield `${pickledJson(object)},`;
  yield* elementsJson(runs, maxElements);
  yield '}';
}

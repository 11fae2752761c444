import { elementOffset, type Layout } from '../../../core/layout';
import { leafCount } from '../../../layout/leaves';
import { viewOf } from '../../../layout/scalars';
import { decode, toJson } from '../../../layout/values';
import { chunksOf, sliceOf, type BufferData } from '../buffer-data';
import { countsOf, type Elements } from '../view';

const CHUNK_BYTES = 1 << 15;

/**
 * The members `"elements": [...]` and, where the bytes end inside an element, `"partialElement"`. It is
 * written in chunks, since even one element may be too large to hold as text.
 */
export async function* elementsJson(runs: readonly Elements[], limit = Infinity): AsyncGenerator<string> {
  let left = limit;
  let separator = '';
  yield '"elements":[';
  for (const run of runs) {
    const count = Math.min(left, countsOf(run).keptCount);
    if (count === 0) continue;
    yield separator;
    yield* listJson(run.element, run.data, count, run.element.extent);
    left -= count;
    separator = ',';
  }
  yield ']';
  const ragged = runs.find(({ data, element }) => data.keptSize % element.extent !== 0);
  if (!ragged || left === 0) return;
  const { data, element } = ragged;
  yield ',"partialElement":';
  yield* valueJson(element, sliceOf(data, countsOf(ragged).keptCount * element.extent, element.extent));
}

async function* listJson(
  layout: Layout,
  data: BufferData,
  count: number,
  stride: number,
): AsyncGenerator<string> {
  if (stride > CHUNK_BYTES) {
    for (let index = 0; index < count; index++) {
      if (index > 0) yield ',';
      yield* valueJson(layout, sliceOf(data, index * stride, stride));
    }
    return;
  }
  for await (const chunk of chunksOf(data, stride, count, CHUNK_BYTES)) {
    const view = viewOf(chunk.bytes);
    const values = Array.from({ length: chunk.count }, (_, index) =>
      toJson(decode(layout, view, index * stride)),
    );
    yield (chunk.first > 0 ? ',' : '') + JSON.stringify(values).slice(1, -1);
  }
}

/** Where the bytes end early, an array stops short and a struct's remaining scalars are null. */
async function* valueJson(layout: Layout, data: BufferData): AsyncGenerator<string> {
  if (layout.kind === 'scalar' || leafCount(layout) === 0) {
    yield JSON.stringify(toJson(decode(layout, viewOf(await data.read(0, layout.size)))));
  } else if (layout.kind === 'struct') {
    for (const [position, { name, offset, layout: member }] of layout.fields.entries()) {
      yield `${position > 0 ? ',' : '{'}${JSON.stringify(name)}:`;
      yield* valueJson(member, sliceOf(data, offset, member.extent));
    }
    yield '}';
  } else {
    const { element, stride } = layout;
    const whole = Math.min(layout.count, Math.floor(data.keptSize / stride));
    yield '[';
    yield* listJson(element, data, whole, stride);
    if (whole < layout.count && data.keptSize > whole * stride && element.kind !== 'scalar') {
      if (whole > 0) yield ',';
      yield* valueJson(element, sliceOf(data, elementOffset(layout, whole), stride));
    }
    yield ']';
  }
}

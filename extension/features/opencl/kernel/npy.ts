import { typeNameOf, type Layout } from '../../../core/layout';
import { UserError } from '../../../core/user-error';
import { countOf } from '../../../core/wording';
import { parseDtype } from '../../../layout/declarations/parse-dtype';
import type { Leaf } from '../../../layout/leaves';
import { getScalar, viewOf } from '../../../layout/scalars';
import { allocate, fieldsOf, writerOf } from './elements';
import { productOf } from './setup';

const MAGIC = '\x93NUMPY';
const HEADER = /'descr':\s*([^]*?),\s*'fortran_order':\s*(True|False),\s*'shape':\s*\(([\d\s,L]*)\)/;
const SAVE_AGAIN = 'Save it with numpy.save.';

interface NpyArray {
  readonly dtype: Layout;
  readonly shape: readonly number[];
  readonly data: DataView;
}

/** A `.npy` file's numbers as elements of `layout`, converted one by one. */
export function elementsFromNpy(file: Uint8Array, layout: Layout): Uint8Array {
  const array = readNpy(file);
  const targets = fieldsOf(layout);
  const { sources, stride, count } = sourcesIn(array, layout, targets);
  const bytes = allocate(layout, count);
  targets.forEach((target, field) => {
    const write = writerOf(target.scalar, viewOf(bytes));
    const { scalar, offset } = sources[field] ?? target;
    for (let element = 0; element < count; element++) {
      write(
        element * layout.extent + target.offset,
        getScalar(scalar, array.data, element * stride + offset),
      );
    }
  });
  return bytes;
}

function readNpy(file: Uint8Array): NpyArray {
  const notNpy = new UserError('The file is not a .npy array.', SAVE_AGAIN);
  if (file.length < 12 || String.fromCharCode(...file.subarray(0, MAGIC.length)) !== MAGIC) throw notNpy;
  const view = viewOf(file);
  const [start, length] = file[6] === 1 ? [10, view.getUint16(8, true)] : [12, view.getUint32(8, true)];
  const header = new TextDecoder().decode(file.subarray(start, start + Math.min(length, 2 ** 16)));
  const [, descr, fortran, sides = ''] = HEADER.exec(header) ?? [];
  if (descr === undefined) throw notNpy;
  const dtype = parseDtype(descr);
  const shape = (sides.match(/\d+/g) ?? []).map(Number);
  if (fortran === 'True' && shape.filter((side) => side > 1).length > 1) {
    throw new UserError('The array is in Fortran order.', 'Save numpy.ascontiguousarray of it.');
  }
  const data = file.subarray(start + length);
  if (productOf(shape) === 0)
    throw new UserError('The array is empty.', 'A buffer needs at least one element.');
  if (data.length < productOf(shape) * dtype.extent)
    throw new UserError('The file is cut short.', SAVE_AGAIN);
  return { dtype, shape, data: viewOf(data) };
}

/** Where each of an element's fields is in the file. */
function sourcesIn(
  { dtype, shape }: NpyArray,
  layout: Layout,
  targets: readonly Leaf[],
): { sources: Leaf[]; stride: number; count: number } {
  const wanted = targets.length;
  const items = productOf(shape);
  const misfit = (what: string): UserError =>
    new UserError(
      `The array has ${what}, but ${typeNameOf(layout)} holds ${countOf(wanted, 'number')}.`,
      `Save an array of shape (n, ${wanted}), or one with the same fields.`,
    );
  if (dtype.kind === 'scalar') {
    const endsInElement = shape.some((_, axis) => productOf(shape.slice(axis)) === wanted);
    const fits = wanted === 1 || (shape.length > 1 ? endsInElement : items % wanted === 0);
    if (!fits) throw misfit(`the shape (${shape.join(', ')})`);
    const sources = targets.map((_, field) => ({ path: '', offset: field * dtype.extent, scalar: dtype }));
    return { sources, stride: wanted * dtype.extent, count: items / wanted };
  }
  // Skip padding. NumPy saves it as byte fields, and pyopencl names that of a 3-vector `padding0`.
  const fields = fieldsOf(dtype).filter(
    ({ path, scalar }) => scalar.encoding !== 'byte' && !/\bpadding\d+$/.test(path),
  );
  if (fields.length !== wanted) throw misfit(`${countOf(fields.length, 'number')} in each item`);
  const byPath = new Map(fields.map((field) => [field.path, field]));
  const named = targets.flatMap(({ path }) => byPath.get(path) ?? []);
  return { sources: named.length === wanted ? named : fields, stride: dtype.extent, count: items };
}

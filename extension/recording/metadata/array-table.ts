import type { Architecture } from '../../core/architecture';
import { memoized } from '../../core/collections';
import { arrayOf, type Layout, structOf } from '../../core/layout';
import type { NumpyArray } from '../../core/numpy-array';
import { typeOfCode } from '../../layout/declarations/dtype-codes';
import { withinLimits } from '../../layout/declarations/limits';
import { forArchitecture } from '../../layout/for-architecture';
import type { DtypeRecord, MetadataOf } from './schemas';

/** The NumPy arrays of one process, as native/probe/mpi/numpy_arrays.cpp described them. */
export class ArrayTable {
  private readonly arrays = new Map<number, NumpyArray>();
  /** By datatype. Null where arrays of several dtypes were passed with it. */
  private readonly dtypes = new Map<number, { readonly text: string; readonly dtype: Layout } | null>();

  add(record: MetadataOf<'array'>, architecture?: Architecture): void {
    const array = architecture === 'aarch64' ? armArrayFrom(record) : arrayFrom(record);
    if (!array) return;
    this.arrays.set(record.id, array);
    const [text, known] = [JSON.stringify(record.dtype), this.dtypes.get(record.datatype)];
    if (known?.text !== text)
      this.dtypes.set(record.datatype, known === undefined ? { text, dtype: array.dtype } : null);
  }

  get hasFortranOrder(): boolean {
    return [...this.arrays.values()].some(({ order }) => order === 'F');
  }

  get(id: number): NumpyArray | undefined {
    return this.arrays.get(id);
  }

  /** The dtype of every array that is known to have been passed with a datatype. */
  dtypeFor(datatype: number): Layout | undefined {
    return this.dtypes.get(datatype)?.dtype;
  }
}

/** Ranks share their equal records, and so their arrays. */
const arrayFrom = memoized(({ dtype, shape, order, whole }: MetadataOf<'array'>): NumpyArray | undefined => {
  const layout = layoutOf(dtype);
  return layout && layout.extent > 0 ? { dtype: withinLimits(layout, 1), shape, order, whole } : undefined;
});

const armArrayFrom = memoized((record: MetadataOf<'array'>): NumpyArray | undefined => {
  const array = arrayFrom(record);
  return array && { ...array, dtype: forArchitecture(array.dtype, 'aarch64') };
});

/** Undefined for a dtype that is not plain data, such as `object`. */
function layoutOf(dtype: DtypeRecord): Layout | undefined {
  if ('code' in dtype) return typeOfCode(dtype.code)?.layout;
  if ('base' in dtype) {
    const base = layoutOf(dtype.base);
    return base && dtype.shape.reduceRight<Layout>((inner, length) => arrayOf(inner, length), base);
  }
  const fields = dtype.fields.flatMap(({ name, offset, dtype: type }) => {
    const layout = layoutOf(type);
    return layout && offset + layout.extent <= dtype.size ? [{ name, offset, layout }] : [];
  });
  return fields.length === dtype.fields.length ? structOf('', fields, dtype.size) : undefined;
}

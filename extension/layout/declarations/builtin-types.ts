import { arrayOf, complexOf, scalarOf, structOf, type Encoding } from '../../core/layout';
import type { AlignedType } from './record-layout';

export type Dialect = 'c' | 'opencl';

/** The words that C combines into one type name, in the order in which `builtinType` takes them. */
export const TYPE_WORDS = [
  'signed',
  'unsigned',
  'short',
  'long',
  'int',
  'char',
  '__int128',
  'float',
  'double',
  '_Complex',
];

const SCALARS: readonly (readonly [Encoding, number, RegExp])[] = [
  ['char', 1, /^char$/],
  ['byte', 1, /^byte$/],
  ['wchar', 4, /^(wchar_t|char32_t)$/],
  ['wchar', 2, /^char16_t$/],
  ['bool', 1, /^(bool|_Bool)$/],
  ['signed', 1, /^(signed char|cl_char|int(_least|_fast)?8_t)$/],
  ['unsigned', 1, /^(unsigned char|(cl_)?uchar|u_char|u_?int(_least|_fast)?8_t|char8_t)$/],
  ['signed', 2, /^((signed )?short( int)?|cl_short|int(_least)?16_t)$/],
  ['unsigned', 2, /^(unsigned short( int)?|(cl_)?ushort|u_short|u_?int(_least)?16_t)$/],
  ['signed', 4, /^(signed|(signed )?int|cl_int|int(_least)?32_t|MPI_Fint)$/],
  ['unsigned', 4, /^(unsigned( int)?|(cl_)?uint|u_int|u_?int(_least)?32_t|cl_bool)$/],
  ['signed', 8, /^((signed )?long( long)?( int)?|cl_long|int((_least)?64|_fast(16|32|64)|ptr|max)_t)$/],
  ['signed', 8, /^((ssize|ptrdiff|off|time)_t|MPI_(Aint|Offset|Count))$/],
  ['unsigned', 8, /^(unsigned long( long)?( int)?|(cl_)?ulong|u_long|size_t)$/],
  ['unsigned', 8, /^u_?int((_least)?64|_fast(16|32|64)|ptr|max)_t$/],
  ['signed', 16, /^(signed )?__int128(_t)?$/],
  ['unsigned', 16, /^(unsigned __int128|__uint128_t)$/],
  ['float', 2, /^((cl_)?half|_Float16|__fp16)$/],
  ['float', 4, /^((cl_)?float|_Float32)$/],
  ['float', 8, /^((cl_)?double|_Float64)$/],
  ['float', 16, /^(__float128|_Float128)$/],
  ['x87', 16, /^long double$/],
];
const VECTOR = /^(?:cl_)?(u?(?:char|short|int|long)|half|float|double)(2|3|4|8|16)$/;

/** These are vectors in OpenCL C, and scalars of that many bits to NumPy and in many C programs. */
export const AMBIGUOUS_NAME = /^(u?int(8|16)|float16)$/;

/** A type that needs no declaration, with its size on x86-64 Linux. */
export function builtinType(name: string, dialect: Dialect): AlignedType | null {
  const [, component, length] = VECTOR.exec(name) ?? [];
  if (component) {
    const element = builtinType(`cl_${component}`, dialect);
    return element && (dialect === 'opencl' || !AMBIGUOUS_NAME.test(name))
      ? vectorOf(element, Number(length), name)
      : null;
  }
  if (name.endsWith(' _Complex')) {
    const part = builtinType(name.replace(/ _Complex$/, ''), dialect);
    return part?.layout.kind === 'scalar' ? { ...part, layout: complexOf(part.layout, name) } : null;
  }
  const [encoding, size] = SCALARS.find(([, , names]) => names.test(name)) ?? [];
  return encoding && size ? { layout: scalarOf(encoding, size, name), alignment: size } : null;
}

/** A vector type. One of three elements has the size of four. */
export function vectorOf({ layout }: AlignedType, length: number, name: string): AlignedType {
  const size = layout.extent * (length === 3 ? 4 : length);
  const fields = ['x', 'y', 'z', 'w']
    .slice(0, length)
    .map((axis, index) => ({ name: axis, offset: index * layout.extent, layout }));
  return {
    layout: length <= 4 ? structOf(name, fields, size) : arrayOf(layout, length, layout.extent, name),
    alignment: size,
  };
}

import type { Encoding } from '../core/layout';

/** The groups by which the MPI standard says which operators apply. `other` is in none of them. */
export type TypeClass =
  | 'c-integer'
  | 'fortran-integer'
  | 'floating-point'
  | 'logical'
  | 'complex'
  | 'byte'
  | 'multi-language'
  | 'pair'
  | 'other';

/** A predefined MPI datatype. Its size is not listed, since the running library reports it. */
export interface PredefinedType {
  /** The first of its names in the standard: `MPI_LONG_LONG_INT` for `MPI_LONG_LONG`. */
  readonly name: string;
  readonly typeClass: TypeClass;
  /** For a complex type, that of each part; for a pair, that of its value. */
  readonly encoding: Encoding;
}

const GROUPS: readonly (readonly [TypeClass, Encoding, string])[] = [
  ['c-integer', 'signed', 'SIGNED_CHAR SHORT INT LONG LONG_LONG_INT INT8_T INT16_T INT32_T INT64_T'],
  ['c-integer', 'unsigned', 'UNSIGNED_CHAR UNSIGNED_SHORT UNSIGNED UNSIGNED_LONG UNSIGNED_LONG_LONG'],
  ['c-integer', 'unsigned', 'UINT8_T UINT16_T UINT32_T UINT64_T'],
  ['fortran-integer', 'signed', 'INTEGER INTEGER1 INTEGER2 INTEGER4 INTEGER8 INTEGER16'],
  ['floating-point', 'float', 'FLOAT DOUBLE REAL DOUBLE_PRECISION REAL2 REAL4 REAL8 REAL16'],
  ['floating-point', 'float', 'MPIX_C_FLOAT16 MPIX_SHORT_FLOAT'],
  ['floating-point', 'x87', 'LONG_DOUBLE'],
  ['logical', 'bool', 'C_BOOL CXX_BOOL LOGICAL LOGICAL1 LOGICAL2 LOGICAL4 LOGICAL8 LOGICAL16'],
  ['complex', 'float', 'C_COMPLEX C_DOUBLE_COMPLEX CXX_FLOAT_COMPLEX CXX_DOUBLE_COMPLEX'],
  ['complex', 'float', 'COMPLEX DOUBLE_COMPLEX COMPLEX4 COMPLEX8 COMPLEX16 COMPLEX32'],
  ['complex', 'float', 'MPIX_C_SHORT_FLOAT_COMPLEX MPIX_CXX_SHORT_FLOAT_COMPLEX'],
  ['complex', 'x87', 'C_LONG_DOUBLE_COMPLEX CXX_LONG_DOUBLE_COMPLEX'],
  ['byte', 'byte', 'BYTE'],
  ['multi-language', 'signed', 'AINT OFFSET COUNT'],
  ['pair', 'signed', 'SHORT_INT 2INT LONG_INT 2INTEGER'],
  ['pair', 'float', 'FLOAT_INT DOUBLE_INT 2REAL 2DOUBLE_PRECISION'],
  ['pair', 'x87', 'LONG_DOUBLE_INT'],
  ['other', 'char', 'CHAR CHARACTER'],
  ['other', 'wchar', 'WCHAR'],
  ['other', 'byte', 'PACKED'],
];

const ALIASES = new Map([
  ['MPI_LONG_LONG', 'MPI_LONG_LONG_INT'],
  ['MPI_C_FLOAT_COMPLEX', 'MPI_C_COMPLEX'],
  ['MPI_CXX_COMPLEX', 'MPI_CXX_FLOAT_COMPLEX'],
  ['MPI::BOOL', 'MPI_CXX_BOOL'],
  ['MPI::COMPLEX', 'MPI_CXX_FLOAT_COMPLEX'],
  ['MPI::DOUBLE_COMPLEX', 'MPI_CXX_DOUBLE_COMPLEX'],
  ['MPI::LONG_DOUBLE_COMPLEX', 'MPI_CXX_LONG_DOUBLE_COMPLEX'],
]);

export const PREDEFINED_TYPES: readonly PredefinedType[] = GROUPS.flatMap(([typeClass, encoding, names]) =>
  names
    .split(' ')
    // eslint-disable-next-line no-restricted-syntax -- these are names of datatypes, not of calls
    .map((name) => ({ name: name.startsWith('MPIX_') ? name : `MPI_${name}`, typeClass, encoding })),
);

const BY_NAME = new Map(PREDEFINED_TYPES.map((type) => [type.name, type]));

/** Undefined for a library's own extension that is not listed here. */
export function predefinedType(name: string): PredefinedType | undefined {
  return BY_NAME.get(ALIASES.get(name) ?? name);
}

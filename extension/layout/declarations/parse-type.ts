import type { Architecture } from '../../core/architecture';
import type { Layout } from '../../core/layout';
import { forArchitecture } from '../for-architecture';
import { AMBIGUOUS_NAME, builtinType, type Dialect } from './builtin-types';
import { typeOfCode } from './dtype-codes';
import { parseDeclarations } from './parse-declarations';
import { parseDtype } from './parse-dtype';

/** No C declaration begins like this. */
const DTYPE_START = /^([<>=|?('"{\d]|\[(?!\[)|(np|numpy)\.|dtype\s*\(|\w+\s*=|\w+\s*,|[a-zA-Z]\d+$)/;

/** Parses the text of View As, a declaration or a NumPy dtype. The likeliest type comes first. */
export function parseType(text: string, dialect: Dialect = 'c', architecture?: Architecture): Layout[] {
  const plain = text.replace(/^[ \t]*# .*/gm, '').trim();
  const vector = AMBIGUOUS_NAME.test(plain) ? builtinType(`cl_${plain}`, dialect) : null;
  if (vector && dialect === 'opencl') return [vector.layout, parseDtype(plain)];
  // A name that is valid in both, such as `float`, is read as C.
  const isDtype =
    DTYPE_START.test(plain) || (typeOfCode(plain) !== null && builtinType(plain, dialect) === null);
  return isDtype
    ? [forArchitecture(parseDtype(text), architecture)]
    : parseDeclarations(text, dialect, architecture);
}

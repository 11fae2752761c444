import { arrayOf, scalarOf, structOf } from '../../extension/core/layout';
import { dataOf } from '../../extension/features/buffers/buffer-data';
import { tableOf } from '../../extension/features/buffers/table';
import { putField } from '../../extension/layout/values';

export const DOUBLE = scalarOf('float', 8, 'double');
export const FLOAT = scalarOf('float', 4, 'float');
export const INT = scalarOf('signed', 4, 'int');
export const CHAR = scalarOf('char', 1, 'char');

/** `struct particle { double x; int id; char name[6]; float mass; }`, with two bytes of padding. */
export const PARTICLE = structOf(
  'particle',
  [
    { name: 'x', offset: 0, layout: DOUBLE },
    { name: 'id', offset: 8, layout: INT },
    { name: 'name', offset: 12, layout: arrayOf(CHAR, 6) },
    { name: 'mass', offset: 20, layout: FLOAT },
  ],
  24,
);

/** One element for each row: a scalar, or values by path. A string fills an array of characters. */
export function bytesOf(layout, rows) {
  const bytes = new Uint8Array(rows.length * layout.extent);
  rows.forEach((row, element) => {
    for (const [path, value] of layout.kind === 'scalar' ? [['', row]] : Object.entries(row)) {
      if (typeof value !== 'string') putField(layout, bytes, element, path, value);
      else
        new Int8Array(Buffer.from(value)).forEach((code, at) =>
          putField(layout, bytes, element, `${path}[${at}]`, code),
        );
    }
  });
  return bytes;
}

export function tableOver(layout, bytes, size = bytes.length) {
  return tableOf({ data: dataOf(bytes, size), element: layout, memory: layout });
}

export function tableWith(layout, rows) {
  return tableOver(layout, bytesOf(layout, rows));
}

export async function joined(pieces) {
  const buffers = [];
  for await (const piece of pieces) buffers.push(Buffer.from(piece));
  return Buffer.concat(buffers);
}

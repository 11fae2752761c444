import type { Table } from './table';

const PREVIEW_BYTES = 160;

/** A buffer of characters as a quoted string, up to its first NUL. Null if it does not start as text does. */
export async function previewText({ row, data }: Table): Promise<string | null> {
  if (row.kind !== 'scalar' || row.encoding !== 'char' || row.enumerators) return null;
  const bytes = await data.read(0, PREVIEW_BYTES);
  const end = bytes.indexOf(0);
  const goesOn = end < 0 && bytes.length < data.size;
  // As a stream, so that a character that the preview cuts in two is left out.
  const text = new TextDecoder().decode(end < 0 ? bytes : bytes.subarray(0, end), { stream: goesOn });
  // Programs also send numbers as MPI_CHAR, and those go on after a zero byte.
  const isBinary = end >= 0 && end < 4 && bytes.subarray(end).some(Boolean);
  if (text === '' || isBinary || /[^\P{C}\t\r\n]|\ufffd/u.test(text)) return null;
  return JSON.stringify(text) + (goesOn ? '…' : '');
}

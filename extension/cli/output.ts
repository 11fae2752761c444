import { once } from 'node:events';

/** A readable listing of more ranks than this tells of alike ones together. */
export const MOST_RANKS_LISTED = 32;

/** Writes to standard output, waiting for a slow reader so that a long listing does not pile up in memory. */
export async function print(text: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export async function printLines(lines: readonly string[]): Promise<void> {
  await print(lines.map((line) => `${printable(line)}\n`).join(''));
}

export async function printJson(value: unknown): Promise<void> {
  await print(`${JSON.stringify(value, null, 2)}\n`);
}

/** A JSON array with one item a line. */
export async function printJsonArray(items: AsyncIterable<unknown> | Iterable<unknown>): Promise<void> {
  let separator = '\n';
  await print('[');
  for await (const item of items) {
    await print(separator + JSON.stringify(item));
    separator = ',\n';
  }
  await print('\n]\n');
}

/** RankScope's own words, which never mix with a job's output or with JSON. */
export function say(message: string): void {
  console.error(`rankscope: ${printable(message)}`);
}

/** Aligned columns under a heading row. Columns listed in `numeric` align right. */
export function table(rows: readonly (readonly string[])[], numeric: readonly number[] = []): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  const pad = (cell: string, column: number): string =>
    cell[numeric.includes(column) ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

/** Names and paths come from a recording; their control characters must not drive the terminal. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

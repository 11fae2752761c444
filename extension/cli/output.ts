import { once } from 'node:events';
import { printable, printableLines } from '../core/printable';

/** Above this many ranks, a text listing groups similar ranks together. */
export const MAX_RANKS_LISTED = 32;

/** A line, or a line and those to indent under it. A newline within one is shown as `\n`: it may be part of a name. */
export type Entry = string | readonly string[];

/** Writes to standard output, waiting for a slow reader so that a long listing does not pile up in memory. */
export async function print(text: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(typeof text === 'string' ? printableLines(text) : text))
    await once(process.stdout, 'drain');
}

export async function printLines(lines: readonly Entry[]): Promise<void> {
  await print(lines.map((line) => `${render(line)}\n`).join(''));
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

/** Prints one of RankScope's own messages, on standard error so that it never mixes with a job's output or JSON. */
export function say(message: Entry): void {
  console.error(`rankscope: ${render(message)}`);
}

/** Aligned columns under a heading row. Columns listed in `numeric` align right. */
export function table(rows: readonly (readonly string[])[], numeric: readonly number[] = []): string[] {
  const shown = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of shown) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  const pad = (cell: string, column: number): string =>
    cell[numeric.includes(column) ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  return shown.map((row) => row.map(pad).join('  ').trimEnd());
}

function render(entry: Entry): string {
  return [entry].flat().map(printable).join('\n  ');
}

// Writes the binary format, and the rows that the addon hands over, as TypeScript.
import { declarationsOf } from './headers.mjs';

/** They include no other header of the project. */
const HEADERS = [
  ...['recording', 'event', 'repeats', 'one_sided', 'message_totals', 'budget', 'relay'].map(
    (name) => `format/${name}.h`,
  ),
  'addon/reader/rows.h',
];
export const FORMAT_INPUTS = [
  ...HEADERS.map((header) => `native/${header}`),
  'scripts/generate/format.mjs',
  'scripts/generate/headers.mjs',
];

const words = (name) => name.replace(/^k(?=[A-Z])/, '').split(/_|(?=[A-Z])/);
const upper = (name) => words(name).join('_').toUpperCase();
const camel = (name) =>
  words(name)
    .map((word, index) => (index === 0 ? word.toLowerCase() : word[0].toUpperCase() + word.slice(1)))
    .join('');
const literal = (value) => (value.startsWith('"') || Number.isSafeInteger(+value) ? value : `${value}n`);
const object = (members) =>
  `{ ${members.map(({ name, value }) => `${camel(name)}: ${literal(value)}`).join(', ')} }`;

export function generateFormat() {
  const { format, rows } = declarationsOf(HEADERS, ['format', 'rows']);
  return {
    format: format.map(declaration).join(''),
    rows: rows.flatMap((row) => (row.kind === 'struct' ? rowReader(row) : [])).join('\n'),
  };
}

function declaration({ kind, name, value, members, size }) {
  if (kind === 'constant') return `export const ${upper(name)} = ${literal(value)};\n`;
  if (kind === 'enum') return `export const ${upper(name)} = ${object(members)};\n`;
  return `export const IN_${upper(name)} = ${object(members)};\nexport const SIZE_OF_${upper(name)} = ${size};\n`;
}

/** The fields are written out, since setting them by name from a list is many times slower. */
function rowReader({ name, members, size }) {
  const index = (bytes) => bytes / Float64Array.BYTES_PER_ELEMENT;
  const lines = (line) => members.map((member) => line(camel(member.name), index(member.value))).join('\n');
  return `export interface Raw${name} {
${lines((field) => `  readonly ${field}: number;`)}
}

export function read${name}s(numbers: Float64Array): Raw${name}[] {
  const rows: Raw${name}[] = [];
  for (let at = 0; at < numbers.length; at += ${index(size)}) {
    rows.push({
${lines((field, column) => `      ${field}: numbers[at + ${column}] ?? 0,`)}
    });
  }
  return rows;
}
`;
}

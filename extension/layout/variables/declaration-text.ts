import { typeNameOf, type Layout } from '../../core/layout';
import { cellOf } from './objects';

const MAX_LINES = 200;
const MAX_DEPTH = 8;

/** A type as C would declare it, with each member's offset and the padding between them. */
export function declarationOf(layout: Layout): string {
  const lines = linesOf(layout, '', 0);
  const shown = lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), '  …', ...lines.slice(-1)] : lines;
  return `${shown.join('\n')} /* ${layout.extent} bytes */`;
}

export function isFortran(file: string): boolean {
  return /\.(f|for|ftn|fpp|f\d\d)$/i.test(file);
}

/** `type(particle), dimension(4)`. */
export function spellFortranType(layout: Layout): string {
  const lengths: number[] = [];
  for (let array = layout; array.kind === 'array'; array = array.element) lengths.unshift(array.count);
  const cell = cellOf(layout);
  const name = cell.kind === 'struct' && cell.role === 'struct' ? `type(${cell.name})` : typeNameOf(cell);
  return lengths.length > 0 ? `${name}, dimension(${lengths.join(',')})` : name;
}

/** `struct particle[4]`. */
export function spellType(layout: Layout): string {
  const cell = cellOf(layout);
  const hasKeyword =
    cell.kind === 'struct' &&
    cell.role !== 'complex' &&
    typeNameOf(layout).startsWith(cell.name) &&
    cell.name !== '';
  return hasKeyword
    ? `${cell.role === 'union' ? 'union' : 'struct'} ${typeNameOf(layout)}`
    : typeNameOf(layout);
}

function linesOf(layout: Layout, name: string, depth: number): string[] {
  let declarator = name;
  let cell = layout;
  for (; cell.kind === 'array' && !(cell.name && depth > 0); cell = cell.element)
    declarator += `[${cell.count}]`;
  if (cell.kind === 'scalar' && cell.bits) declarator += ` : ${cell.bits.width}`;
  const gap = name && !cell.name.endsWith('*') ? ' ' : '';
  // A member's struct is expanded only if it is anonymous.
  if (cell.kind !== 'struct' || cell.role === 'complex' || (cell.name && depth > 0) || depth > MAX_DEPTH) {
    return [`${spellType(cell)}${gap}${declarator};`];
  }
  const body: string[] = [];
  let end = 0;
  const padTo = (offset: number): void => {
    if (offset > end) body.push(`/* ${offset - end} bytes of padding */`);
  };
  for (const field of cell.fields) {
    if (body.length > MAX_LINES) break;
    padTo(field.offset);
    const lines = linesOf(field.layout, field.name, depth + 1);
    body.push(...lines.slice(0, -1), `${lines.at(-1) ?? ''} /* at ${field.offset} */`);
    end = Math.max(end, field.offset + field.layout.extent);
  }
  if (body.length <= MAX_LINES) padTo(cell.extent);
  const head = [cell.role === 'union' ? 'union' : 'struct', cell.name, '{'].filter(Boolean).join(' ');
  return [head, ...body.map((line) => `  ${line}`), `}${gap}${declarator};`];
}

import { printable } from '../../../core/printable';
import { countOf, formatBytes } from '../../../core/wording';
import { formatScalar } from '../../../layout/format';
import { describeArray } from '../../../layout/numpy';
import { pythonNumber } from './builtins';
import { classOf, type Member, membersOf, recognise } from './members';
import { is, MISSING, type PythonValue } from './values';

const BRACKETS: Partial<Record<string, readonly [string, string]>> = {
  list: ['[', ']'],
  array: ['[', ']'],
  tuple: ['(', ')'],
  record: ['(', ')'],
  set: ['{', '}'],
  dict: ['{', '}'],
  frozenset: ['frozenset({', '})'],
};
const KEY_WIDTH = 60;

/** A value on one line of about `width` characters, much as Python prints it. `whole` is false if it was shortened. */
export function repr(value: PythonValue, width: number): { text: string; whole: boolean } {
  let text = '';
  let whole = true;
  const open = new Set<PythonValue>();
  const shorten = (): void => {
    text += '…';
    whole = false;
  };
  const writeAtom = (atom: (room: number) => string): void => {
    const room = Math.max(width - text.length, 24);
    const written = atom(room);
    text += written.slice(0, room);
    if (written.length > room) shorten();
  };
  const write = (given: PythonValue): void => {
    const each = recognise(given);
    const brackets = bracketsOf(each);
    if (!brackets) {
      writeAtom((room) => atomText(each, room));
      return;
    }
    const members = membersOf(each);
    text += brackets[0];
    // Python marks a container inside itself in the same way.
    if (open.has(each)) text += '...';
    else {
      open.add(each);
      for (let index = 0; index < members.length && whole; index++) {
        if (index > 0) text += ', ';
        const member = members.at(index);
        if (text.length >= width) shorten();
        else writeMember(member);
        if (member.value === MISSING && is(each, 'array')) break;
      }
      open.delete(each);
    }
    text += (is(each, 'tuple') && members.length === 1 && whole ? ',' : '') + brackets[1];
  };
  const writeMember = (member: Member): void => {
    if ('key' in member && member.key !== MISSING) {
      write(member.key);
      text += ': ';
    }
    if ('attribute' in member) writeAtom((room) => `${member.attribute.slice(0, room)}=`);
    if (whole) write(member.value);
  };
  write(value);
  return { text: printable(text), whole };
}

/** `[3]`, `'name'`, `mass`. */
export function nameOf(member: Member): string {
  if ('index' in member) return `[${member.index}]`;
  return 'key' in member ? repr(member.key, KEY_WIDTH).text : printable(member.attribute.slice(0, KEY_WIDTH));
}

/** `list of 3 items`, `float64 array of shape (2, 3)`. In a pickle that is not whole, a container may have more. */
export function describeValue(value: PythonValue, isWhole: boolean): string {
  if (is(value, 'array')) return printable(describeArray(value.memory.dtype, value.shape, value.order));
  if (is(value, 'bytes', 'bytearray')) return `${value.kind} of ${formatBytes(value.size)}`;
  return isWhole && is(value, 'list', 'tuple', 'set', 'frozenset', 'dict')
    ? `${value.kind} of ${countOf(membersOf(value).length, 'item')}`
    : printable(classOf(value));
}

function bracketsOf(value: PythonValue): readonly [string, string] | undefined {
  if (is(value, 'instance')) return [`${classOf(value)}(`, ')'];
  if (is(value, 'set', 'frozenset') && value.items.length === 0) return [`${value.kind}(`, ')'];
  if (is(value, 'array') && value.shape.length === 0) return ['array(', ')'];
  return typeof value === 'object' && value !== null ? BRACKETS[value.kind] : undefined;
}

/** Longer than `room` only if the whole would be. */
function atomText(value: PythonValue, room: number): string {
  if (value === null) return 'None';
  if (typeof value === 'string') return `'${escaped(value.slice(0, room))}'`;
  if (typeof value === 'number') return pythonNumber(formatScalar(value)).replace(/^-?\d+$/, '$&.0');
  if (typeof value !== 'object') return pythonNumber(String(value));
  if (is(value, 'scalar')) return value.text;
  if (is(value, 'global')) return value.name;
  if (is(value, 'cut string')) return `'${escaped(value.start.slice(0, room))}' <not kept>`;
  if (!is(value, 'bytes', 'bytearray')) return '<not kept>';
  const text = escaped(String.fromCharCode(...value.data.subarray(0, room))).replace(
    /[^ -~]/g,
    (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
  return `b'${text}'${value.data.length < value.size ? ' <not kept>' : ''}`;
}

function escaped(text: string): string {
  return text.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}

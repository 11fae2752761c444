import { formatCount } from '../../../core/wording';
import type { ObjectRow } from '../shown';
import { MAX_DEPTH } from './json';
import { membersOf, recognise } from './members';
import type { Pickled } from './pickled';
import { describeValue, nameOf, repr } from './repr';
import { is, type PythonValue } from './values';

/** A value with more members shows them in groups, of which it has at most as many. */
const GROUP = 100;
const MAX_ROWS = 5000;
const ROW_WIDTH = 200;
const LINE_WIDTH = 100;
/** A longer string or bytes object is shown in pieces of this length. */
const PIECE = { text: 80, bytes: 32 };
const LINES_PER_MEMBER = 5;

interface Children {
  readonly length: number;
  at(index: number): { readonly name: string; readonly value: PythonValue };
  /** How many characters or bytes each stands for. */
  readonly step: number;
}

/** The panel's rows. The root is expanded unless its id is among `toggled`, and any other row if its id is. */
export function objectRows(pickled: Pickled, toggled: ReadonlySet<string>): ObjectRow[] {
  const rows: ObjectRow[] = [];
  const addRow = (row: Omit<ObjectRow, 'expanded'>, hasChildren: boolean): boolean => {
    const canExpand = hasChildren && row.level < MAX_DEPTH;
    const expanded = canExpand && toggled.has(row.id) !== (row.level === 1) && rows.length < MAX_ROWS;
    rows.push({ ...row, expanded: canExpand ? expanded : undefined });
    return expanded;
  };
  const addValue = (id: string, level: number, name: string, given: PythonValue): void => {
    const value = recognise(given);
    const children = childrenOf(value, pickled);
    const [text, type] = [repr(value, ROW_WIDTH).text, describeValue(value, pickled.partial === null)];
    if (addRow({ id, level, name, text, type }, children.length > 0)) {
      addRange(id, level + 1, children, 0, children.length);
    }
  };
  const addRange = (parent: string, level: number, children: Children, first: number, end: number): void => {
    let size = 1;
    while (size * GROUP < end - first) size *= GROUP;
    for (let index = first; index < end; index += size) {
      if (size === 1) {
        const { name, value } = children.at(index);
        addValue(`${parent}.${index}`, level, name, value);
        continue;
      }
      const last = Math.min(end, index + size);
      const name = `[${index * children.step}:${last < children.length ? last * children.step : ''}]`;
      if (addRow({ id: `${parent}.${index}+${size}`, level, name, text: '', type: '' }, true)) {
        addRange(parent, level + 1, children, index, last);
      }
    }
  };
  addValue('object', 1, '', pickled.value);
  return rows;
}

/** The command's listing: a value on one line if it fits, or else a line for each of its first `maxMembers` members. */
export function objectLines(pickled: Pickled, maxMembers: number): string[] {
  const lines: string[] = [];
  const isWhole = pickled.partial === null;
  const open = new Set<PythonValue>();
  let linesForDepth = LINES_PER_MEMBER * maxMembers;
  const addMembers = (value: PythonValue, indent: string): void => {
    const children = childrenOf(value, pickled);
    const shown = Math.min(children.length, maxMembers);
    linesForDepth -= shown;
    open.add(value);
    for (let index = 0; index < shown; index++) {
      const { name, value: member } = children.at(index);
      addValue(recognise(member), indent, `${name}: `);
    }
    open.delete(value);
    const rest = children.length - shown;
    if (rest > 0) lines.push(`${indent}… ${formatCount(rest)} more (--elements shows more)`);
  };
  const addValue = (value: PythonValue, indent: string, label: string): void => {
    const { text, whole } = repr(value, LINE_WIDTH - indent.length - label.length);
    const type = describeValue(value, isWhole);
    const mayExpand = linesForDepth > 0 && open.size < MAX_DEPTH && !open.has(value);
    if (whole || !mayExpand || membersOf(value).length === 0) {
      lines.push(`${indent}${label}${text}${label && is(value, 'array') ? `  ${type}` : ''}`);
      return;
    }
    if (label) lines.push(`${indent}${label}${type}`);
    addMembers(value, label ? `${indent}  ` : indent);
  };
  if (pickled.peers) addMembers(pickled.value, '');
  else if (maxMembers > 0) addValue(pickled.value, '', '');
  return lines;
}

function childrenOf(value: PythonValue, { value: root, peers }: Pickled): Children {
  const text = is(value, 'cut string') ? value.start : value;
  if (typeof text === 'string') return pieces(text.length, PIECE.text, (from, to) => text.slice(from, to));
  if (is(value, 'bytes', 'bytearray')) {
    return pieces(value.data.length, PIECE.bytes, (from, to) => {
      const data = value.data.subarray(from, to);
      return { kind: 'bytes', data, size: data.length };
    });
  }
  const members = membersOf(value);
  const at: Children['at'] = (index) => {
    const member = members.at(index);
    const peer = value === root ? peers?.[index] : undefined;
    const name = peer === undefined ? nameOf(member) : peer === null ? 'no neighbour' : `rank ${peer}`;
    return { name, value: member.value };
  };
  return { length: members.length, at, step: 1 };
}

function pieces(length: number, step: number, slice: (from: number, to: number) => PythonValue): Children {
  const at: Children['at'] = (index) => {
    const [from, to] = [index * step, Math.min(length, (index + 1) * step)];
    return { name: `[${from}:${to}]`, value: slice(from, to) };
  };
  return { length: length > step ? Math.ceil(length / step) : 0, at, step };
}

import { dtypeName } from '../../../layout/numpy';
import { toJson } from '../../../layout/values';
import { classOf, keyed, listed, type Members, membersOf, recognise } from './members';
import { hexOf } from './parse';
import type { Pickled } from './pickled';
import { repr } from './repr';
import { type Instance, is, makerOf, MISSING, type NdArray, type PythonValue } from './values';

export const MAX_DEPTH = 200;

/** A shared part is written each time, so a small pickle can stand for more than any memory holds. */
const LENGTH = { least: 1 << 20, perByte: 32, most: 64 << 20 };

/** The member `"object": …`, or `"partialObject": …` if anything is left out. */
export function pickledJson({ value, bytes, partial }: Pickled): string {
  const writer = new Writer(Math.min(LENGTH.most, LENGTH.least + LENGTH.perByte * bytes));
  writer.value(value);
  return `"${writer.whole && partial === null ? 'object' : 'partialObject'}":${writer.text}`;
}

class Writer {
  text = '';
  whole = true;
  private readonly open = new Set<PythonValue>();

  constructor(private readonly maxLength: number) {}

  value(given: PythonValue): void {
    const value = recognise(given);
    if (this.isFull) this.omit('too large');
    else if (typeof value === 'string') this.plain(value);
    else if (typeof value !== 'object' || value === null) this.plain(toJson(value));
    else if (is(value, 'scalar')) this.plain(value.json);
    else if (is(value, 'missing')) this.omit('not kept');
    else if (is(value, 'global')) this.plain({ global: value.name });
    else if (is(value, 'cut string')) this.omit('not kept', { class: 'str', start: value.start });
    else if (is(value, 'bytes', 'bytearray')) {
      const data = value.data.subarray(0, Math.ceil((this.maxLength - this.text.length) / 2));
      const start = { class: value.kind, hex: hexOf(data) };
      if (data.length === value.size) this.plain(start);
      else this.omit(data.length < value.data.length ? 'too large' : 'not kept', start);
    } else if (this.open.has(value)) this.plain({ cycle: classOf(value) });
    else if (this.open.size >= MAX_DEPTH) this.omit('too deep');
    else {
      this.open.add(value);
      if (is(value, 'instance')) this.instance(value);
      else if (is(value, 'array')) this.array(value);
      else if (is(value, 'dict', 'record')) this.mapping(membersOf(value));
      else this.list(membersOf(value), (item) => this.value(item));
      this.open.delete(value);
    }
  }

  private get isFull(): boolean {
    return this.text.length >= this.maxLength;
  }

  private plain(value: unknown): void {
    this.text += JSON.stringify(value);
  }

  private omit(why: string, start = {}): void {
    this.whole = false;
    this.plain({ ...start, omitted: why });
  }

  /** Once the JSON is full, or an array's kept bytes have ended, one mark stands for all the rest. */
  private list(members: Members, write: (item: PythonValue, index: number) => void, isArray = false): void {
    this.text += '[';
    for (let index = 0; index < members.length; index++) {
      if (index > 0) this.text += ',';
      const { value } = members.at(index);
      if (this.isFull || (isArray && value === MISSING)) {
        this.value(value);
        break;
      }
      write(value, index);
    }
    this.text += ']';
  }

  /** An object where the keys can be its names, as with Python's `json`; otherwise pairs. */
  private mapping(members: Members): void {
    const keyAt = (index: number): PythonValue => {
      const member = members.at(index);
      return 'key' in member ? member.key : 'attribute' in member ? member.attribute : null;
    };
    const names = new Set<string>();
    for (let name; names.size < members.length; names.add(name)) {
      name = nameFor(keyAt(names.size));
      if (name !== undefined && !names.has(name)) continue;
      this.text += '{"class":"dict","entries":';
      this.list(members, (value, index) =>
        this.list(listed([keyAt(index), value]), (item) => this.value(item)),
      );
      this.text += '}';
      return;
    }
    this.text += '{';
    for (const [index, name] of [...names].entries()) {
      const isLast = this.isFull;
      this.text += `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`;
      this.value(members.at(index).value);
      if (isLast) break;
    }
    this.text += '}';
  }

  private array(array: NdArray): void {
    const { type, shape, order, memory } = array;
    const heading = { class: type, dtype: memory.dtype ? dtypeName(memory.dtype) : 'object', shape, order };
    this.text += `${JSON.stringify(heading).slice(0, -1)},"values":`;
    const write = (part: PythonValue, axes: number): void => {
      if (axes === 0 || part === MISSING) this.value(part);
      else this.list(membersOf(part), (item) => write(item, axes - 1), true);
    };
    write(shape.length === 0 ? membersOf(array).at(0).value : array, shape.length);
    this.text += '}';
  }

  private instance(instance: Instance): void {
    const { maker, args, keywords, state, items, entries } = instance;
    this.text += `{"class":${JSON.stringify(makerOf(instance) || 'object')}`;
    const parts = {
      maker: is(maker, 'global') ? undefined : maker,
      args: args.length > 0 ? ({ kind: 'tuple', items: args } as const) : undefined,
      keywords,
      state,
      items: items && ({ kind: 'list', items } as const),
    };
    for (const [name, part] of Object.entries(parts)) {
      if (part === undefined) continue;
      this.text += `,"${name}":`;
      this.value(part);
    }
    if (entries) {
      this.text += ',"entries":';
      this.mapping(keyed(entries));
    }
    this.text += '}';
  }
}

function nameFor(given: PythonValue): string | undefined {
  const key = recognise(given);
  if (typeof key === 'string') return key;
  if (key === MISSING) return '…';
  if (is(key, 'scalar')) return key.text;
  if (typeof key === 'number') return repr(key, Infinity).text;
  return typeof key !== 'object' || key === null ? String(key) : undefined;
}

// Reads a pickle of protocol 2 to 5 as data: a call is noted, never made. CPython's Lib/pickletools.py describes
// the opcodes.
import type { Architecture } from '../../../core/architecture';
import { Pacer } from '../../../core/pacer';
import { viewOf } from '../../../layout/scalars';
import { closeUnfinished } from './unfinished';
import { type Bytes, type Container, is, MISSING, type PythonValue } from './values';

const PROTO = 0x80;
const OPCODES_PER_YIELD = 4096;
const MAX_NAME_LENGTH = 1000;
const UTF8 = new TextDecoder('utf-8', { ignoreBOM: true });
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));
/** Protocol 2 gives these modules their names in Python 2. */
const OLD_MODULES = new Map([
  ['__builtin__', 'builtins'],
  ['copy_reg', 'copyreg'],
]);
/** An integer of more bytes than this is left out, since its digits take long to work out. */
const MAX_INTEGER_BYTES = 1 << 14;

export interface ParseOptions {
  /** Of the whole pickle, if the bytes are only its start. */
  readonly size?: number;
  /** The parser takes what it uses from it, and stops when nothing is left. */
  readonly allowance: { opcodes: number };
  /** Gives the next out-of-band buffer, or null if it is not known. */
  readonly nextBuffer?: () => Promise<Bytes | null>;
  readonly architecture?: Architecture;
}

export interface Parsed {
  readonly value: PythonValue;
  /** False if the bytes or the allowance ended first, or an integer was too long. */
  readonly whole: boolean;
}

export function startsLikePickle([opcode, protocol = 0]: Uint8Array): boolean {
  return opcode === PROTO && protocol >= 2 && protocol <= 5;
}

/** Null unless the bytes are exactly one pickle, or the start of one. */
export async function parsePickle(bytes: Uint8Array, options: ParseOptions): Promise<Parsed | null> {
  if (!startsLikePickle(bytes)) return null;
  const { size = bytes.length, allowance, nextBuffer } = options;
  const machine = new Machine(bytes, size, options.architecture);
  const pacer = new Pacer();
  try {
    for (; allowance.opcodes > 0; allowance.opcodes--) {
      const outcome = machine.step();
      if (outcome === 'stop') return machine.result();
      if (outcome === 'buffer') machine.push((await nextBuffer?.()) ?? MISSING);
      if (allowance.opcodes % OPCODES_PER_YIELD === 0 && pacer.due) await pacer.rest();
    }
  } catch (error) {
    if (error instanceof NotAPickle) return null;
    if (!(error instanceof EndOfKeptBytes)) throw error;
    return { value: machine.unfinished(error.last), whole: false };
  }
  return { value: machine.unfinished(MISSING), whole: false };
}

export function hexOf(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => HEX[byte]).join('');
}

/** What comes after an opcode: another, the end, or an out-of-band buffer. */
type Step = 'next' | 'stop' | 'buffer';

class NotAPickle extends Error {}

class EndOfKeptBytes extends Error {
  /** `last` is what could be read of the value in which the bytes end. */
  constructor(readonly last: PythonValue = MISSING) {
    super();
  }
}

class Machine {
  private readonly view: DataView;
  private readonly memo = new Map<number, PythonValue>();
  /** The stack above the last MARK, and the parts below. */
  private stack: PythonValue[] = [];
  private readonly below: PythonValue[][] = [];
  private position = 2;
  private whole = true;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly size: number,
    private readonly architecture?: Architecture,
  ) {
    this.view = viewOf(bytes);
  }

  result(): Parsed {
    const value = this.pop();
    if (this.position !== this.size || this.stack.length + this.below.length > 0) throw new NotAPickle();
    return { value, whole: this.whole };
  }

  unfinished(last: PythonValue): PythonValue {
    return closeUnfinished([...this.below, this.stack], last);
  }

  push(value: PythonValue): Step {
    this.stack.push(value);
    return 'next';
  }

  step(): Step {
    switch (String.fromCharCode(this.unsigned(1))) {
      case '.': // STOP
        return 'stop';
      case '\x95': // FRAME
        if (this.unsigned(8) > this.size - this.position) throw new NotAPickle();
        return 'next';
      case '\x97': // NEXT_BUFFER
        return 'buffer';
      case '\x98': // READONLY_BUFFER
        return this.push(this.pop());

      case 'N': // NONE
        return this.push(null);
      case '\x88': // NEWTRUE
        return this.push(true);
      case '\x89': // NEWFALSE
        return this.push(false);
      case 'K': // BININT1
        return this.push(BigInt(this.unsigned(1)));
      case 'M': // BININT2
        return this.push(BigInt(this.unsigned(2)));
      case 'J': // BININT
        return this.push(BigInt(this.view.getInt32(this.skip(4), true)));
      case '\x8a': // LONG1
        return this.push(this.integer(this.unsigned(1)));
      case '\x8b': // LONG4
        return this.push(this.integer(this.unsigned(4)));
      case 'G': // BINFLOAT
        return this.push(this.view.getFloat64(this.skip(8)));
      case '\x8c': // SHORT_BINUNICODE
        return this.push(this.text(1));
      case 'X': // BINUNICODE
        return this.push(this.text(4));
      case '\x8d': // BINUNICODE8
        return this.push(this.text(8));
      case 'C': // SHORT_BINBYTES
        return this.push(this.binary('bytes', 1));
      case 'B': // BINBYTES
        return this.push(this.binary('bytes', 4));
      case '\x8e': // BINBYTES8
        return this.push(this.binary('bytes', 8));
      case '\x96': // BYTEARRAY8
        return this.push(this.binary('bytearray', 8));

      case '(': // MARK
        this.below.push(this.stack);
        this.stack = [];
        return 'next';
      case '0': // POP
        this.pop();
        return 'next';
      case '1': // POP_MARK
        this.popToMark();
        return 'next';
      case ']': // EMPTY_LIST
        return this.push({ kind: 'list', items: [] });
      case '}': // EMPTY_DICT
        return this.push({ kind: 'dict', items: [] });
      case '\x8f': // EMPTY_SET
        return this.push({ kind: 'set', items: [] });
      case ')': // EMPTY_TUPLE
        return this.pushTuple([]);
      case '\x85': // TUPLE1
        return this.pushTuple(this.popLast(1));
      case '\x86': // TUPLE2
        return this.pushTuple(this.popLast(2));
      case '\x87': // TUPLE3
        return this.pushTuple(this.popLast(3));
      case 't': // TUPLE
        return this.pushTuple(this.popToMark());
      case '\x91': // FROZENSET
        return this.push({ kind: 'frozenset', items: this.popToMark() });
      case 'a': // APPEND
        return this.fill('list', this.popLast(1));
      case 'e': // APPENDS
        return this.fill('list', this.popToMark());
      case 's': // SETITEM
        return this.fill('dict', this.popLast(2));
      case 'u': // SETITEMS
        return this.fill('dict', this.popToMark());
      case '\x90': // ADDITEMS
        return this.fill('set', this.popToMark());

      case '\x94': // MEMOIZE
        return this.remember(this.memo.size);
      case 'q': // BINPUT
        return this.remember(this.unsigned(1));
      case 'r': // LONG_BINPUT
        return this.remember(this.unsigned(4));
      case 'h': // BINGET
        return this.push(present(this.memo.get(this.unsigned(1))));
      case 'j': // LONG_BINGET
        return this.push(present(this.memo.get(this.unsigned(4))));

      case 'c': // GLOBAL
        return this.pushGlobal([this.line(), this.line()]);
      case '\x93': // STACK_GLOBAL
        return this.pushGlobal(this.popLast(2));
      case '\x82': // EXT1
        return this.pushExtension(1);
      case '\x83': // EXT2
        return this.pushExtension(2);
      case '\x84': // EXT4
        return this.pushExtension(4);
      case 'Q': // BINPERSID
        return this.push({
          kind: 'instance',
          maker: { kind: 'global', name: 'persistent_load' },
          args: this.popLast(1),
        });
      case 'R': // REDUCE
      case '\x81': // NEWOBJ
        return this.pushInstance(this.popLast(2));
      case '\x92': // NEWOBJ_EX
        return this.pushInstance(this.popLast(3));
      case 'b': {
        // BUILD
        const [state, instance] = [this.pop(), this.stack.at(-1)];
        if (!is(instance, 'instance')) throw new NotAPickle();
        instance.state = state;
        return 'next';
      }
      default:
        throw new NotAPickle();
    }
  }

  /** Moves on by `length` bytes, and returns where they start. */
  private skip(length: number): number {
    if (length > this.size - this.position) throw new NotAPickle();
    if (length > this.bytes.length - this.position) throw new EndOfKeptBytes();
    this.position += length;
    return this.position - length;
  }

  private unsigned(width: 1 | 2 | 4 | 8): number {
    const at = this.skip(width);
    if (width === 1) return this.view.getUint8(at);
    if (width === 2) return this.view.getUint16(at, true);
    return width === 4 ? this.view.getUint32(at, true) : Number(this.view.getBigUint64(at, true));
  }

  private integer(length: number): PythonValue {
    const start = this.skip(length);
    if (length > MAX_INTEGER_BYTES) {
      this.whole = false;
      return MISSING;
    }
    const bigEndian = Uint8Array.from(this.bytes.subarray(start, start + length)).reverse();
    return BigInt.asIntN(8 * length, BigInt(`0x0${hexOf(bigEndian)}`));
  }

  /** The kept part of the bytes that follow their length. */
  private counted(width: 1 | 4 | 8): Pick<Bytes, 'data' | 'size'> {
    const size = this.unsigned(width);
    if (size > this.size - this.position) throw new NotAPickle();
    this.position += size;
    return { data: this.bytes.subarray(this.position - size, this.position), size };
  }

  private text(width: 1 | 4 | 8): string {
    const { data, size } = this.counted(width);
    if (data.length === size) return UTF8.decode(data);
    // The cut may fall inside a character.
    throw new EndOfKeptBytes({ kind: 'cut string', start: UTF8.decode(data).replace(/\ufffd$/, '') });
  }

  private binary(kind: Bytes['kind'], width: 1 | 4 | 8): Bytes {
    const bytes = { kind, ...this.counted(width) };
    if (bytes.data.length < bytes.size) throw new EndOfKeptBytes(bytes);
    return bytes;
  }

  private line(): string {
    const start = this.position;
    while (this.unsigned(1) !== 0x0a) if (this.position - start > MAX_NAME_LENGTH) throw new NotAPickle();
    return UTF8.decode(this.bytes.subarray(start, this.position - 1));
  }

  private pop(): PythonValue {
    return present(this.stack.pop());
  }

  private popLast(count: number): PythonValue[] {
    if (this.stack.length < count) throw new NotAPickle();
    return this.stack.splice(-count);
  }

  private popToMark(): PythonValue[] {
    const items = this.stack;
    this.stack = present(this.below.pop());
    return items;
  }

  private remember(key: number): Step {
    this.memo.set(key, present(this.stack.at(-1)));
    return 'next';
  }

  private pushTuple(items: PythonValue[]): Step {
    return this.push({ kind: 'tuple', items });
  }

  private pushGlobal([module, name]: PythonValue[]): Step {
    if (typeof module !== 'string' || typeof name !== 'string') throw new NotAPickle();
    if (module.length + name.length > MAX_NAME_LENGTH) throw new NotAPickle();
    return this.push({ kind: 'global', name: `${OLD_MODULES.get(module) ?? module}.${name}` });
  }

  private pushExtension(width: 1 | 2 | 4): Step {
    return this.push({ kind: 'global', name: `copyreg extension ${this.unsigned(width)}` });
  }

  private pushInstance([maker = null, args, keywords]: PythonValue[]): Step {
    if (!is(args, 'tuple') || !is(maker, 'global', 'instance')) throw new NotAPickle();
    return this.push({
      kind: 'instance',
      maker,
      args: args.items,
      keywords,
      architecture: this.architecture,
    });
  }

  private fill(kind: Container['kind'], items: readonly PythonValue[]): Step {
    const owner = this.stack.at(-1);
    let target: PythonValue[];
    if (is(owner, 'instance')) target = kind === 'dict' ? (owner.entries ??= []) : (owner.items ??= []);
    else if (is(owner, kind)) target = owner.items;
    else throw new NotAPickle();
    if (kind === 'dict' && items.length % 2 !== 0) throw new NotAPickle();
    for (const item of items) target.push(item);
    return 'next';
  }
}

function present<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new NotAPickle();
  return value;
}

import type { MiTuple, MiValue } from './values';

export type MiRecord =
  | { readonly kind: 'result'; readonly token: number; readonly name: string; readonly fields: MiTuple }
  /** `*stopped`, `=thread-created`. */
  | { readonly kind: 'event'; readonly name: string; readonly fields: MiTuple }
  | { readonly kind: 'console' | 'log'; readonly text: string };

const ESCAPES: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  e: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
};

/** Quotes any text as one parameter of a command. */
export function quote(parameter: string): string {
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `"${parameter.replace(/["\\]/g, '\\$&').replace(/[^ -~\x80-\uffff]/g, octal)}"`;
}

/** `line` holds one byte in each character. Null for the prompt. What is not MI counts as console text. */
export function parseRecord(line: string): MiRecord | null {
  if (line.startsWith('(gdb)')) return null;
  if (/^[~@&]"/.test(line)) {
    return { kind: line.startsWith('&') ? 'log' : 'console', text: new Reader(line, 1).string() };
  }
  const [head, token, mark, name = ''] = /^(\d*)([\^*=+])([a-z-]+)(?=,|$)/.exec(line) ?? [];
  if (head === undefined) return { kind: 'console', text: `${fromBytes(line)}\n` };
  const fields = Object.fromEntries(new Reader(line, head.length).items());
  return mark === '^'
    ? { kind: 'result', token: Number(token), name, fields }
    : { kind: 'event', name, fields };
}

function fromBytes(bytes: string): string {
  return /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes;
}

class Reader {
  private static readonly NAME = /[\w-]+=/y;

  constructor(
    private readonly line: string,
    private at: number,
  ) {}

  /** Reads items up to and including the closing bracket. An unnamed item gets an empty name. */
  items(): [string, MiValue][] {
    const items: [string, MiValue][] = [];
    for (let next; (next = this.line[this.at]) !== undefined && next !== '}' && next !== ']';) {
      if (next === ',') this.at++;
      else items.push([this.name(), this.value()]);
    }
    this.at++;
    return items;
  }

  string(): string {
    const start = ++this.at;
    for (let next; (next = this.line[this.at]) !== undefined && next !== '"';)
      this.at += next === '\\' ? 2 : 1;
    return fromBytes(
      this.line
        .slice(start, this.at++)
        .replace(/\\(?:([0-7]{1,3})|(.))/gs, (_, octal: string | undefined, letter: string) =>
          octal ? String.fromCharCode(parseInt(octal, 8)) : (ESCAPES[letter] ?? letter),
        ),
    );
  }

  private name(): string {
    Reader.NAME.lastIndex = this.at;
    const [name = ''] = Reader.NAME.exec(this.line) ?? [];
    this.at += name.length;
    return name.slice(0, -1);
  }

  private value(): MiValue {
    const opening = this.line[this.at];
    if (opening === '"') return this.string();
    this.at++;
    if (opening === '{') return Object.fromEntries(this.items());
    return opening === '[' ? this.items().map(([, value]) => value) : '';
  }
}

// The package's main file is UMD, which cannot be bundled.
import {
  applyEdits,
  modify,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser/lib/esm/main.js';
import { UserError } from '../../../core/user-error';
import { formatCount } from '../../../core/wording';
import type { KernelParameter } from './kernels';
import { ARGUMENT_FIELDS, argumentOf, FILLS, LAUNCH_FIELDS, type ArgumentSetup, type Setup } from './setup';

const MAX_CHARACTERS = 1_000_000;
const MAX_NESTING = 32;
const WITHOUT_FILL: Record<KernelParameter['kind'], { used: readonly string[]; remedy: string }> = {
  value: { used: ['value'], remedy: 'it is no buffer, and takes only a "value"' },
  local: { used: ['count'], remedy: 'local memory takes only a "count"' },
  buffer: { used: ['count', 'value'], remedy: 'give the "fill" that it belongs to' },
};

export interface UnusedSetting {
  readonly line: number;
  readonly message: string;
}

export function setupFileOf(sourceFile: string): string {
  return `${sourceFile}.run.json`;
}

/** The set-ups of one source file's kernels: JSON, in which comments and trailing commas are allowed. */
export class SetupFile {
  private readonly text: string;

  constructor(
    private readonly name: string,
    text: string,
  ) {
    this.text = text.replace(/^\uFEFF/, '');
  }

  read(kernel: string): Setup {
    const entry = this.membersOf(this.parse()).get(kernel);
    const members = this.membersOf(entry, [...LAUNCH_FIELDS, 'arguments']);
    const all = [...this.membersOf(members.get('arguments'))];
    members.delete('arguments');
    return {
      ...this.textsOf(members),
      arguments: Object.fromEntries(all.map(([name, node]) => [name, this.argumentIn(node)])),
    };
  }

  /**
   * The settings that a run of `kernel` ignores: names that are not in the source, and settings with no
   * effect.
   */
  unused(
    kernel: string,
    kernels: readonly string[],
    parameters: readonly KernelParameter[],
  ): UnusedSetting[] {
    const entries = this.membersOf(this.parse());
    const unused: UnusedSetting[] = [];
    const note = (node: Node, message: string): void =>
      void unused.push({ line: this.lineAt((node.parent ?? node).offset), message });
    for (const [name, node] of entries) {
      if (name !== kernel && name !== '$schema' && !kernels.includes(name))
        note(node, `"${name}" is not a kernel of this file, which has ${kernels.join(', ') || kernel}.`);
    }
    for (const [name, node] of this.membersOf(this.membersOf(entries.get(kernel)).get('arguments'))) {
      const parameter = parameters.find((known) => known.name === name);
      if (!parameter) {
        const known = parameters.map((other) => other.name).join(', ') || 'none';
        note(node, `"${name}" is not an argument of ${kernel}, which has ${known}.`);
        continue;
      }
      const settings = this.membersOf(node);
      // The form keeps the values typed for other fills, so extra settings are expected when `fill` is given.
      if (parameter.kind === 'buffer' && settings.has('fill')) continue;
      const { used, remedy } = WITHOUT_FILL[parameter.kind];
      for (const [setting, value] of settings) {
        if (!used.includes(setting)) note(value, `"${setting}" has no effect on ${name}: ${remedy}.`);
      }
    }
    return unused;
  }

  /** The file's new text. Only the values that differ are touched, so comments stay. */
  with(kernel: string, setup: Setup): string {
    const old = this.read(kernel);
    let text = this.text;
    const change = (path: string[], before = '', typed = ''): void => {
      const after = typed.trim();
      if (after === before.trim()) return;
      const value =
        after === '' ? undefined : `${Number(after)}` === after && isFinite(+after) ? +after : after;
      const formattingOptions = { insertSpaces: true, tabSize: 2, insertFinalNewline: true };
      text = applyEdits(text, modify(text, [kernel, ...path], value, { formattingOptions }));
    };
    for (const field of LAUNCH_FIELDS) change([field], old[field], setup[field]);
    for (const [name, argument] of Object.entries(setup.arguments ?? {})) {
      for (const field of ['fill', ...ARGUMENT_FIELDS] as const) {
        change(['arguments', name, field], argumentOf(old, name)[field], argument[field]);
      }
    }
    return text;
  }

  private parse(): Node | undefined {
    if (this.text.length > MAX_CHARACTERS) {
      throw this.fault(
        0,
        `it is longer than ${formatCount(MAX_CHARACTERS)} characters.`,
        'Put data in .npy files.',
      );
    }
    let depth = 0;
    for (const { 0: bracket, index } of this.text.matchAll(/[[\]{}]/g)) {
      depth = Math.max(0, depth + ('[{'.includes(bracket) ? 1 : -1));
      if (depth > MAX_NESTING) throw this.fault(index, 'this is nested too deep.', 'Check the brackets.');
    }
    const errors: ParseError[] = [];
    const root = parseTree(this.text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (!errors[0]) return root;
    const words = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
    throw this.fault(errors[0].offset, `${words.toLowerCase()}.`, 'Fix the JSON there.');
  }

  private argumentIn(node: Node): ArgumentSetup {
    const members = this.membersOf(node, ['fill', ...ARGUMENT_FIELDS]);
    const fill = members.get('fill');
    if (fill && !FILLS.some((known) => known === fill.value)) {
      throw this.fault(
        fill.offset,
        'this is not a way to fill a buffer.',
        `Use one of: ${FILLS.join(', ')}.`,
      );
    }
    return this.textsOf(members);
  }

  private membersOf(node: Node | undefined, known?: readonly string[]): Map<string, Node> {
    if (node && node.type !== 'object')
      throw this.fault(node.offset, 'an object is expected.', 'Write { … }.');
    const members = new Map<string, Node>();
    for (const { offset, children: [key, value] = [] } of node?.children ?? []) {
      const name = String(key?.value);
      if (members.has(name)) throw this.fault(offset, `"${name}" is given twice.`, 'Remove one.');
      if (known?.includes(name) === false) {
        throw this.fault(offset, `"${name}" is not a setting.`, `Use one of: ${known.join(', ')}.`);
      }
      if (value) members.set(name, value);
    }
    return members;
  }

  private textsOf(members: ReadonlyMap<string, Node>): Record<string, string> {
    return Object.fromEntries(
      [...members].map(([name, node]) => [name, this.textOf(node, name === 'options' ? ' ' : ', ')]),
    );
  }

  private textOf(node: Node, separator: string): string {
    if (node.type === 'object')
      throw this.fault(node.offset, 'an object is not expected.', 'Give a number, a list or text.');
    if (node.type === 'array')
      return (node.children ?? []).map((item) => this.textOf(item, separator)).join(separator);
    // As written: a double cannot hold every 64-bit integer.
    if (node.type === 'number') return this.text.slice(node.offset, node.offset + node.length);
    return node.type === 'null' ? '' : String(node.value);
  }

  private fault(offset: number, cause: string, remedy: string): UserError {
    return new UserError(`${this.name}, line ${this.lineAt(offset)}: ${cause}`, remedy);
  }

  private lineAt(offset: number): number {
    return this.text.slice(0, offset).split(/\r\n?|\n/).length;
  }
}

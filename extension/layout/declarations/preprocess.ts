import type { Architecture } from '../../core/architecture';
import type { Dialect } from './builtin-types';
import { evaluateTokens } from './constants';
import { checkNesting, errorAt } from './limits';
import { isName, skipGroup, splitAtCommas, tokenizeLines, type Token } from './tokens';

const MAX_EXPANDED_TOKENS = 200_000;
const PREDEFINED = {
  c: '__GNUC__=12 __linux__=1',
  opencl: '__OPENCL_VERSION__=300 __OPENCL_C_VERSION__=120 cl_khr_fp64=1',
};

interface Macro {
  readonly parameters: readonly string[] | null;
  readonly body: readonly Token[];
}

interface Conditional {
  readonly line: number;
  /** `done`: an earlier branch was taken, or the whole conditional is skipped. */
  state: 'taking' | 'waiting' | 'done';
}

/** Follows `#define`, `#if` and `#pragma pack`. Included files are not read. */
export function preprocess(text: string, dialect: Dialect, architecture: Architecture = 'x86_64'): Token[] {
  return new Preprocessor(PREDEFINED[dialect] + (dialect === 'c' ? ` __${architecture}__=1` : '')).run(
    tokenizeLines(text),
  );
}

class Preprocessor {
  private readonly macros = new Map<string, Macro>();
  private readonly conditionals: Conditional[] = [];
  private readonly savedPacks: number[] = [];
  private pack = 0;
  private tokensLeft = MAX_EXPANDED_TOKENS;

  constructor(predefined: string) {
    for (const [name = '', text = ''] of predefined.split(' ').map((pair) => pair.split('='))) {
      this.macros.set(name, { parameters: null, body: [{ text, line: 1 }] });
    }
  }

  run(lines: readonly Token[][]): Token[] {
    const output: Token[][] = [];
    let pending: Token[][] = [];
    const flush = (): void => {
      output.push(this.expand(pending.flat(), []).map((token) => ({ ...token, pack: this.pack })));
      pending = [];
    };
    for (const tokens of lines) {
      const [hash, directive, ...rest] = tokens;
      if (hash?.text === '#') {
        flush();
        this.applyDirective(directive?.text ?? '', rest, hash.line);
      } else if (this.isTaking()) {
        pending.push(tokens);
      }
    }
    flush();
    // A header's guard is often pasted without its #endif, which matters only if it hides the rest.
    const open = this.conditionals.find(({ state }) => state !== 'taking');
    if (open) throw errorAt(open.line, 'this #if has no #endif.', 'Paste the rest of it.');
    return output.flat();
  }

  private isTaking(): boolean {
    return (this.conditionals.at(-1)?.state ?? 'taking') === 'taking';
  }

  private applyDirective(directive: string, rest: readonly Token[], line: number): void {
    const name = rest[0]?.text ?? '';
    const test = (): Conditional['state'] => {
      const holds = directive.endsWith('def')
        ? this.macros.has(name) !== directive.endsWith('ndef')
        : directive === 'else' || this.isTrue(rest, line);
      return holds ? 'taking' : 'waiting';
    };
    if (/^if(n?def)?$/.test(directive)) {
      this.conditionals.push({ line, state: this.isTaking() ? test() : 'done' });
    } else if (/^(else|elif(n?def)?)$/.test(directive)) {
      const conditional = this.conditionals.at(-1);
      if (!conditional)
        throw errorAt(line, `this #${directive} has no #if.`, 'Paste the #if too, or keep only one branch.');
      conditional.state = conditional.state === 'waiting' ? test() : 'done';
    } else if (directive === 'endif') {
      this.conditionals.pop();
    } else if (this.isTaking()) {
      if (directive === 'define') this.define(name, rest.slice(1));
      if (directive === 'undef') this.macros.delete(name);
      if (directive === 'pragma' && name === 'pack') this.setPack(this.expand(rest.slice(1), []), line);
      if (directive === 'error')
        throw errorAt(line, 'this #error is reached.', 'Add the #define that your build passes with -D.');
    }
  }

  private define(name: string, rest: readonly Token[]): void {
    const end = rest[0]?.text === '(' && rest[0].isAttached ? skipGroup(rest, 0) : 0;
    const parameters =
      end > 0
        ? rest
            .slice(0, end)
            .filter(isName)
            .map(({ text }) => text)
        : null;
    this.macros.set(name, { parameters, body: rest.slice(end) });
  }

  private isTrue(condition: readonly Token[], line: number): boolean {
    const tokens: Token[] = [];
    for (let index = 0; index < condition.length; index++) {
      const token = condition[index];
      if (token?.text === 'defined') {
        const end = skipGroup(condition, index + 1);
        const name = condition.slice(index + 1, end).find(isName)?.text ?? '';
        tokens.push({ text: this.macros.has(name) ? '1' : '0', line });
        index = end - 1;
      } else if (token) {
        tokens.push(token);
      }
    }
    const scope = { valueOf: ({ text }: Token) => (text === 'true' ? 1n : 0n), measure: () => 0n };
    return evaluateTokens(this.expand(tokens, []), line, scope) !== 0n;
  }

  private setPack(tokens: readonly Token[], line: number): void {
    const words = tokens.map(({ text }) => text);
    const value = words.find((word) => /^\d/.test(word));
    if (value !== undefined && !/^(0|1|2|4|8|16)$/.test(value)) {
      throw errorAt(line, `#pragma pack cannot be ${value}.`, 'Use 1, 2, 4, 8 or 16.');
    }
    if (words.includes('push')) this.savedPacks.push(this.pack);
    else this.pack = words.includes('pop') ? (this.savedPacks.pop() ?? 0) : 0;
    if (value !== undefined) this.pack = Number(value);
  }

  private expand(tokens: readonly Token[], active: readonly string[]): Token[] {
    const output: Token[] = [];
    for (let index = 0, token = tokens[0]; token; token = tokens[++index]) {
      const { text, line } = token;
      if (--this.tokensLeft < 0)
        throw errorAt(line, 'the macros expand to too much text.', 'Paste only the type and what it uses.');
      const macro = active.includes(text) ? undefined : this.macros.get(text);
      if (!macro || (macro.parameters && tokens[index + 1]?.text !== '(')) {
        output.push(token);
        continue;
      }
      checkNesting(active.length, line);
      const end = macro.parameters ? skipGroup(tokens, index + 1) : index + 1;
      const values = splitAtCommas(tokens.slice(index + 2, end - 1)).map((value) =>
        this.expand(value, [...active, '']),
      );
      this.tokensLeft -= values.flat().length * macro.body.length;
      const body =
        this.tokensLeft < 0
          ? [token]
          : macro.body.flatMap(
              (part) => values[macro.parameters?.indexOf(part.text) ?? -1] ?? { ...part, line },
            );
      for (const part of this.expand(pasted(body), [...active, text])) output.push(part);
      index = end - 1;
    }
    return output;
  }
}

/** Joins the tokens on both sides of each `##`. */
function pasted(tokens: readonly Token[]): Token[] {
  const output: Token[] = [];
  for (const [index, token] of tokens.entries()) {
    const left = tokens[index - 1]?.text === '##' ? output.pop() : undefined;
    if (token.text !== '##')
      output.push(left ? { ...left, text: (left.text + token.text).slice(0, 256) } : token);
  }
  return output;
}

import { checkNesting, errorAt } from './limits';

export interface Token {
  readonly text: string;
  readonly line: number;
  /** It directly follows the token before, which is how `#define f(x)` differs from `#define f (x)`. */
  readonly isAttached?: boolean;
  /** The value of `#pragma pack` here. */
  readonly pack?: number;
}

const TOKEN =
  /(\\[ \t]*\n|[^\S\n]+|\/\/(?:\\\n|[^\n])*|\/\*[^]*?\*\/)|\/\*|\n|[\p{ID_Start}_$][\p{ID_Continue}$]*|\.?\d(?:[eEpP][+-]|'?[\w.])*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|::|<<|>>|[<>=!]=|&&|\|\||##|->|[^]/gu;
const CLOSERS = new Map([
  ['(', ')'],
  ['[', ']'],
  ['{', '}'],
]);

export function isName(token: Token | undefined): boolean {
  return token !== undefined && /^[\p{ID_Start}_$]/u.test(token.text);
}

/** The tokens of each line, without comments. A backslash at the end continues a line. */
export function tokenizeLines(text: string): Token[][] {
  const lines: Token[][] = [[]];
  let [line, isAttached] = [1, false];
  for (const [match, blank] of text.replace(/\r\n?/g, '\n').matchAll(TOKEN)) {
    if (match === '/*') throw errorAt(line, 'this comment never ends.', 'Close it with */.');
    if (match === '\n') lines.push([]);
    else if (blank === undefined) lines.at(-1)?.push({ text: match, line, isAttached });
    isAttached = blank === undefined;
    line += match.split('\n').length - 1;
  }
  return lines;
}

/** The index after the token at `start`, or after the whole group if that token opens one. */
export function skipGroup(tokens: readonly Token[], start: number): number {
  const open: Token[] = [];
  let index = start;
  do {
    const [token, opener] = [tokens[index++], open.at(-1)];
    if (!token) {
      if (opener)
        throw errorAt(opener.line, `this "${opener.text}" is never closed.`, 'Paste the whole declaration.');
    } else if (CLOSERS.has(token.text)) {
      checkNesting(open.push(token), token.line);
    } else if (/^[)\]}]$/.test(token.text) && CLOSERS.get(open.pop()?.text ?? '') !== token.text) {
      throw errorAt(token.line, `this "${token.text}" closes nothing.`, 'Check the brackets before it.');
    }
  } while (open.length > 0);
  return index;
}

/** Splits at the commas that are outside all brackets. */
export function splitAtCommas(tokens: readonly Token[]): Token[][] {
  const parts: Token[][] = [];
  let start = 0;
  for (let index = 0; index <= tokens.length; index = skipGroup(tokens, index)) {
    if (index < tokens.length && tokens[index]?.text !== ',') continue;
    parts.push(tokens.slice(start, index));
    start = index + 1;
  }
  return parts;
}

import type { UserError } from '../../core/user-error';
import { checkNesting, errorAt } from './limits';
import type { Token } from './tokens';

/** The subset of Python that dtypes are written in. A `name` is `np.float64` or `True`. */
export type Literal = { readonly line: number } & (
  | { readonly kind: 'string' | 'name' | 'number'; readonly text: string }
  | { readonly kind: 'list' | 'tuple'; readonly items: readonly Literal[] }
  | {
      readonly kind: 'dict' | 'call';
      readonly items: readonly Literal[];
      readonly entries: ReadonlyMap<string, Literal>;
    }
);

const TOKEN = /(\s+|#.*)|'[^'\n]*'|"[^"\n]*"|[\w.]+|[^]/g;

export function parseLiteral(text: string): Literal {
  const tokens: Token[] = [];
  let line = 1;
  for (const [match, blank] of text.matchAll(TOKEN)) {
    if (blank === undefined) tokens.push({ text: match, line });
    line += match.split(/\r\n?|\n/).length - 1;
  }
  // `particle = np.dtype(…)`, as it stands in a script.
  let position = tokens[1]?.text === '=' ? 2 : 0;
  const accept = (wanted: string): boolean => tokens[position]?.text === wanted && ++position > 0;
  const unexpected = (): UserError => {
    const token = tokens[position];
    const cause = token ? `"${token.text}" is not expected here.` : 'the dtype ends too early.';
    return errorAt((token ?? tokens.at(-1))?.line ?? 1, cause, 'Check its quotes, commas and brackets.');
  };

  const readGroup = (
    closer: string,
    depth: number,
  ): { items: Literal[]; entries: Map<string, Literal>; hasComma: boolean } => {
    const group = { items: [] as Literal[], entries: new Map<string, Literal>(), hasComma: false };
    while (!accept(closer)) {
      const item = read(depth + 1);
      if ('text' in item && accept(closer === '}' ? ':' : '=')) group.entries.set(item.text, read(depth + 1));
      else group.items.push(item);
      if (accept(',')) group.hasComma = true;
      else if (tokens[position]?.text !== closer) throw unexpected();
    }
    return group;
  };

  const read = (depth: number): Literal => {
    const token = tokens[position];
    if (!token || !/^([[({\w]|(['"]).*\2$)/.test(token.text)) throw unexpected();
    position++;
    const { text: word, line: at } = token;
    checkNesting(depth / 2, at);
    if (word === '[') return { kind: 'list', line: at, items: readGroup(']', depth).items };
    if (word === '{') return { kind: 'dict', line: at, ...readGroup('}', depth) };
    if (word === '(') {
      const { items, hasComma } = readGroup(')', depth);
      return items[0] && !hasComma ? items[0] : { kind: 'tuple', line: at, items };
    }
    if (/^['"]/.test(word)) return { kind: 'string', line: at, text: word.slice(1, -1) };
    if (/(^|\.)dtype$/.test(word) && accept('(')) return { kind: 'call', line: at, ...readGroup(')', depth) };
    return { kind: /^\d+$/.test(word) ? 'number' : 'name', line: at, text: word };
  };

  const literal = read(0);
  if (position < tokens.length) throw unexpected();
  return literal;
}

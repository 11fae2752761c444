import { errorAt } from './limits';
import type { MarkedToken } from './specifiers';
import { isName, skipGroup } from './tokens';

const TAG = /^(struct|union|enum|class)$/;
const AFTER_PARAMETERS = /^(;|\{|=|:|->|noexcept|override|final)$/;
const ACCESS = /^(public|private|protected)$/;
/** The name given to a bit field or a type that has none. */
export const UNNAMED = '$';

/**
 * The statements that can affect a layout. Functions and templates are dropped, and so are the initialisers
 * and bit widths of members, since the grammar allows those only on the last of a list.
 */
export function declarationsIn(
  tokens: readonly MarkedToken[],
  record: string | null = null,
): MarkedToken[][] {
  const statements: MarkedToken[][] = [];
  for (let start = 0, first = tokens[0]; first; first = tokens[start]) {
    const second = tokens[start + 1];
    const opensScope =
      record === null &&
      (first.text === 'namespace' || (first.text === 'extern' && second?.text.startsWith('"')));
    const brace = opensScope ? tokens.slice(start, start + 3).findIndex(({ text }) => text === '{') : -1;
    if (brace > 0) {
      const end = skipGroup(tokens, start + brace);
      for (const inner of declarationsIn(tokens.slice(start + brace + 1, end - 1))) statements.push(inner);
      start = end;
    } else if (first.text === ';' || (ACCESS.test(first.text) && second?.text === ':')) {
      start += first.text === ';' ? 1 : 2;
    } else {
      const { end, isFunction } = extentOf(tokens, start, record);
      const statement = tokens.slice(start, end);
      if (record !== null && isFunction && statement.some(({ text }) => /^(virtual|override)$/.test(text))) {
        throw errorAt(
          first.line,
          'a class with virtual functions has hidden members.',
          'Choose the type from the program.',
        );
      }
      const isOther =
        /^(template|friend|static_assert|_Static_assert)$/.test(first.text) ||
        (first.text === 'using' && tokens[start + 2]?.text !== '=');
      if (!isFunction && !isOther) statements.push(simplified(statement, record !== null));
      start = end;
    }
  }
  return statements;
}

function extentOf(
  tokens: readonly MarkedToken[],
  start: number,
  record: string | null,
): { end: number; isFunction: boolean } {
  let isFunction = false;
  let mayBeFunction = !/^(typedef|using)$/.test(tokens[start]?.text ?? '');
  for (let index = start; index < tokens.length; index = skipGroup(tokens, index)) {
    const [before, text, after] = [
      tokens[index - 1],
      tokens[index]?.text,
      tokens[skipGroup(tokens, index)]?.text ?? ';',
    ];
    // A constructor's initialiser list may have braces too.
    if (text === ';' || (isFunction && text === '{' && after !== ',' && after !== '{'))
      return { end: skipGroup(tokens, index), isFunction };
    if (text === 'operator' && tokens[index + 1]?.text !== ';' && tokens[index + 1]?.text !== ',')
      isFunction = true;
    if (text === '=' || text === ':' || text === '{') mayBeFunction = false;
    if (
      mayBeFunction &&
      text === '(' &&
      isName(before) &&
      tokens[index + 1]?.text !== '*' &&
      AFTER_PARAMETERS.test(after)
    ) {
      // Alone in a struct, `NAME(x);` is a macro that was not pasted, and may stand for members.
      isFunction ||= index > start + 1 || record === null || before?.text === record;
    }
  }
  return { end: tokens.length, isFunction };
}

function simplified(statement: readonly MarkedToken[], isMember: boolean): MarkedToken[] {
  const output: MarkedToken[] = [];
  const head = statement[0]?.text ?? '';
  const keepsValue = head === 'using' || head === 'static' || !isMember;
  let tag: { text: string; name: string } | null = null;
  let widths: NonNullable<MarkedToken['attributes']> = [];
  for (let index = 0, token = statement[0]; token; token = statement[index]) {
    const { text, line } = token;
    const next = statement[index + 1];
    let end = skipGroup(statement, index);
    if (TAG.test(text) && (isName(next) || next?.text === '{' || next?.text === ':')) {
      tag ??= { text, name: isName(next) ? (next?.text ?? '') : '' };
      output.push({ ...token, isKeyword: true });
    } else if (text === '{' && tag) {
      const body = statement.slice(index + 1, end - 1);
      const inner = tag.text === 'enum' ? body : declarationsIn(body, tag.name).flat();
      for (const part of [token, ...inner, ...statement.slice(end - 1, end)]) output.push(part);
      tag = null;
    } else if (
      text === ':' &&
      isMember &&
      !(tag && statement.slice(index).some((each) => each.text === '{'))
    ) {
      end = endOfDeclarator(statement, index);
      const argument = statement.slice(index + 1, end);
      widths = [{ name: 'bits', argument, line }, ...(token.attributes ?? [])];
      const hasName = output.at(-1)?.text !== ',' && output.filter(({ isKeyword }) => !isKeyword).length > 1;
      if (!hasName) output.push({ text: UNNAMED, line });
    } else if (!keepsValue && (text === '=' || text === '{')) {
      end = endOfDeclarator(statement, index);
      widths = [...widths, ...(token.attributes ?? [])];
    } else if (!(
      text === 'extern' ||
      (text === 'static' && !isMember) ||
      (text === 'final' && next?.text === '{')
    )) {
      const isKeyword = text === 'typedef' || text === 'static' || (text === 'using' && index === 0);
      output.push({ ...token, isKeyword, attributes: [...widths, ...(token.attributes ?? [])] });
      for (const part of statement.slice(index + 1, end))
        output.push({ ...part, isKeyword: TAG.test(part.text) });
      widths = [];
    }
    index = end;
  }
  return output;
}

function endOfDeclarator(statement: readonly MarkedToken[], start: number): number {
  let index = skipGroup(statement, start);
  while (index < statement.length && !/^[,;=]$/.test(statement[index]?.text ?? ''))
    index = skipGroup(statement, index);
  return index;
}

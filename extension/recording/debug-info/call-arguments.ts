import * as v from 'valibot';

/** An argument that names a variable or a part of one, or is an integer. Of any other, nothing is kept. */
export const ARGUMENT = v.object({
  /** The variable, then its members. `[]` is a subscript, and `->` goes before a member behind a pointer. */
  path: v.array(v.string()),
  takesAddress: v.optional(v.boolean()),
  isCast: v.optional(v.boolean()),
  literal: v.optional(v.number()),
  mayHaveGaps: v.optional(v.boolean()),
});
export type Argument = v.InferOutput<typeof ARGUMENT>;

export const SUBSCRIPT = '[]';
export const ARROW = '->';
/** The method of C++'s containers. */
export const DATA = 'data()';

const OTHER: Argument = { path: [] };
const INTEGER = /^-?\d{1,15}$/;
const CAST = /^\([\w:\s]+\*\s*\)|^(?:reinterpret|const|static)_cast\s*<[\w:\s]+\*\s*>(?=\s*\()/;
/** A comma of a template, or a directive, would shift the positions. */
const UNCOUNTABLE = /#|<[^<>()]*,[^<>()]*>/;
/** A range after the first subscript, a stride, or a member of each element of a range. */
const GAPS = /,.*:|:[^,]*:|:.*%/;
const STEP_OF_C = /\s*(?:(\[\])|\.\s*data\s*\(\)|(?:\.|(->))\s*(\w+))/gy;
const STEP_OF_FORTRAN = /(\(\))|()%(\w+)/gy;

/** The arguments of the one call of `call` in a statement without comments and strings. */
export function parseArguments(statement: string, call: string, fortran: boolean): Argument[] {
  const text = fortran ? statement.replace(/\s/g, '').toLowerCase() : statement;
  const head = fortran ? `call${call.toLowerCase()}\\(` : `\\b${call}\\s*\\(`;
  const [start, another] = text.matchAll(new RegExp(head, 'g'));
  if (!start || another) return [];
  const list = splitList(text, start.index + start[0].length);
  if (!fortran && UNCOUNTABLE.test(list.join())) return [];
  return list.map((argument) => parseArgument(argument, fortran));
}

/** Up to the parenthesis that closes the list; empty if none does. */
function splitList(text: string, start: number): string[] {
  const items: string[] = [];
  let [depth, from] = [0, start];
  for (let index = start; index < text.length; index++) {
    const character = text.charAt(index);
    if ('([{'.includes(character)) depth++;
    else if (')]}'.includes(character)) depth--;
    if (depth < 0 || (depth === 0 && character === ',')) {
      items.push(text.slice(from, index).trim());
      from = index + 1;
    }
    if (depth < 0) return items;
  }
  return [];
}

/** `a[i + 1].b(c(2))` becomes `a[].b()`. */
function withEmptyBrackets(text: string): string {
  let [depth, kept] = [0, ''];
  for (const character of text) {
    if (')]'.includes(character)) depth--;
    if (depth === 0) kept += character;
    if ('(['.includes(character)) depth++;
  }
  return kept;
}

function withoutParentheses(text: string): string {
  const trimmed = text.trim();
  return withEmptyBrackets(trimmed) === '()' ? trimmed.slice(1, -1).trim() : trimmed;
}

function parseArgument(written: string, fortran: boolean): Argument {
  if (INTEGER.test(written)) return { path: [], literal: Number(written) };
  if (fortran)
    return {
      path: pathOf(withEmptyBrackets(written), STEP_OF_FORTRAN),
      ...(GAPS.test(written) && { mayHaveGaps: true }),
    };
  const cast = CAST.exec(written)?.[0] ?? '';
  const operand = withoutParentheses(written.slice(cast.length));
  const takesAddress = operand.startsWith('&');
  const designator = withEmptyBrackets(takesAddress ? withoutParentheses(operand.slice(1)) : operand);
  // An offset moves a pointer within its array.
  const path = pathOf(designator.replace(/\s*\+[\w\s*+-]+$/, ''), STEP_OF_C);
  if (path.length === 0) return OTHER;
  return { path, ...(takesAddress && { takesAddress }), ...(cast && { isCast: true }) };
}

function pathOf(designator: string, step: RegExp): string[] {
  const root = /^[a-z_]\w*/i.exec(designator)?.[0];
  if (!root) return [];
  const steps = [...designator.slice(root.length).matchAll(step)];
  if (root + steps.map(([text]) => text).join('') !== designator) return [];
  return [
    root,
    ...steps.flatMap(([, subscript, arrow, member]) =>
      subscript ? SUBSCRIPT : arrow && member ? [ARROW, member] : (member ?? DATA),
    ),
  ];
}

export function spellPath([root = '', ...steps]: readonly string[], fortran: boolean): string {
  const spell = (step: string, index: number): string => {
    if (step === SUBSCRIPT) return fortran ? '(…)' : '[…]';
    if (step === DATA) return '';
    return step === ARROW || steps[index - 1] === ARROW ? step : `${fortran ? '%' : '.'}${step}`;
  };
  return root + steps.map(spell).join('');
}

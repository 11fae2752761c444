import { memoized } from '../../core/collections';
import type { Layout } from '../../core/layout';
import { UserError } from '../../core/user-error';
import { formatBytes, formatCount } from '../../core/wording';

const MAX_CHARACTERS = 200_000;
export const MAX_NESTING = 64;
const MAX_TYPE_BYTES = 2 ** 31;
const MAX_PARTS = 50_000;

/** The error for a declaration or dtype that cannot be used. */
export function errorAt(line: number, cause: string, remedy: string): UserError {
  return new UserError(`Line ${line}: ${cause}`, remedy);
}

export function checkLength(text: string): void {
  if (text.length > MAX_CHARACTERS) {
    throw new UserError(
      `The text is longer than ${formatCount(MAX_CHARACTERS)} characters.`,
      'Paste only the type and what it uses.',
    );
  }
}

export function checkNesting(depth: number, line: number): void {
  if (depth > MAX_NESTING)
    throw errorAt(line, `this is nested more than ${MAX_NESTING} deep.`, 'Simplify it.');
}

const shapeOf: (layout: Layout) => { parts: number; depth: number } = memoized((layout: Layout) => {
  if (layout.kind === 'scalar') return { parts: 1, depth: 0 };
  const inner =
    layout.kind === 'array' ? [shapeOf(layout.element)] : layout.fields.map((field) => shapeOf(field.layout));
  return inner.reduce(
    (all, each) => ({ parts: all.parts + each.parts, depth: Math.max(all.depth, each.depth + 1) }),
    { parts: 1, depth: 0 },
  );
});

export function withinLimits<T extends Layout>(layout: T, line: number): T {
  const { parts, depth } = shapeOf(layout);
  checkNesting(depth, line);
  if (!(layout.extent <= MAX_TYPE_BYTES)) {
    throw errorAt(
      line,
      `the type is larger than ${formatBytes(MAX_TYPE_BYTES)}.`,
      'Describe one element of the buffer.',
    );
  }
  if (parts > MAX_PARTS)
    throw errorAt(
      line,
      `the type has more than ${formatCount(MAX_PARTS)} members in all.`,
      'Use arrays for what repeats.',
    );
  return layout;
}

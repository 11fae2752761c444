import { UserError } from '../../../core/user-error';
import type { Frame } from './frame';

const LITERAL = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;
const ASSIGNS = { c: /\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)/, fortran: /(?<![=/<>]|\b(?:kind|len) *)=(?!=)/i };

/** Whether the expression has `=`, `+=`, `++` or the like. In Fortran, `/=` compares. */
export function assigns(expression: string, isFortran: boolean): boolean {
  return ASSIGNS[isFortran ? 'fortran' : 'c'].test(expression.replace(LITERAL, '""'));
}

export function refusalToAssign(expression: string): UserError {
  return new UserError(
    `"${expression.trim()}" would change the rank.`,
    'To compare, write ==. To assign, use the debug console or Set Value.',
  );
}

/** For expressions that are only looked at. gdb expands the macros of a program that was built with `-g3`. */
export async function refuseAssignments(
  frame: Frame,
  ...expressions: readonly (string | undefined)[]
): Promise<void> {
  for (const expression of expressions) {
    if (!expression) continue;
    const printed = await frame.console(`macro expand ${expression.replace(/\s/g, ' ')}`).catch(() => '');
    const expanded = /^expands to: (.*)/m.exec(printed)?.[1] ?? expression;
    if (assigns(expanded, frame.isFortran)) throw refusalToAssign(expression);
  }
}

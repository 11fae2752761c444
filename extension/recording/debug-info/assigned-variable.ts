import { stat } from 'node:fs/promises';
import * as v from 'valibot';
import type { CallSite } from '../../core/call-site';
import type { AssignedVariable } from '../../core/program-types';
import { distinctLocations } from '../../core/source';
import { readLines } from './call-text';

export const ASSIGNED_VARIABLE = v.object({
  name: v.string(),
  location: v.object({ file: v.string(), line: v.number() }),
});

const MAX_STATEMENT_LINES = 8;
const MAX_HELPER_LINES = 40;
const MAX_LINE_LENGTH = 400;
/** `cells`, `grid->cells[i]`, `self.cells`. */
const NAME = String.raw`[A-Za-z_]\w*(?:(?:\.|->)\w+|\[[^[\]]*\])*`;
/** The head of a loop, a condition or a function, where its body follows on the same line. */
const HEAD = /^\s*(?:(?:for|if|while)\s*\((?:[^()]|\([^()]*\))*\)\s*\{?|[^=;()]*\([^()]*\)\s*\{)(?=.*\()/;
const FORMS = [
  // cl_mem cells = clCreateBuffer(…); cells: Buffer = cl.Buffer(…)
  String.raw`(?<![\w.>\]])(${NAME})\s*(?::\s*[\w.]+\s*)?=(?!=)[^=]*\(`,
  // cl::Buffer cells(context, …);
  String.raw`^\s*(?:const\s+)?[\w:]+(?:<.*>)?\s+(\w+)\s*[({]`,
  // buffers.push_back(cl::Buffer(…)); buffers.append(cl.Buffer(…))
  String.raw`^\s*(${NAME})\.(?:push_back|emplace_back|append|reset)\(`,
].map((form) => new RegExp(form));

/**
 * Reads from the source which variable gets a call's result. A helper that returns it leaves the answer to its
 * caller. A file that has changed since `startedAt` is not trusted.
 */
export async function findAssignedVariable(
  { stack }: CallSite,
  startedAt: number,
): Promise<AssignedVariable | null> {
  let found: AssignedVariable | null = null;
  for (const location of distinctLocations(stack.map((frame) => (frame.library ? null : frame.location)))) {
    const modified = (await stat(location.file).catch(() => null))?.mtimeMs ?? Infinity;
    const lines = modified <= startedAt ? await readLines(location.file) : undefined;
    if (!lines) break;
    const { name, isReturned } = assignmentAt(lines, location.line, location.file.endsWith('.py'));
    if (name) found = { name, location };
    if (!isReturned) break;
  }
  return found;
}

/** What the statement that covers a line assigns to, and whether its function returns that. */
export function assignmentAt(
  lines: readonly string[],
  line: number,
  isPython: boolean,
): { name: string | null; isReturned: boolean } {
  const code = (index: number): string =>
    (lines[index] ?? '')
      .slice(0, MAX_LINE_LENGTH)
      .replace(isPython ? /"[^"]*"|'[^']*'|#.*/gs : /"[^"]*"|\/\/.*|\/\*.*?(\*\/|$)|^\s*#.*/gs, ' ')
      .trimEnd();
  let first = line - 1;
  while (line - first < MAX_STATEMENT_LINES && /[=(,\\]$/.test(code(first - 1))) first--;
  const text = Array.from({ length: line - first }, (_, step) => code(first + step)).join(' ');
  const statement = text.replace(HEAD, '');
  // Two assignments on one line cannot be told apart.
  const statements = statement
    .split(isPython ? ';' : /;|,(?=\s*\*?\w+\s*=[^=]*\()/)
    .filter((one) => one.includes('('));
  const names = statements.flatMap((one) => nameIn(one) ?? []);
  if (statements.some((one) => /^[^=]*\breturn\b/.test(one)))
    return { name: null, isReturned: names.length === 0 };
  const [name] = names;
  if (name === undefined || names.length > 1) return { name: null, isReturned: false };
  for (
    let next = line;
    next < line + MAX_HELPER_LINES && !/^\S/.test(code(next)) && !/^\s*def /.test(code(next));
    next++
  ) {
    if (/\breturn\s*\(?([^;)]*)/.exec(code(next))?.[1]?.trim() === name) return { name, isReturned: true };
  }
  return { name, isReturned: false };
}

function nameIn(statement: string): string | undefined {
  if (/^\s*return\b/.test(statement)) return undefined;
  const [assigned, ...others] = FORMS.map((form) => form.exec(statement));
  // An `=` inside a call's brackets names an argument, and `a, b = …` has two targets.
  const before = statement.slice(0, assigned?.index);
  const isTarget = !/\w\s*\((?![^()]*\))|,\s*$/.test(before.replace(/^\s*(if|while)\b/, ''));
  return [isTarget ? assigned : null, ...others].find(Boolean)?.[1];
}

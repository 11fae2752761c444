import { readFile, stat } from 'node:fs/promises';
import type { SourceLocation } from '../../../core/source';
import { shapeOf } from '../../../recording/debug-info/fortran/outline';
import { sourceFormOf, type Statement, statementsOf } from '../../../recording/debug-info/fortran/statements';
import { isFortranSource } from './frame';

// A Fortran procedure works out its arrays' bounds and makes its automatic arrays after gdb takes its prologue to be
// over. That code has the lines of the procedure's heading, its declarations and its end.

const SPECIFICATION =
  /^(subroutine|function|entry|program|module|pure|impure|elemental|recursive|use|implicit|integer|real|double|complex|logical|character|type(?!is)|class\(|procedure|dimension|allocatable|pointer)/;
const END = /^end($|subroutine|function|procedure|program)/;

let last: { readonly key: string; readonly statements: Promise<Statement[]> } | undefined;

export async function isSpecification(location: SourceLocation): Promise<boolean> {
  const { statement } = await statementAt(location);
  return specifies(statement);
}

/** For a procedure that has just been entered: whether it has yet to reach its first statement. */
export async function isBeforeBody(location: SourceLocation | null): Promise<boolean> {
  if (!location) return false;
  const { statement, previous } = await statementAt(location);
  const endsBody = statement !== undefined && END.test(shapeOf(statement.text)) && !specifies(previous);
  return endsBody || specifies(statement);
}

function specifies(statement: Statement | undefined): boolean {
  const shape = shapeOf(statement?.text ?? '');
  return SPECIFICATION.test(shape) && (shape.includes('::') || !shape.includes('='));
}

async function statementAt({
  file,
  line,
}: SourceLocation): Promise<{ statement?: Statement; previous?: Statement }> {
  const statements = isFortranSource(file) ? await statementsIn(file).catch(() => []) : [];
  const index = statements.findLastIndex(({ firstLine, lastLine }) => firstLine <= line && line <= lastLine);
  return { statement: statements[index], previous: statements[index - 1] };
}

async function statementsIn(file: string): Promise<Statement[]> {
  const key = `${(await stat(file)).mtimeMs} ${file}`;
  const parse = (source: string): Statement[] => statementsOf(source.split('\n'), sourceFormOf(file, ''));
  if (last?.key !== key) last = { key, statements: readFile(file, 'latin1').then(parse) };
  return last.statements;
}

import type { Architecture } from '../../core/architecture';
import type { Layout } from '../../core/layout';
import { UserError } from '../../core/user-error';
import type { Dialect } from './builtin-types';
import { DeclarationReader } from './declaration-reader';
import { checkLength, withinLimits } from './limits';
import { preprocess } from './preprocess';
import { layOutRecord, type Member } from './record-layout';
import { tidySpecifiers, type MarkedToken } from './specifiers';
import { declarationsIn, UNNAMED } from './statements';
import { Syntax } from './syntax';
import { isName } from './tokens';
import { TypeScope } from './type-scope';

/**
 * The types that C, C++ or OpenCL C text declares: its structs from the last to the first, then its other
 * typedefs. A bare type such as `double[3]`, or a struct's members without the struct, is one type.
 */
export function parseDeclarations(
  text: string,
  dialect: Dialect = 'c',
  ofJob: Architecture = 'x86_64',
): Layout[] {
  checkLength(text);
  // OpenCL C is the same everywhere.
  const architecture = dialect === 'c' ? ofJob : 'x86_64';
  const scope = new TypeScope(dialect, architecture);
  const loose: Member[] = [];
  let looseError: UserError | null = null;
  for (const statement of declarationsIn(tidySpecifiers(preprocess(text, dialect, architecture)))) {
    try {
      const members = new DeclarationReader(new Syntax(asDeclaration(statement)), scope).read();
      for (const member of members) loose.push(member);
    } catch (error) {
      // A variable that cannot be parsed does not affect the types around it.
      if (!(error instanceof UserError) || definesType(statement)) throw error;
      looseError ??= error;
    }
  }

  const bare = scope.types.get(UNNAMED);
  scope.types.delete(UNNAMED);
  const named = [
    ...new Set([...scope.types.values()].reverse().flatMap((type) => scope.resolved(type)?.layout ?? [])),
  ];
  const records = named.filter((layout) => layout.kind === 'struct');
  const found = [
    ...(bare ? [scope.complete(bare, 1).layout] : []),
    ...(records.length > 0 || bare ? records : looseType(loose, looseError, architecture)),
    ...named.filter((layout) => layout.kind !== 'struct'),
  ].filter((layout) => layout.extent > 0);
  if (found.length > 0) return [...new Set(found)];
  throw new UserError(
    'The text declares no type.',
    'Paste a struct or a typedef, or give a type such as double[3].',
  );
}

function definesType(statement: readonly MarkedToken[]): boolean {
  return (
    statement.some(({ text }) => text === 'typedef' || text === 'using' || text === '{') &&
    statement.some(({ isKeyword }) => isKeyword)
  );
}

/** `double[3]` and `struct { … }` declare no name, so they are given one. */
function asDeclaration(statement: readonly MarkedToken[]): readonly MarkedToken[] {
  const [first, second] = statement;
  const line = first?.line ?? 1;
  const isAnonymous = first?.text === 'struct' && second?.text === '{' && statement.at(-2)?.text === '}';
  const isBare = isName(first) && !first?.isKeyword && /^[;[]$/.test(second?.text ?? '');
  if (!isAnonymous && !isBare) return statement;
  const at = isBare ? 1 : statement.length - 1;
  const name = { text: UNNAMED, line, attributes: statement[at]?.attributes };
  return [
    { text: 'typedef', line, isKeyword: true },
    ...statement.slice(0, at),
    name,
    ...statement.slice(at),
  ];
}

function looseType(
  members: readonly Member[],
  error: UserError | null,
  architecture: Architecture,
): Layout[] {
  if (error) throw error;
  if (members.length < 2) return members.map(({ type }) => type.layout);
  const { layout } = layOutRecord({
    name: '',
    isUnion: false,
    packed: false,
    aligned: 0,
    maxAlignment: 0,
    members,
    architecture,
  });
  return [withinLimits(layout, 1)];
}

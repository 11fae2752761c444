import type { Statement } from './statements';

/** A program unit, a loop, a `select`, one branch of an `if`, or a block. Statements are given by index. */
export interface Construct {
  readonly kind: 'unit' | 'do' | 'if' | 'select' | 'block' | 'omp';
  readonly parent: Construct | null;
  readonly first: number;
  /** Where its last statement or inner construct starts. */
  lastPart: number;
  last: number;
  /** The label that ends a `do`. */
  readonly label: string;
}

export interface OutlinedStatement extends Statement {
  /** The procedure of a `call` statement, in lower case. */
  readonly callee: string | null;
  readonly words: ReadonlySet<string>;
  readonly construct: Construct;
  /** Statements with the same number run one after the other, with no branch between them. */
  readonly basicBlock: number;
}

export interface Outline {
  readonly statements: readonly OutlinedStatement[];
  /** The names of the procedures as they are written, by their lower case and by their symbols. */
  readonly spellings: ReadonlyMap<string, string>;
}

const OPENERS: readonly (readonly [RegExp, Construct['kind']])[] = [
  [/^if\(\)then$/, 'if'],
  [/^do\d*,?($|while\(\)$|concurrent\(|\w+=.*,)/, 'do'],
  [/^select(case|type|rank)\(\)$/, 'select'],
  [/^(block|critical|associate\(\))$/, 'block'],
  [/^\$omp(parallel(?!do|loop)|master|masked|single|critical|sections|task(?!wait|yield|loop))/, 'omp'],
];
const ENDS: readonly (readonly [RegExp, Construct['kind']])[] = [
  [/^end($|(subroutine|function|program|module|submodule|procedure|blockdata)\w*$)/, 'unit'],
  [/^(endif\w*|else(if\(\)then)?(?!where)\w*)$/, 'if'],
  [/^enddo\w*$/, 'do'],
  [/^endselect\w*$/, 'select'],
  [/^end(block|critical|associate)\w*$/, 'block'],
  [/^\$ompend(parallel(?!do|loop)|master|masked|single|critical|sections|task(?!loop))/, 'omp'],
];
const BRANCH = /^(case(\(\)|default)|(type|class)is\(\)|classdefault|if\(\)(exit|cycle|return|goto|stop))/;
const CALL = /^(?:if\(\))?call(?:[\w()]+%)*(\w+)(?:\(\))?$/;
/** PETSc's `PetscCallA(VecNorm(…))`, and the like. */
const CALL_MACRO = /^\w+call\w*\s*\(\s*(\w+)\s*\(/i;
/** After the `contains` of a derived type. */
const BINDING = /^(procedure|generic|final|private|endtype)/;

/** Without blanks, which fixed form ignores, a construct's name, and what stands in parentheses. */
export function shapeOf(text: string): string {
  let depth = 0;
  return text
    .replace(/[()]|[^()]+/g, (part) => {
      if (part === ')') depth--;
      const kept = depth === 0 ? part : '';
      if (part === '(') depth++;
      return kept;
    })
    .replace(/\s+/g, '')
    .replace(/^\w+:(?!:)/, '')
    .toLowerCase();
}

/** Finds each statement's construct. It is lenient, since the branches of an `#if` need not nest. */
export function outlineOf(source: readonly Statement[]): Outline {
  const statements: OutlinedStatement[] = [];
  const spellings = new Map<string, string>();
  const open: Construct[] = [];
  const shapes = source.map(({ text }) => shapeOf(text));
  let [basicBlock, interfaces] = [0, 0];
  /** The units whose `contains` has been passed. */
  const hosts = new Set<Construct>();
  const begin = (kind: Construct['kind'], first: number, label = ''): Construct => {
    const construct = { kind, parent: open.at(-1) ?? null, first, lastPart: first, last: first, label };
    open.push(construct);
    basicBlock++;
    return construct;
  };
  const end = (depth: number, last: number): void => {
    for (const construct of open.splice(depth)) construct.last = last;
    basicBlock++;
  };

  for (const [index, statement] of source.entries()) {
    const shape = shapes[index] ?? '';
    if (/^(abstract)?interface(\w*$|(operator|assignment|read|write)\(\)$)/.test(shape)) interfaces++;
    const kindIn = (table: typeof ENDS): Construct['kind'] | undefined =>
      interfaces > 0 ? undefined : table.find(([pattern]) => pattern.test(shape))?.[1];
    const [opens, ends] = [kindIn(OPENERS), kindIn(ENDS)];
    if (/^endinterface/.test(shape) && interfaces > 0) interfaces--;

    let construct = open.at(-1);
    if (!construct || (hosts.has(construct) && ends !== 'unit')) {
      construct = begin('unit', index);
      const name = /\b(?:subroutine|function|program|procedure)\s+(\w+)/i.exec(statement.text)?.[1];
      if (name) spellings.set(name.toLowerCase(), name);
      // An OpenMP region has only the symbol of its procedure.
      if (name) spellings.set(shape.startsWith('program') ? 'MAIN__' : `${name.toLowerCase()}_`, name);
    }
    if (!ends && !hosts.has(construct) && shape !== 'contains' && shape !== 'continue')
      construct.lastPart = index;
    if (BRANCH.test(shape) || statement.label) basicBlock++;
    statements.push({
      ...statement,
      callee: CALL.exec(shape)?.[1] ?? CALL_MACRO.exec(statement.text)?.[1]?.toLowerCase() ?? null,
      words: new Set(statement.text.toLowerCase().match(/[a-z]\w*/g)),
      construct,
      basicBlock,
    });

    if (shape === 'contains' && interfaces === 0 && !BINDING.test(shapes[index + 1] ?? ''))
      hosts.add(construct);
    const depth = open.findLastIndex(({ kind }) => kind === ends);
    const ended = open[depth];
    if (ended) end(depth, index);
    // The calls of an `else` have the line of the condition before it.
    if (ended && shape.startsWith('else')) begin('if', shape.startsWith('elseif(') ? index : ended.first);
    while (statement.label && open.at(-1)?.label === statement.label) end(open.length - 1, index);
    if (opens) begin(opens, index, /^do(\d+)/.exec(shape)?.[1]);
  }
  end(0, source.length - 1);
  return { statements, spellings };
}

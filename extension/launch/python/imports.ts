/** A module that a Python file may import. */
export interface Import {
  /** The number of leading dots. */
  readonly level: number;
  /** Its dotted name. `from a import b` gives `a.b`, since `b` may be a module. */
  readonly name: readonly string[];
  /** The statement is not inside a function, an `if` or a `try`. */
  readonly always: boolean;
}

const STRING_OR_COMMENT = /#.*|"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"[^"\n]*"|'[^'\n]*'/g;
const STATEMENT =
  /(^|^[ \t]+|[;:][ \t]*)(?:from[ \t]+(\.*)[ \t]*([^\s.]\S*)?[ \t]+)?import\b[ \t]*(\([^()]*\)|[^;\n]*)/gm;
const NAME = /^[\p{L}\p{N}_.]+/u;

/** The import statements in Python source. */
export function importsIn(source: string): Import[] {
  const code = source.replace(/\r\n?/g, '\n').replace(STRING_OR_COMMENT, '').replaceAll('\\\n', ' ');
  return [...code.matchAll(STATEMENT)].flatMap(([, before = '', dots = '', from, list = '']) => {
    const parent = from?.split('.') ?? [];
    const names = list
      .replace('(', '')
      .split(',')
      .map((item) => NAME.exec(item.trim())?.[0].split('.') ?? []);
    const always = before === '' || before.startsWith(';');
    return names.map((name) => ({ level: dots.length, name: [...parent, ...name], always }));
  });
}

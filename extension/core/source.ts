export interface SourceLocation {
  readonly file: string;
  readonly line: number;
}

/** A return address, in a form that is the same in every process that loads the module. */
export interface CodeAddress {
  readonly module: string;
  /** The module's GNU build id in hex, or empty if it has none. */
  readonly buildId: string;
  /** The address less the module's load bias, which is what the module's own tables use. */
  readonly offset: number;
}

/** A frame of a Python script, as the interpreter names it. */
export interface PythonFrame extends SourceLocation {
  readonly function: string;
}

/** A stack frame as it is recorded. */
export type RawFrame = CodeAddress | PythonFrame;

export interface CodeSymbol {
  /** Null where there is no debug information. */
  readonly location: SourceLocation | null;
  /** The function that makes the call, demangled. */
  readonly caller: string | null;
}

export interface StackFrame extends CodeSymbol {
  /** Null in Python. A function and those that are inlined into it have the same address. */
  readonly address: CodeAddress | null;
  /** In MPI, a run-time or another library, as opposed to the user's own code. */
  readonly library: boolean;
  /** Set in an MPI library, and in its binding for Fortran or C++. */
  readonly mpi?: 'library' | 'binding';
}

/** The user's changes to what counts as their own code. Each entry names a folder, a file or a library. */
export interface CodeRules {
  readonly own: readonly string[];
  readonly library: readonly string[];
}

/** Each line once, in the order of its first mention. */
export function distinctLocations(
  locations: readonly (SourceLocation | null | undefined)[],
): SourceLocation[] {
  const known = locations.flatMap((location) => location ?? []);
  return [...new Map(known.map((location) => [`${location.file}:${location.line}`, location])).values()];
}

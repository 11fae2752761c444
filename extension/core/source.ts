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

export interface CodeSymbol {
  /** Null where there is no debug information. */
  readonly location: SourceLocation | null;
  /** The function that makes the call, demangled. */
  readonly caller: string | null;
}

/** Each line once, in the order of its first mention. */
export function distinctLocations(
  locations: readonly (SourceLocation | null | undefined)[],
): SourceLocation[] {
  const known = locations.flatMap((location) => location ?? []);
  return [...new Map(known.map((location) => [`${location.file}:${location.line}`, location])).values()];
}

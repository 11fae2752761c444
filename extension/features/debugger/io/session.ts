/** A job that was launched or attached to. */
export interface Session {
  /** Resolves when breakpoints can be checked against the program, or when that takes too long. */
  readonly loaded: Promise<unknown>;
  /** Leaves no gdb, and no rank of a job that it launched. It may be called again. */
  end(): Promise<void>;
}

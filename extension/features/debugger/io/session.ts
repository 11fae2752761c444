/** A job that was launched or attached to. */
export interface Session {
  /** Resolves when breakpoints can be checked against the program, or when that takes too long. */
  readonly loaded: Promise<unknown>;
  /** The job is to end only if the client asks for that. */
  readonly outlivesClient?: boolean;
  /** Ends every gdb, and the job too if this session launched it. It is safe to call again. */
  end(): Promise<void>;
}

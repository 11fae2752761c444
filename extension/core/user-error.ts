/** A failure that the user can mend. Its message is shown as it is, with no stack. */
export class UserError extends Error {
  constructor(cause: string, remedy: string) {
    super(remedy ? `${cause} ${remedy}` : cause);
    this.name = 'UserError';
  }
}

/** The message of what `parse` throws, if it does. */
export function errorMessageOf(parse: () => unknown): string | undefined {
  try {
    parse();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

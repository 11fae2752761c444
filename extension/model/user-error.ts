/** A failure that the user can mend. Its message is shown as it is, with no stack. */
export class UserError extends Error {
  constructor(cause: string, remedy: string) {
    super(`${cause} ${remedy}`);
    this.name = 'UserError';
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

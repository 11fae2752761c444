import { access, constants, stat } from 'node:fs/promises';

export function isFile(file: string): Promise<boolean> {
  return stat(file).then(
    (status) => status.isFile(),
    () => false,
  );
}

export function isFolder(file: string): Promise<boolean> {
  return stat(file).then(
    (status) => status.isDirectory(),
    () => false,
  );
}

export async function isExecutable(file: string): Promise<boolean> {
  return (
    (await isFile(file)) &&
    access(file, constants.X_OK).then(
      () => true,
      () => false,
    )
  );
}

/** The code of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export async function findAsync<T>(
  items: Iterable<T>,
  matches: (item: T) => Promise<boolean>,
): Promise<T | undefined> {
  for (const item of items) if (await matches(item)) return item;
  return undefined;
}

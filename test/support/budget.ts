import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';

/** The size of a folder in MiB. Each file counts with its length or its allocated blocks, whichever is larger. */
export function diskUse(directory) {
  const sizes = readdirSync(directory, { recursive: true }).map((file) => {
    const { size, blocks } = statSync(path.join(directory, file));
    return Math.max(size, 512 * blocks);
  });
  return sizes.reduce((sum, size) => sum + size, 0) / 2 ** 20;
}

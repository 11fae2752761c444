import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** Gives MPI_DOUBLE_INT an index of 2 bytes in a short job's recording. The reduction check then throws. */
export function narrowPairIndex(directory) {
  const processes = path.join(directory, 'processes');
  for (const folder of readdirSync(processes)) {
    const file = path.join(processes, folder, 'state');
    const text = readFileSync(file, 'latin1');
    if (!text.includes('"MPI_DOUBLE_INT"')) continue;
    const changed = text
      .replace('"MPI_INT","size":4', '"MPI_INT","size":2')
      .replace('"MPI_DOUBLE_INT","size":12', '"MPI_DOUBLE_INT","size":10');
    writeFileSync(file, changed, 'latin1');
  }
}

import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
} from 'node:fs';
import path from 'node:path';

const CACHE = path.resolve(__dirname, '..', '..', 'build', 'test-programs');

/** Makes `output` with `build`, or copies it from an earlier build with the same compilers, arguments and sources. */
export function buildOnce(output, compilers, args, build) {
  const cached = path.join(CACHE, `${path.basename(output)}-${keyOf(compilers, args)}`);
  if (existsSync(cached)) return copyFileSync(cached, output);
  build();
  // A program may need what was written beside it, such as split debug information.
  if (readdirSync(path.dirname(output)).some((name) => name !== path.basename(output))) return;
  // Renamed into place, since another worker may be reading it.
  mkdirSync(CACHE, { recursive: true });
  copyFileSync(output, `${cached}.${process.pid}`);
  renameSync(`${cached}.${process.pid}`, cached);
}

function keyOf(compilers, args) {
  const hash = createHash('sha256').update(JSON.stringify([compilers.map(versionOf), args]));
  for (const file of args.filter((arg) => path.isAbsolute(arg)).flatMap(withHeaders)) {
    hash.update(`${file}\0`).update(readFileSync(file));
  }
  return hash.digest('hex').slice(0, 32);
}

/** An upgrade of a compiler or an MPI replaces the file that is run. */
function versionOf(compiler) {
  const candidates = process.env.PATH.split(':').map((folder) => path.resolve(folder, compiler));
  const file = candidates.find(existsSync);
  return [compiler, file && statSync(file).ctimeMs];
}

/** A test program includes only the system's headers and those beside it. */
function withHeaders(source) {
  const folder = path.dirname(source);
  const headers = readdirSync(folder).filter((name) => name.endsWith('.h'));
  return [source, ...headers.map((name) => path.join(folder, name))];
}

// Runs clang-tidy on every compiled file, or on those below the given paths: tidy.mjs [PATH...]
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { main, ROOT, ScriptError } from './lib/shell.mjs';

const BUILD = path.join(ROOT, 'build', 'native');
// Clang cannot find the C++ headers of the compiler in native/portable.cmake, so it reads the system's.
const SYSTEM = ['--sysroot=/', '--target=x86_64-linux-gnu', '--gcc-toolchain=/usr'].map(
  (flag) => `--extra-arg=${flag}`,
);

async function isClean(file) {
  try {
    await promisify(execFile)('clang-tidy', ['--quiet', ...SYSTEM, '-p', BUILD, file], {
      cwd: ROOT,
      maxBuffer: 1 << 26,
    });
    return true;
  } catch (error) {
    console.error(error.stdout || error.message);
    return false;
  }
}

await main(async () => {
  const wanted = (process.argv.length > 2 ? process.argv.slice(2) : [ROOT]).map((below) =>
    path.resolve(below),
  );
  const compiled = JSON.parse(readFileSync(path.join(BUILD, 'compile_commands.json'), 'utf8'));
  const files = [...new Set(compiled.map(({ file }) => file))].filter(
    (file) => file.endsWith('.cpp') && wanted.some((below) => file.startsWith(below)),
  );
  if (files.length === 0) throw new ScriptError('No compiled file lies there. Run "npm run build" first.');
  const queue = files.values();
  let faulty = 0;
  const work = async () => {
    for (const file of queue) if (!(await isClean(file))) faulty += 1;
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (faulty > 0) throw new ScriptError(`clang-tidy objects to ${faulty} of ${files.length} files.`);
});

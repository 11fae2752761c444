// Runs clang-tidy on every compiled file, or on those below the given paths: tidy.mjs [PATH...]
//
// Nearly all of clang-tidy's time goes into the system's headers. So the files of a target are checked as one
// source that includes them all, and only a file with an error is checked alone.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { main, ROOT, ScriptError } from './lib/shell.mjs';
import { targetNamed } from './lib/targets.mjs';

const BUILD = path.join(ROOT, 'build', 'native');
// Clang cannot find the C++ headers of the compiler in native/portable.cmake, so it reads the system's.
const SYSTEM = [
  '--sysroot=/',
  `--target=${targetNamed().cpu}-linux-gnu`,
  '--gcc-toolchain=/usr',
  '-ferror-limit=0',
].map((flag) => `--extra-arg=${flag}`);
/** Clang's static analyzer skips included files, unless the including file has this in its name. */
const COMBINED = 'UnifiedSource.cpp';
const WORK = path.join(ROOT, 'build', 'tidy');
const limit = pLimit(availableParallelism());

/** The `.cpp` files below `paths`, grouped by target and compiler flags. */
function targetsBelow(paths) {
  const targets = new Map();
  const compiled = JSON.parse(readFileSync(path.join(BUILD, 'compile_commands.json'), 'utf8'));
  for (const { file, command, directory } of compiled) {
    if (!file.endsWith('.cpp') || !paths.some((below) => file.startsWith(below))) continue;
    const [, flags, name] = /^(.*) -o .*CMakeFiles\/([^/]+)\.dir\//.exec(command);
    // Clang cannot read GCC's precompiled headers, and lacks one of its options.
    const compiler = flags.replace(
      / -Winvalid-pch -include .*cmake_pch\.hxx"?| -mstringop-strategy=\w+/g,
      '',
    );
    // The other back ends have the rest of its code.
    if (name === 'rankscope-standard' && !readFileSync(file, 'utf8').includes('MPI_ABI_VERSION')) continue;
    const key = `${name} ${compiler}`;
    if (!targets.has(key)) targets.set(key, { compiler, directory, files: [] });
    targets.get(key).files.push(file);
  }
  return [...targets.values()];
}

/** clang-tidy's complaints about `files` as one source, or null. */
async function complaintsAbout({ compiler, directory }, files) {
  const folder = mkdtempSync(path.join(WORK, 'source-'));
  const file = path.join(folder, COMBINED);
  const lines = files.map((source) => `#include "${source}"  // NOLINT(bugprone-suspicious-include)\n`);
  writeFileSync(file, lines.join(''));
  const database = [{ directory, file, command: `${compiler} -c "${file}"` }];
  writeFileSync(path.join(folder, 'compile_commands.json'), JSON.stringify(database));
  try {
    await promisify(execFile)('clang-tidy', ['--quiet', ...SYSTEM, '-p', folder, file], {
      maxBuffer: 1 << 26,
    });
    return null;
  } catch (error) {
    return error.stdout || error.message;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Prints the complaints about each of `files`, and returns the files that have any. */
async function faultyAmong(target, files) {
  const complaints = await limit(() => complaintsAbout(target, files));
  if (complaints === null) return [];
  if (files.length === 1) {
    console.error(complaints);
    return files;
  }
  // Two files that are right alone may define the same private name.
  const errors = complaints.split('\n').filter((line) => line.includes(': error: '));
  const named = files.filter((file) => errors.some((line) => line.startsWith(`${file}:`)));
  const alone = named.length > 0 ? named : files;
  const others = files.filter((file) => !alone.includes(file));
  const parts = [...alone.map((file) => [file]), others].filter((part) => part.length > 0);
  return (await Promise.all(parts.map((part) => faultyAmong(target, part)))).flat();
}

await main(async () => {
  const paths = process.argv.length > 2 ? process.argv.slice(2) : [ROOT];
  const targets = targetsBelow(paths.map((below) => path.resolve(below)));
  if (targets.length === 0) throw new ScriptError('No compiled file lies there. Run "npm run build" first.');
  mkdirSync(WORK, { recursive: true });
  const faulty = new Set(
    (await Promise.all(targets.map((target) => faultyAmong(target, target.files)))).flat(),
  );
  if (faulty.size > 0) throw new ScriptError(`clang-tidy objects to ${faulty.size} of the files.`);
});

import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import path from 'node:path';

export const ROOT = path.resolve(import.meta.dirname, '..', '..');

/** Set-up and build steps print to stderr, since "npm pack" runs them and its stdout is the tarball's name. */
export const TO_STDERR = { stdio: ['inherit', 2, 2] };

/** An error that is shown as its message alone, without a stack. */
export class ScriptError extends Error {}

/** Runs a script's work, and turns a `ScriptError` into a message and an exit code. */
export async function main(work) {
  try {
    await work();
  } catch (error) {
    console.error(error instanceof ScriptError ? `\n${error.message}` : error);
    process.exitCode = 1;
  }
}

/** Runs a command in the checkout, showing its output. */
export function succeeds([file, ...args], options = {}) {
  const { status, error } = spawnSync(file, args, { cwd: ROOT, stdio: 'inherit', ...options });
  if (error) console.error(error.message);
  return status === 0;
}

export function run(command, options) {
  if (!succeeds(command, options)) throw new ScriptError(`This failed: ${commandLine(command)}`);
}

export function commandLine(command) {
  return command
    .map((word) => (/^[\w%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ');
}

export function onPath(name) {
  return (process.env.PATH ?? '').split(':').some((folder) => {
    try {
      accessSync(path.join(folder, name), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** The command that runs a script of the scripts folder. */
export function script(name, ...args) {
  return [process.execPath, path.join(ROOT, 'scripts', `${name}.mjs`), ...args];
}

/** The command that runs a program of an npm dependency. */
export function dependency(name, ...args) {
  return [path.join(ROOT, 'node_modules', '.bin', name), ...args];
}

export function announce(step) {
  console.error(`\n== ${step}`);
}

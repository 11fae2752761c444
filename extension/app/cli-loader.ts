#!/usr/bin/env node
// Runs the subcommand's bundle with the bytecode that the build made of it, since compiling it takes as long as all
// the rest of a short command.
import { isAscii } from 'node:buffer';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';

/** The V8 that made the bytecode, with Node's patches. V8's own check does not tell those from Electron's. */
declare const BYTECODE_V8: string;

/** By subcommand: the function of subcommands.ts that registers it, if there is a smaller one than `all`. */
const BUNDLES = new Map([
  ['run', 'run'],
  ['report', 'report'],
  ...['buffers', 'reductions', 'objects', 'diff', 'nan'].map((name) => [name, 'data'] as const),
]);
/** Node's modules that take milliseconds to load, and that most commands never call. */
const SELDOM_USED = /^(node:)?(child_process|crypto|dns|net|readline|stream|tls|tty|v8|zlib)\b/;

function load(id: string): object {
  const now = (): object => module.require(id) as object;
  return SELDOM_USED.test(id)
    ? new Proxy({}, { get: (_, name): unknown => Reflect.get(now(), name) })
    : now();
}

const bundle = path.join(__dirname, BUNDLES.get(process.argv[2] ?? '') ?? 'all');
const filename = `${bundle}.js`;
const cachedData = process.versions.v8 === BYTECODE_V8 ? readFileSync(`${bundle}.bytecode`) : undefined;
const text = readFileSync(filename);
const script = new Script(text.toString(isAscii(text) ? 'latin1' : 'utf8'), { filename, cachedData });
const run = script.runInThisContext() as (require: typeof load, filename: string, dirname: string) => void;
run(load, filename, __dirname);

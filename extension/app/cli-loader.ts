#!/usr/bin/env node
// Runs the command's bundle with the bytecode that the build made of it, since compiling it takes as long as all
// the rest of a short command.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Script } from 'node:vm';

/** The V8 that made the bytecode, with Node's patches. V8's own check does not tell those from Electron's. */
declare const BYTECODE_V8: string;

const filename = path.join(__dirname, 'bundle.js');
const cachedData =
  process.versions.v8 === BYTECODE_V8 ? readFileSync(path.join(__dirname, 'bundle.bytecode')) : undefined;
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
const run = script.runInThisContext() as (require: NodeJS.Require, filename: string, dirname: string) => void;
run(createRequire(filename), filename, __dirname);

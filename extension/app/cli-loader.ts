#!/usr/bin/env node
// Runs the command's bundle with the bytecode that the build made of it, since compiling it takes as long as all
// the rest of a short command. Under another version of Node, V8 passes over the bytecode and compiles as usual.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Script } from 'node:vm';

const filename = path.join(__dirname, 'bundle.js');
const cachedData = readFileSync(path.join(__dirname, 'bundle.bytecode'));
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
const run = script.runInThisContext() as (require: NodeJS.Require, filename: string, dirname: string) => void;
run(createRequire(filename), filename, __dirname);

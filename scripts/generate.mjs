// Writes extension/generated: the TypeScript side of what the native sources state.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { generateCalls } from './generate/calls.mjs';
import { FORMAT_INPUTS, generateFormat } from './generate/format.mjs';
import { main, ROOT } from './lib/shell.mjs';

const FOLDER = path.join(ROOT, 'extension', 'generated');

function read(name) {
  const file = path.join(FOLDER, name);
  return existsSync(file) ? readFileSync(file, 'utf8') : '';
}

/** An unchanged file keeps its time, so that nothing is rebuilt for it. */
function write(name, text) {
  if (read(name) !== text) writeFileSync(path.join(FOLDER, name), text);
}

const heading = (source) => `// Written by scripts/generate.mjs from ${source}. Do not edit.\n`;

await main(() => {
  mkdirSync(FOLDER, { recursive: true });
  write('calls.ts', heading('native/probe/*/functions.def') + generateCalls());

  // The compiler runs only when its input has changed.
  const hash = createHash('sha256');
  for (const file of FORMAT_INPUTS) hash.update(readFileSync(path.join(ROOT, file)));
  const digest = hash.digest('hex');
  if (read('format.sha256') === digest && read('format.ts') && read('rows.ts')) return;
  const { format, rows } = generateFormat();
  write('format.ts', heading('native/format') + format);
  write('rows.ts', heading('native/addon/reader/rows.h') + rows);
  write('format.sha256', digest);
});

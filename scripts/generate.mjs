// Writes extension/generated: the TypeScript side of what the native sources state.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { generateCalls } from './generate/calls.mjs';
import { main, ROOT } from './lib/shell.mjs';

const FOLDER = path.join(ROOT, 'extension', 'generated');

/** An unchanged file keeps its time, so that nothing is rebuilt for it. */
function write(name, text) {
  const file = path.join(FOLDER, name);
  if (!existsSync(file) || readFileSync(file, 'utf8') !== text) writeFileSync(file, text);
}

await main(() => {
  mkdirSync(FOLDER, { recursive: true });
  write('calls.ts', generateCalls());
});

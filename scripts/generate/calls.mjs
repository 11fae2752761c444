// Turns the probe's tables of functions into the host's table of calls.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ROOT, ScriptError } from '../lib/shell.mjs';
import { MPI_WRAPPERS, OPENCL_ROLES } from './wrappers.mjs';

const TABLES = [
  { library: 'mpi', macro: 'MPI_FUNCTION', wrappers: MPI_WRAPPERS },
  { library: 'opencl', macro: 'RANKSCOPE_OPENCL_FUNCTION', wrappers: OPENCL_ROLES },
];

export function generateCalls() {
  const rows = TABLES.flatMap((table) => {
    const text = readFileSync(path.join(ROOT, 'native', 'probe', table.library, 'functions.def'), 'utf8');
    return [...readTable(text, table)].map(([name, call]) => `  ${name}: ${JSON.stringify(call)},\n`);
  });
  return `export const CALLS = {\n${rows.join('')}} as const;\n`;
}

/** What each function of one table means, by name. */
function readTable(text, { library, macro, wrappers }) {
  const calls = new Map();
  for (const [, name, wrapper] of text.matchAll(new RegExp(`^${macro}\\((\\w+),([^)]*)\\)`, 'gm'))) {
    calls.set(name, { library, ...evaluate(name, wrapper.match(/[\w:-]+|[<>]/g), wrappers) });
  }
  for (const [name, call] of calls) {
    // The standard gives a large-count form the suffix _c, and libraries offer a new function as MPIX_ first.
    const plain = name.replace(/_c$/, '');
    const standardName = [plain.replace(/^MPIX_/, 'MPI_'), plain].find((other) => calls.has(other)) ?? name;
    if (standardName === name) continue;
    if (!isDeepStrictEqual(call, calls.get(standardName)))
      throw new ScriptError(`functions.def gives ${name} another meaning than ${standardName}.`);
    calls.set(name, { ...call, standardName });
  }
  return calls;
}

/** Takes one `Name` or `Name<arguments>` from `tokens`. A type, number or constant stands for itself. */
function evaluate(call, tokens, wrappers) {
  const name = tokens.shift();
  const values = [];
  if (tokens[0] === '<') {
    tokens.shift();
    while (tokens.length > 0 && tokens[0] !== '>') values.push(evaluate(call, tokens, wrappers));
    tokens.shift();
  }
  if (!/^[A-Z][a-zA-Z]+$/.test(name)) return name.split('::').at(-1);
  const meaning = wrappers[name];
  if (meaning) return typeof meaning === 'function' ? meaning(...values) : meaning;
  throw new ScriptError(
    `functions.def uses ${name} for ${call}. Say what it means in scripts/generate/wrappers.mjs.`,
  );
}

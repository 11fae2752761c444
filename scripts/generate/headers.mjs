// Asks the compiler what C++ headers declare. Their debug information gives the names, and a program made from
// those prints each value, offset and size.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { commandLine, ROOT, ScriptError } from '../lib/shell.mjs';

const COMPILE = ['g++', '-std=c++17', '-I', path.join(ROOT, 'native')];
const PRINT = `
#include <cstddef>
#include <cstdio>
#include <type_traits>
void Print(const char* text) { printf("\\"%s\\"\\n", text); }
template <class T> void Print(T value) {
  if (value < T{}) printf("%lld\\n", static_cast<long long>(value));
  else printf("%llu\\n", static_cast<unsigned long long>(value));
}`;

/**
 * The declarations of each of `namespaces`, which lie directly in `rankscope`. Each has a `kind` and a `name`. A
 * constant has a `value`, a struct a `size`, and the `members` of an enum or struct have a `value` or offset.
 */
export function declarationsOf(headers, namespaces) {
  const folder = mkdtempSync(path.join(tmpdir(), 'rankscope-generate-'));
  const [source, binary] = ['headers.cpp', 'headers'].map((name) => path.join(folder, name));
  const includes = headers.map((header) => `#include "${header}"\n`).join('');
  try {
    writeFileSync(source, includes);
    output([...COMPILE, '-g', '-fno-eliminate-unused-debug-types', '-c', source, '-o', binary]);
    const unit = readEntries(output(['readelf', '--debug-dump=info', binary]));
    const queries = [];
    const found = namespaces.map((namespace) => [namespace, declare(unit, namespace, queries)]);
    const prints = queries.map(({ expression }) => `Print(${expression});\n`).join('');
    writeFileSync(source, `${includes}${PRINT}\nint main() {\n${prints}}\n`);
    output([...COMPILE, source, '-o', binary]);
    const answers = output([binary]).split('\n');
    queries.forEach(({ owner, key }, index) => (owner[key] = answers[index]));
    return Object.fromEntries(found);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Adds to `queries` the C++ expression for each number that the declarations still lack. */
function declare(unit, namespace, queries) {
  const inside = (entry, name) => entry.children.find((child) => child.name === name);
  const ask = (owner, key, expression) => queries.push({ owner, key, expression }) && owner;
  return inside(inside(unit, 'rankscope'), namespace).children.flatMap(({ tag, name, children }) => {
    const full = `rankscope::${namespace}::${name}`;
    const members = (memberTag, expressionOf) =>
      children
        .filter((child) => child.tag === memberTag)
        .map((child) => ask({ name: child.name }, 'value', expressionOf(child.name)));
    switch (tag) {
      case 'variable':
        return ask({ kind: 'constant', name }, 'value', full);
      case 'enumeration_type':
        return { kind: 'enum', name, members: members('enumerator', (member) => `${full}::${member}`) };
      case 'structure_type': {
        const fields = members('member', (member) => `offsetof(${full}, ${member})`);
        return ask({ kind: 'struct', name, members: fields }, 'size', `sizeof(${full})`);
      }
      default:
        return [];
    }
  });
}

/** The tree of tags and names in readelf's listing of one compilation unit. */
function readEntries(listing) {
  const open = [];
  const pattern = /^ <(\d+)><\w+>: .*\(DW_TAG_(\w+)\)$|DW_AT_name .*: (.*)$/gm;
  for (const [, depth, tag, name] of listing.matchAll(pattern)) {
    if (name !== undefined) {
      open.at(-1).name = name;
      continue;
    }
    const entry = { tag, children: [] };
    open.length = Number(depth);
    open.at(-1)?.children.push(entry);
    open.push(entry);
  }
  return open[0];
}

function output(command) {
  const options = { encoding: 'utf8', env: { ...process.env, LC_ALL: 'C' }, maxBuffer: 1 << 26 };
  const { status, error, stdout, stderr } = spawnSync(command[0], command.slice(1), options);
  if (error?.code === 'ENOENT')
    throw new ScriptError(`${command[0]} is missing. Install the package build-essential.`);
  if (status !== 0) throw new ScriptError(`${stderr ?? error.message}\nThis failed: ${commandLine(command)}`);
  return stdout;
}

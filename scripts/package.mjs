// Writes the extension as a .vsix: package.mjs [--target linux-x64|linux-arm64] [--no-build] [--out FILE]
import { cpSync, existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { build } from './lib/build.mjs';
import { dependency, main, ROOT, run, ScriptError } from './lib/shell.mjs';
import { targetNamed } from './lib/targets.mjs';

const NATIVE_PARTS = [
  'rankscope',
  'rankscope.node',
  'symbols.node',
  'otf2.node',
  'rankscope-supervisor',
  'rankscope-relay',
  'rankscope-stacks',
  'librankscope.so',
  ...['core', 'openmpi', 'mpich', 'standard', 'opencl'].map((part) => `librankscope-${part}.so`),
];

/** Besides `dist`, these hold all that `.vscodeignore` lets in. */
const SOURCES = ['.vscodeignore', 'package.json', 'CHANGELOG.md', 'README.md', 'docs', 'examples', 'media'];

await main(async () => {
  const { values } = parseArgs({
    options: { 'no-build': { type: 'boolean' }, out: { type: 'string' }, target: { type: 'string' } },
  });
  const { name, isCross, root } = targetNamed(values.target);
  if (!values['no-build']) await build(isCross ? 'cross' : 'package', name);
  const missing = NATIVE_PARTS.filter((part) => !existsSync(path.join(root, 'dist', 'native', part)));
  if (missing.length > 0) {
    throw new ScriptError(
      `The extension would lack ${missing.join(', ')}. Build it, and read the build's warnings.`,
    );
  }
  for (const source of isCross ? SOURCES : []) {
    rmSync(path.join(root, source), { recursive: true, force: true });
    cpSync(path.join(ROOT, source), path.join(root, source), { recursive: true });
  }
  // The project has no public address, so the README's links stay relative.
  const flags = [
    '--no-dependencies',
    '--allow-missing-repository',
    '--skip-license',
    '--no-rewrite-relative-links',
  ];
  // Given a folder, vsce names the file.
  const out = path.resolve(values.out ?? ROOT);
  run(dependency('vsce', 'package', '--target', name, ...flags, '--out', out), { cwd: root });
});

// Writes the extension as a linux-x64 .vsix: package.mjs [--no-build] [--out FILE]
import { existsSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { build } from './lib/build.mjs';
import { dependency, main, ROOT, run, ScriptError } from './lib/shell.mjs';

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

await main(async () => {
  const { values } = parseArgs({ options: { 'no-build': { type: 'boolean' }, out: { type: 'string' } } });
  if (!values['no-build']) await build('package');
  const missing = NATIVE_PARTS.filter((part) => !existsSync(path.join(ROOT, 'dist', 'native', part)));
  if (missing.length > 0) {
    throw new ScriptError(
      `The extension would lack ${missing.join(', ')}. Run "npm run build" and read its warnings.`,
    );
  }
  // The project has no public address, so the README's links stay relative.
  const flags = [
    '--no-dependencies',
    '--allow-missing-repository',
    '--skip-license',
    '--no-rewrite-relative-links',
  ];
  const out = values.out ? ['--out', path.resolve(values.out)] : [];
  run(dependency('vsce', 'package', '--target', 'linux-x64', ...flags, ...out));
});

import { build } from 'esbuild';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { licenceNotices } from './lib/notices.mjs';
import { ROOT, run, script } from './lib/shell.mjs';

process.chdir(ROOT);
run(script('generate'));

// Host bundles sit two folders below the root, as extension/recording/installation.ts does, so that one
// relative path finds the native parts from both.
const hostEntries = {
  'extension/main': 'extension/app/extension.ts',
  'cli/main': 'extension/app/cli-loader.ts',
  'opencl/main': 'extension/launch/opencl/child.ts',
  'kernel/main': 'extension/features/opencl/io/kernel/child.ts',
};
// A panel is named after the folder of its main.tsx.
const panelEntries = Object.fromEntries(
  readdirSync('webview', { recursive: true })
    .filter((file) => path.basename(file) === 'main.tsx')
    .map((file) => [path.basename(path.dirname(file)), path.join('webview', file)]),
);

const shared = { absWorkingDir: ROOT, bundle: true, metafile: true, logLevel: 'warning' };

const forNode = { ...shared, platform: 'node', target: 'node20' };
const COMMAND = 'dist/cli/bundle';

const results = await Promise.all([
  build({
    ...forNode,
    entryPoints: hostEntries,
    outdir: 'dist',
    external: ['vscode'],
    define: { BYTECODE_V8: JSON.stringify(process.versions.v8) },
  }),
  // A function, which extension/app/cli-loader.ts calls.
  build({
    ...forNode,
    entryPoints: ['extension/app/cli.ts'],
    outfile: `${COMMAND}.js`,
    banner: { js: '(function (require, __filename, __dirname) {' },
    footer: { js: '})' },
  }),
  build({
    ...shared,
    entryPoints: panelEntries,
    outdir: 'dist/webview',
    minify: true,
    target: 'es2022',
    loader: { '.ttf': 'file' },
  }),
]);

// With every function compiled. V8 takes bytecode only under the flags that it was saved with.
setFlagsFromString('--no-lazy');
const compiled = new Script(readFileSync(`${COMMAND}.js`, 'utf8'));
setFlagsFromString('--lazy');
writeFileSync(`${COMMAND}.bytecode`, compiled.createCachedData());

const bundled = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const compiledIn = ['node_modules/node-addon-api'];
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', licenceNotices([...bundled, ...compiledIn]));

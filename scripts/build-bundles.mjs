import { build } from 'esbuild';
import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { licenceNotices } from './lib/notices.mjs';
import { ROOT, run, script } from './lib/shell.mjs';

process.chdir(ROOT);
run(script('generate'));

// Host bundles sit two folders below the root, as extension/recording/installation.ts does, so that one
// relative path finds the native parts from both.
const hostEntries = {
  'extension/main': 'extension/app/extension.ts',
  'cli/main': 'extension/app/cli.ts',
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

const results = await Promise.all([
  build({
    ...shared,
    entryPoints: hostEntries,
    outdir: 'dist',
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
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

const bundled = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const compiledIn = ['node_modules/node-addon-api'];
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', licenceNotices([...bundled, ...compiledIn]));

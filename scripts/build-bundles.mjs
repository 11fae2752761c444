import { build } from 'esbuild';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { licenceNotices } from './lib/notices.mjs';
import { ROOT } from './lib/shell.mjs';

process.chdir(ROOT);

// Host bundles sit two folders below the root, as extension/native/installation.ts does, so that one
// relative path finds the native parts from both.
const hostEntries = {
  'extension/main': 'extension/editor/main.ts',
  'cli/main': 'extension/cli/main.ts',
  'opencl/main': 'extension/native/opencl-child.ts',
  'kernel/main': 'extension/job/kernel/child.ts',
};
const panelEntries = Object.fromEntries(
  readdirSync('webview')
    .map((panel) => [panel, `webview/${panel}/main.tsx`])
    .filter(([, entry]) => existsSync(entry)),
);

const shared = { absWorkingDir: ROOT, bundle: true, metafile: true, logLevel: 'warning' };

const results = await Promise.all([
  build({
    ...shared,
    entryPoints: Object.fromEntries(Object.entries(hostEntries).filter(([, entry]) => existsSync(entry))),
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

import { build } from 'esbuild';
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';

process.chdir(path.join(import.meta.dirname, '..'));

// Host bundles sit two folders below the root, as extension/native/installation.ts does, so that one
// relative path finds the native parts from both.
const hostEntries = {
  'extension/main': 'extension/editor/main.ts',
  'cli/main': 'extension/cli/main.ts',
};
const panelEntries = Object.fromEntries(
  readdirSync('webview')
    .map((panel) => [panel, `webview/${panel}/main.tsx`])
    .filter(([, entry]) => existsSync(entry)),
);

await Promise.all([
  build({
    entryPoints: Object.fromEntries(Object.entries(hostEntries).filter(([, entry]) => existsSync(entry))),
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
    logLevel: 'warning',
  }),
  build({
    entryPoints: panelEntries,
    outdir: 'dist/webview',
    bundle: true,
    minify: true,
    target: 'es2022',
    loader: { '.ttf': 'file' },
    logLevel: 'warning',
  }),
]);

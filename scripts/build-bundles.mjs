// Builds the bundles: build-bundles.mjs [TARGET]
import { build } from 'esbuild';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { licenceNotices } from './lib/notices.mjs';
import { ROOT, run, script } from './lib/shell.mjs';
import { systemOf } from './lib/setup.mjs';
import { targetNamed } from './lib/targets.mjs';

const target = targetNamed(process.argv[2]);
const DIST = path.join(target.root, 'dist');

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
// The exports of extension/app/subcommands.ts.
const COMMANDS = ['run', 'report', 'data', 'all'];

const results = await Promise.all([
  build({
    ...forNode,
    entryPoints: hostEntries,
    outdir: DIST,
    external: ['vscode'],
    define: { BYTECODE_V8: JSON.stringify(target.isCross ? '' : process.versions.v8) },
  }),
  // Each is a function, which extension/app/cli-loader.ts calls.
  ...COMMANDS.map((name) =>
    build({
      ...forNode,
      stdin: {
        contents: `import { main } from './cli'; import { ${name} } from './subcommands'; main(${name});`,
        resolveDir: path.join(ROOT, 'extension', 'app'),
      },
      outfile: `${DIST}/cli/${name}.js`,
      // Without comments the text is ASCII, which Node reads and holds at half the cost.
      minifyWhitespace: true,
      lineLimit: 200,
      banner: { js: '(function (require, __filename, __dirname) {' },
      footer: { js: '})' },
    }),
  ),
  build({
    ...shared,
    entryPoints: panelEntries,
    outdir: `${DIST}/webview`,
    minify: true,
    target: 'es2022',
    loader: { '.ttf': 'file' },
  }),
]);

// With every function compiled. V8 takes bytecode only under the flags that it was saved with, and
// promises nothing of another processor's.
for (const name of target.isCross ? [] : COMMANDS) {
  setFlagsFromString('--no-lazy');
  const compiled = new Script(readFileSync(`${DIST}/cli/${name}.js`, 'utf8'));
  setFlagsFromString('--lazy');
  writeFileSync(`${DIST}/cli/${name}.bytecode`, compiled.createCachedData());
}
// Or Node parses the extension's long manifest at each start, to learn this.
writeFileSync(`${DIST}/cli/package.json`, '{ "type": "commonjs" }\n');

const bundled = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const compiledIn = ['node_modules/node-addon-api'];
writeFileSync(
  `${DIST}/THIRD-PARTY-NOTICES.txt`,
  licenceNotices([...bundled, ...compiledIn], systemOf(target)),
);

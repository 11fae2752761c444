// Builds, and builds again whenever a source file is saved.
import { watch } from 'chokidar';
import { once } from 'node:events';
import { announce, ROOT, script, succeeds } from './lib/shell.mjs';

const SOURCES = ['native', 'extension', 'webview', 'package.json'];
/** An editor may write several files at one save. */
const DELAY_MS = 100;
// Parts of the bundles are generated from native sources, so every change rebuilds the bundles.
const NATIVE_STEPS = ['build-native', 'build-bundles'];

let nativeChanged = true;
let timer;

/** This blocks, so a file that is saved during a build starts the next one. */
function rebuild() {
  const steps = nativeChanged ? NATIVE_STEPS : ['build-bundles'];
  nativeChanged = false;
  const failed = steps.filter((step) => !succeeds(script(step)));
  // Saving a TypeScript file must not report success while the native build is broken.
  nativeChanged = failed.includes('build-native');
  announce(`${failed.length > 0 ? 'The build failed' : 'Built'}. Watching for changes; Ctrl+C ends.`);
}

const watcher = watch(SOURCES, { cwd: ROOT, ignoreInitial: true, ignored: 'extension/generated' });
watcher.on('all', (_event, file) => {
  nativeChanged ||= file.startsWith('native/');
  clearTimeout(timer);
  timer = setTimeout(rebuild, DELAY_MS);
});
await once(watcher, 'ready');
rebuild();

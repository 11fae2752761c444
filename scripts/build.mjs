// Sets up and builds everything: build.mjs [TASK], where TASK names further needs as for setup.mjs.
import { setUp } from './lib/setup.mjs';
import { main, run, script } from './lib/shell.mjs';

await main(() => {
  setUp(process.argv[2] ?? 'build');
  // On standard error, because "npm pack" builds too and its output is the tarball's name.
  for (const step of ['build-native', 'build-bundles']) run(script(step), { stdio: ['ignore', 2, 2] });
});

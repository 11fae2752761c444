// npm runs this before it packs the checkout or installs it from git. npm also runs it after "npm ci" and
// before "npx rankscope", where it must not build again.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import path from 'node:path';
import { build } from './lib/build.mjs';
import { main, ROOT } from './lib/shell.mjs';

/**
 * "npm install --global GIT_URL" runs a second install in its temporary clone. That one is global too, and
 * puts a link to the clone where the package belongs, so the package would vanish with the clone.
 */
function undoLinkToTemporaryClone() {
  const {
    npm_config_global_prefix: prefix,
    npm_package_name: name,
    _PACOTE_NO_PREPARE_: inner,
  } = process.env;
  if (inner || !prefix || !name || !path.basename(ROOT).startsWith('git-clone')) return;
  const installed = path.join(prefix, 'lib', 'node_modules', name);
  if (!existsSync(installed) || realpathSync(installed) !== ROOT) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

await main(async () => {
  const { npm_command: command } = process.env;
  if (command === 'ci' || (command === 'exec' && existsSync(path.join(ROOT, 'dist', 'cli', 'main.js'))))
    return;
  undoLinkToTemporaryClone();
  await build();
});

// Sets up, builds and runs the example: in VS Code if there is one, else in this terminal, as --terminal does.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from './lib/build.mjs';
import { announce, dependency, main, onPath, ROOT, run, script, succeeds } from './lib/shell.mjs';

const FOLDER = path.join(ROOT, 'build', 'example');
/** The extension runs the example in a folder that holds this file. */
const REQUEST = '.rankscope-run-example';

/** `code` needs a display, unless it talks to a window elsewhere, as under Remote-SSH or WSL. */
function editorIsUsable() {
  const windows = ['DISPLAY', 'WAYLAND_DISPLAY', 'VSCODE_IPC_HOOK_CLI', 'WSL_DISTRO_NAME'];
  return (
    onPath('code') &&
    windows.some((name) => process.env[name]) &&
    spawnSync('code', ['--version']).status === 0
  );
}

function startInEditor() {
  announce('Running the example in VS Code');
  const extension = path.join(ROOT, 'build', 'rankscope.vsix');
  run(script('package', '--no-build', '--out', extension));
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(path.join(FOLDER, REQUEST), '');
  const opened =
    succeeds(['code', '--install-extension', extension, '--force']) &&
    succeeds(['code', '--new-window', FOLDER]);
  console.error(
    opened ? 'Trust the folder if VS Code asks; the example then starts.' : 'VS Code did not open.',
  );
  return opened;
}

await main(async () => {
  await build('example');
  if (!process.argv.includes('--terminal') && editorIsUsable() && startInEditor()) return;
  run(dependency('tsx', 'scripts/example.mjs', FOLDER));
});

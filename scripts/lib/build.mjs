import { setUp } from './setup.mjs';
import { run, script, TO_STDERR } from './shell.mjs';

/** Checks what `task` needs, and builds everything. */
export async function build(task = 'build') {
  await setUp(task);
  for (const step of ['build-native', 'build-bundles']) run(script(step), TO_STDERR);
}

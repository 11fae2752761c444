import { setUp } from './setup.mjs';
import { run, script, TO_STDERR } from './shell.mjs';

/** Checks what `task` needs, and builds everything: for this machine, or for the target that is named. */
export async function build(task = 'build', ...target) {
  await setUp(task);
  for (const step of ['build-native', 'build-bundles']) run(script(step, ...target), TO_STDERR);
}

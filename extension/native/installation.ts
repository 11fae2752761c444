import { createRequire } from 'node:module';
import path from 'node:path';

/** The checkout, the installed extension or the installed npm package. */
export const INSTALLATION_ROOT = path.resolve(__dirname, '..', '..');
export const NATIVE_DIRECTORY = path.join(INSTALLATION_ROOT, 'dist', 'native');

/** Each caller declares the part of the addon's exports that it uses. */
export function loadAddon(name: 'rankscope' | 'symbols'): unknown {
  return createRequire(__filename)(path.join(NATIVE_DIRECTORY, `${name}.node`));
}

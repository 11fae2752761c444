import { createRequire } from 'node:module';
import path from 'node:path';
import { HOST_ARCHITECTURE } from '../core/host-architecture';

/** The checkout, the installed extension or the installed npm package. */
export const INSTALLATION_ROOT = path.resolve(__dirname, '..', '..');
export const NATIVE_DIRECTORY = path.join(INSTALLATION_ROOT, 'dist', 'native');
/** Runs a program even if unpacking a .vsix has lost the permission to execute it. */
export const DYNAMIC_LOADER = {
  x86_64: '/lib64/ld-linux-x86-64.so.2',
  aarch64: '/lib/ld-linux-aarch64.so.1',
}[HOST_ARCHITECTURE];

/** Each caller declares the part of the addon's exports that it uses. */
export function loadAddon(name: 'rankscope' | 'symbols' | 'otf2'): unknown {
  return createRequire(__filename)(path.join(NATIVE_DIRECTORY, `${name}.node`));
}

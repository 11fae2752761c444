// The processors that RankScope is built for, by Node's name for each.
import path from 'node:path';
import { ROOT, ScriptError } from './shell.mjs';

const TARGETS = {
  x64: { cpu: 'x86_64', conda: 'linux-64', debian: 'amd64', gcc: '=12' },
  arm64: { cpu: 'aarch64', conda: 'linux-aarch64', debian: 'arm64', gcc: '>=12,<15' },
};

export const IS_SUPPORTED = process.platform === 'linux' && Object.hasOwn(TARGETS, process.arch);
export const HOST = `linux-${IS_SUPPORTED ? process.arch : 'x64'}`;

/** `name` is VS Code's, such as `linux-arm64`. */
export function targetNamed(name = HOST) {
  const names = Object.keys(TARGETS).map((arch) => `linux-${arch}`);
  if (!names.includes(name)) throw new ScriptError(`The target must be ${names.join(' or ')}.`);
  const target = TARGETS[name.replace('linux-', '')];
  const isCross = name !== HOST;
  return {
    ...target,
    name,
    isCross,
    /** The folder that is packaged, which holds `dist`. */
    root: isCross ? path.join(ROOT, 'build', name, 'extension') : ROOT,
    // A cluster's two kinds of node may share a home, and so the cache.
    compilerFolder: isCross
      ? `compiler-${HOST}-for-${name}`
      : name === 'linux-x64'
        ? 'compiler'
        : `compiler-${name}`,
    systemFolder: `headers-${name}`,
    compiler: {
      packages: [`gxx_impl_${target.conda}${target.gcc}`, `sysroot_${target.conda}=2.28`],
      file: `bin/${target.cpu}-conda-linux-gnu-g++`,
    },
  };
}

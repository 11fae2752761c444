import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { announce, commandLine, onPath, run, succeeds, TO_STDERR } from './shell.mjs';
import { targetNamed } from './targets.mjs';

/** Debian's links for `mpicc`, for `mpirun`, and for MPI's headers and libraries. */
const MPI_ALTERNATIVES = ['mpi', 'mpirun', `mpi-${targetNamed().cpu}-linux-gnu`];
const INSTALL = ['apt-get', 'install', '-y', '--no-install-recommends'];

const ask = (file, ...args) =>
  spawnSync(file, args, { encoding: 'utf8', env: { ...process.env, LC_ALL: 'C' } });

/** The names in `packages`, a table of requirements.mjs, that this machine lacks. */
export function missingPackages(packages) {
  const listing = ask('dpkg-query', '-W', '-f=${db:Status-Status} ${Package}\n', ...Object.keys(packages));
  const installed = new Set(listing.stdout?.split('\n'));
  const exists = (file) => file && (path.isAbsolute(file) ? existsSync(file) : onPath(file));
  return Object.keys(packages).filter(
    (name) => !installed.has(`installed ${name}`) && !exists(packages[name]),
  );
}

/** The lines that a user runs to install `packages` and keep the default MPI. */
export function aptCommands(packages) {
  // Open MPI has Debian's highest priority, so no package displaces it.
  const atRisk = mpiAlternatives().filter(({ automatic, value }) => automatic && !value.includes('openmpi'));
  return [
    ...atRisk.map(({ name, value }) => `sudo ${commandLine(['update-alternatives', '--set', name, value])}`),
    `sudo apt-get update && sudo ${commandLine([...INSTALL, ...packages])}`,
  ];
}

/** Installs `packages` and keeps the default MPI. Returns whether they were installed. */
export function installWithApt(packages) {
  const asRoot = rootPrefix();
  if (!asRoot) return false;
  announce(`Installing ${packages.join(' ')}`);
  const alternatives = (...args) => run([...asRoot, 'update-alternatives', '--quiet', ...args], TO_STDERR);
  const before = mpiAlternatives();
  // Pinned beforehand, so that the default also survives an install that is interrupted.
  for (const { name, value, automatic } of before) if (automatic) alternatives('--set', name, value);

  // One unreachable source fails the update, and the packages may come from another.
  succeeds([...asRoot, 'apt-get', 'update', '-q'], TO_STDERR);
  const install = [...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', ...INSTALL, ...packages];
  const installed = succeeds(install, TO_STDERR);

  const usersMpi = /mpich|openmpi/.exec(before[0]?.value ?? '')?.[0];
  for (const { name, value, best, choices } of mpiAlternatives()) {
    const earlier = before.find((alternative) => alternative.name === name);
    if (earlier?.automatic && value === best) alternatives('--auto', name);
    // A link that is new, such as that of the headers, must belong to the same MPI as `mpicc`.
    const matching = !earlier && usersMpi && choices.find((choice) => choice.includes(usersMpi));
    if (matching && matching !== value) alternatives('--set', name, matching);
  }
  return installed;
}

/** The words that run a command as root, or null. sudo asks for a password only where someone can answer. */
function rootPrefix() {
  if (process.getuid() === 0) return [];
  if (!onPath('sudo')) return null;
  return process.stdin.isTTY || ask('sudo', '-n', 'true').status === 0 ? ['sudo'] : null;
}

/** Those of `MPI_ALTERNATIVES` that point to a registered choice. update-alternatives leaves other links alone. */
function mpiAlternatives() {
  return MPI_ALTERNATIVES.flatMap((name) => {
    const text = ask('update-alternatives', '--query', name).stdout ?? '';
    const field = (key) => [...text.matchAll(new RegExp(`^${key}: (.*)$`, 'gm'))].map(([, value]) => value);
    const [[value], [best], [status], choices] = ['Value', 'Best', 'Status', 'Alternative'].map(field);
    return choices.includes(value) ? { name, value, best, choices, automatic: status === 'auto' } : [];
  });
}

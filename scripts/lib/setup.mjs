// Runs before "npm ci" has, so it imports only what Node brings.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { TASKS } from './requirements.mjs';
import { announce, commandLine, onPath, ROOT, run, ScriptError, succeeds, TO_STDERR } from './shell.mjs';

export const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'rankscope');
const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];

/** Installs what a task of `TASKS` lacks. */
export function setUp(task) {
  if (!Object.hasOwn(TASKS, task)) throw new ScriptError(`Name one of: ${Object.keys(TASKS).join(', ')}.`);
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new ScriptError('RankScope needs Linux on x86-64. From another system, use Remote-SSH or WSL.');
  }
  installSystemPackages(TASKS[task]);
  installCondaPackages(TASKS[task].conda ?? {});
  installNpmPackages();
}

const ask = (file, ...args) => spawnSync(file, args, { encoding: 'utf8' });

function installSystemPackages({ system: required, wanted }) {
  const packages = { ...required, ...wanted };
  const listing = ask('dpkg-query', '-W', '-f=${db:Status-Status} ${Package}\n', ...Object.keys(packages));
  const installed = new Set(listing.stdout?.split('\n'));
  const isMet = ([name, sign]) =>
    installed.has(`installed ${name}`) || (sign && (path.isAbsolute(sign) ? existsSync(sign) : onPath(sign)));
  const missing = Object.entries(packages).flatMap((entry) => (isMet(entry) ? [] : entry[0]));
  if (missing.length === 0) return;
  if (!onPath('apt-get')) {
    console.error(`Without apt, make sure that you have what Debian calls: ${missing.join(' ')}`);
    return;
  }

  const install = ['apt-get', 'install', '-y', '--no-install-recommends', ...missing];
  const asRoot = rootPrefix();
  if (asRoot) {
    announce(`Installing ${missing.join(' ')}`);
    const mpiBefore = defaultMpi();
    // One unreachable source fails the update, and the packages may come from another.
    succeeds([...asRoot, 'apt-get', 'update', '-q'], TO_STDERR);
    const done = succeeds([...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', ...install], TO_STDERR);
    if (mpiBefore && mpiBefore !== defaultMpi()) {
      console.error('Your default MPI has changed. "sudo update-alternatives --config mpi", and the same');
      console.error('for mpirun and mpi-x86_64-linux-gnu, choose it again.');
    }
    if (done) return;
  }
  const command = `\n\n  sudo apt-get update && sudo ${commandLine(install)}\n`;
  if (missing.some((name) => name in required)) {
    throw new ScriptError(`System packages are missing. Install them, then try again:${command}`);
  }
  console.error(`Going on without some system packages. To get them:${command}`);
}

/** The words that run a command as root, or null. sudo asks for a password only where someone can answer. */
function rootPrefix() {
  if (process.getuid() === 0) return [];
  if (!onPath('sudo')) return null;
  return process.stdin.isTTY || ask('sudo', '-n', 'true').status === 0 ? ['sudo'] : null;
}

function defaultMpi() {
  return ask('readlink', '/etc/alternatives/mpirun').stdout;
}

function installCondaPackages(environments) {
  const client = CONDA_CLIENTS.find(onPath);
  const missing = Object.entries(environments)
    .map(([name, { packages, sign }]) => ({ prefix: path.join(CACHE, name), packages, sign }))
    .filter(({ prefix, sign }) => !existsSync(path.join(prefix, sign)));
  const creation = ({ prefix, packages }) => [
    ...[client ?? CONDA_CLIENTS[0], 'create', '-y', '-p', prefix],
    ...['--override-channels', '-c', 'conda-forge', ...packages],
  ];
  if (missing.length > 0 && !client) {
    const commands = missing.map((environment) => `  ${commandLine(creation(environment))}\n`).join('');
    throw new ScriptError(
      'This needs programs from conda-forge, and none of micromamba, mamba and conda is on PATH. ' +
        `Install one and try again; that will run:\n\n${commands}`,
    );
  }
  for (const environment of missing) {
    announce(`Installing ${environment.packages.join(' ')} in ${environment.prefix}`);
    rmSync(environment.prefix, { recursive: true, force: true });
    run(creation(environment));
  }
}

function installNpmPackages() {
  const read = (...file) => JSON.parse(readFileSync(path.join(ROOT, ...file, 'package.json'), 'utf8'));
  const isInstalled = ([name, version]) =>
    existsSync(path.join(ROOT, 'node_modules', name, 'package.json')) &&
    read('node_modules', name).version === version;
  if (Object.entries(read().devDependencies).every(isInstalled)) return;
  announce('Installing npm packages');
  // "npm install --global GIT_URL" passes its own settings down to this one.
  const here = ['--global=false', '--location=project', '--prefix', ROOT, '--include=dev'];
  run(['npm', 'ci', ...here, '--ignore-scripts', '--no-audit', '--no-fund'], TO_STDERR);
}

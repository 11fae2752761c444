// This runs before "npm ci", so it imports only Node's own modules.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { unpackForeignPackages } from './foreign-packages.mjs';
import { TASKS } from './requirements.mjs';
import { announce, commandLine, onPath, ROOT, run, ScriptError, TO_STDERR } from './shell.mjs';
import { aptCommands, installWithApt, missingPackages } from './system-packages.mjs';
import { IS_SUPPORTED } from './targets.mjs';

export const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'rankscope');
const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];

/** The folder with a target's own headers and libraries. Empty for this machine's. */
export const systemOf = ({ isCross, systemFolder }) => (isCross ? path.join(CACHE, systemFolder) : '');

/** Checks the needs of a task in `TASKS`. What is missing is installed if the task may do so, and else named. */
export async function setUp(name) {
  if (!Object.hasOwn(TASKS, name)) throw new ScriptError(`Name one of: ${Object.keys(TASKS).join(', ')}.`);
  if (!IS_SUPPORTED) {
    throw new ScriptError(
      'RankScope needs Linux on x86-64 or 64-bit Arm. From another system, use Remote-SSH or WSL.',
    );
  }
  // Each takes about a minute on a fresh machine, so conda installs while apt does.
  const conda = setUpCondaPackages(TASKS[name]);
  const problems = [setUpSystemPackages(TASKS[name]), await conda].filter(Boolean);
  if (problems.length > 0) throw new ScriptError(problems.join('\n'));
  for (const [folder, packages] of Object.entries(TASKS[name].foreign ?? {}))
    unpackForeignPackages(path.join(CACHE, folder), packages);
  installNpmPackages();
}

const indented = (lines) => `\n\n${lines.map((line) => `  ${line}\n`).join('')}`;

/** Returns a message if the task cannot go on. */
function setUpSystemPackages({ system: required, wanted, installs }) {
  const missing = missingPackages({ ...required, ...wanted });
  if (missing.length === 0) return;
  if (!onPath('apt-get')) {
    console.error(`Without apt, make sure that you have what Debian calls: ${missing.join(' ')}`);
    return;
  }
  if (installs && installWithApt(missing)) return;
  const commands = indented(aptCommands(missing));
  if (missing.some((name) => name in required)) {
    return `System packages are missing. Install them, then try again:${commands}`;
  }
  console.error(`Going on without some system packages. To get them:${commands}`);
}

/** Returns a message if the task cannot go on. */
async function setUpCondaPackages({ conda = {}, installs, fillsCache = installs }) {
  const client = CONDA_CLIENTS.find(onPath);
  const missing = Object.entries(conda)
    .map(([name, { packages, file }]) => ({ prefix: path.join(CACHE, name), packages, file }))
    .filter(({ prefix, file }) => !existsSync(path.join(prefix, file)));
  const creation = ({ prefix, packages }) => [
    ...[client ?? CONDA_CLIENTS[0], 'create', '-y', '-p', prefix],
    ...['--override-channels', '-c', 'conda-forge', ...packages],
  ];
  const commands = missing.map(creation).map(commandLine);
  if (missing.length === 0) return;
  if (!(fillsCache && client)) {
    const first = client ? '' : ' They need micromamba, mamba or conda, and none is on PATH.';
    return `Programs from conda-forge are missing.${first} Install them, then try again:${indented(commands)}`;
  }
  announce(`Installing ${missing.map(({ prefix }) => path.basename(prefix)).join(', ')} in ${CACHE}`);
  for (const { prefix } of missing) rmSync(prefix, { recursive: true, force: true });
  // One shell for all of them, since this process is blocked while apt runs.
  const shell = spawn('/bin/sh', ['-e', '-c', commands.join('\n')], { stdio: ['ignore', 'ignore', 2] });
  const [status] = await once(shell, 'close');
  if (status !== 0) return `One of these failed:${indented(commands)}`;
}

/** Every task does this, since it changes nothing outside the checkout's node_modules. */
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

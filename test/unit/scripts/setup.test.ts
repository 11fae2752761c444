import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT, scratch } from '../../support/programs';

const LINKS = ['mpi', 'mpirun', 'mpi-x86_64-linux-gnu'];
const PRIORITIES = { mpich: 40, openmpi: 50 };

/**
 * A fresh clone on a machine that has no package. Its PATH holds only `programs`, shell scripts by name, and
 * the real update-alternatives with a database of its own.
 */
function machine(programs) {
  const folder = scratch();
  const inside = (...names) => path.join(folder, ...names);
  for (const name of ['bin', 'links', 'alternatives', 'database']) mkdirSync(inside(name));
  cpSync(path.join(ROOT, 'scripts'), inside('scripts'), { recursive: true });
  writeFileSync(inside('package.json'), '{ "devDependencies": {} }');
  symlinkSync('/usr/bin/env', inside('bin', 'env'));
  const files = `--altdir ${inside('alternatives')} --admindir ${inside('database')} --log ${inside('log')}`;
  const scripts = {
    'update-alternatives': `exec /usr/bin/update-alternatives ${files} "$@"`,
    sudo: '[ "$1" = -n ] || exec "$@"',
    ...programs,
  };
  for (const [name, text] of Object.entries(scripts)) {
    const logged = `#!/bin/sh\necho ${name} "$@" >> ${inside('commands')}\n${text}\n`;
    writeFileSync(inside('bin', name), logged, { mode: 0o755 });
  }
  const env = { PATH: inside('bin'), MACHINE: folder, XDG_CACHE_HOME: inside('my cache') };
  const options = { cwd: folder, encoding: 'utf8', env, timeout: 100_000 };
  const shell = (line) => execFileSync('/bin/sh', ['-ec', line], options);
  return {
    shell,
    run: (script, ...args) => spawnSync(process.execPath, [`scripts/${script}.mjs`, ...args], options),
    commands: () => (existsSync(inside('commands')) ? readFileSync(inside('commands'), 'utf8') : ''),
    /** The mode and the MPI of each link. */
    defaults: () =>
      LINKS.map((link) =>
        /^Status: (\w+)$[^]*^Value: .*\.(\w+)$/m
          .exec(shell(`update-alternatives --query ${link}`))
          .slice(1)
          .join(' '),
      ),
  };
}

/** What Debian's packages of an MPI do when they are installed. */
function registering(mpi, links = LINKS) {
  const register = (link) => `: > $MACHINE/${link}.${mpi}
    update-alternatives --quiet --install $MACHINE/links/${link} ${link} $MACHINE/${link}.${mpi} ${PRIORITIES[mpi]}`;
  return links.map(register).join('\n');
}

const INSTALLS_BOTH = `[ "$1" = install ] || exit 0\n${registering('openmpi')}\n${registering('mpich')}`;
const thrice = (state) => LINKS.map(() => state);

describe('set-up', () => {
  for (const [command, args, named] of [
    ['npm run build', ['build'], /apt-get install .*cmake/],
    ['an install from git', ['prepare'], /apt-get install .*cmake/],
    ['npm run tidy', ['build', 'lint'], /apt-get install .*clang-tidy/],
    ['npm run package', ['package'], /apt-get install .*cmake[^]*micromamba create .*sysroot_linux-64/],
    ['npm run bench', ['build', 'bench'], /apt-get install .*eztrace[^]*micromamba create .*code-server/],
  ]) {
    it(`of ${command} installs nothing, and prints the commands that do`, () => {
      const { run, commands } = machine({ 'apt-get': '', micromamba: '' });
      const { status, stderr } = run(...args);
      assert.equal(status, 1);
      assert.match(stderr, named);
      assert.doesNotMatch(commands(), /apt-get|micromamba|sudo|--set/);
    });
  }

  it('of npm test installs system and conda packages', () => {
    const { run, commands } = machine({ 'apt-get': '', micromamba: '' });
    assert.equal(run('setup', 'test').status, 0);
    assert.match(commands(), /^apt-get install .*chromium/m);
    assert.match(commands(), /^micromamba create .*code-server/m);
  });

  it('fails if a conda package cannot be installed', () => {
    const { status, stderr } = machine({ 'apt-get': '', micromamba: 'exit 1' }).run('setup', 'test');
    assert.equal(status, 1);
    assert.match(stderr, /failed:\s+micromamba create /);
  });

  it('prints the command for the system packages that it cannot install', () => {
    const { status, stderr } = machine({ 'apt-get': 'exit 100' }).run('setup', 'example');
    assert.equal(status, 1);
    assert.match(stderr, /sudo apt-get update && sudo apt-get install .*cmake.*pocl-opencl-icd/);
    assert.doesNotMatch(stderr, /chromium/);
  });

  it('prints the commands for the conda packages that it cannot install', () => {
    const { status, stderr } = machine({}).run('setup', 'test');
    assert.equal(status, 1);
    assert.match(
      stderr,
      /micromamba create .*'.*\/my cache\/rankscope\/code-server' .*-c conda-forge code-server/,
    );
  });
});

describe('the default MPI, when set-up installs a second one', () => {
  const chosen = LINKS.map((link) => `update-alternatives --set ${link} $MACHINE/${link}.openmpi`).join('\n');
  for (const [title, earlier, expected] of [
    ['stays MPICH', registering('mpich'), 'manual mpich'],
    ['stays MPICH, for headers that are new too', registering('mpich', ['mpi', 'mpirun']), 'manual mpich'],
    ['stays Open MPI, in automatic mode', registering('openmpi'), 'auto openmpi'],
    ['stays in manual mode', `${registering('openmpi')}\n${chosen}`, 'manual openmpi'],
    ["is Debian's choice if there was none", '', 'auto openmpi'],
  ]) {
    it(title, () => {
      const { shell, run, defaults } = machine({ 'apt-get': INSTALLS_BOTH });
      shell(earlier);
      assert.equal(run('setup', 'example').status, 0);
      assert.deepEqual(defaults(), thrice(expected));
    });
  }

  it('stays if set-up is killed during the install', () => {
    const { shell, run, defaults } = machine({ 'apt-get': `${INSTALLS_BOTH}\nkill -KILL $PPID` });
    shell(registering('mpich'));
    assert.equal(run('setup', 'example').signal, 'SIGKILL');
    assert.deepEqual(defaults(), thrice('manual mpich'));
  });

  it('stays if the user runs the printed commands', () => {
    const { shell, run, commands, defaults } = machine({ 'apt-get': INSTALLS_BOTH });
    shell(registering('mpich'));
    shell(
      run('build')
        .stderr.match(/^ {2}sudo .*$/gm)
        .join('\n'),
    );
    assert.match(commands(), /^apt-get install/m);
    assert.deepEqual(defaults(), thrice('manual mpich'));
  });
});

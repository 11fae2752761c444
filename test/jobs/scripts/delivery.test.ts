import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope } from '../../support/cli';
import { newRecording } from '../../support/processes';
import { BOTH_MPIS, compile, JOB_ENVIRONMENT, ROOT, scratch } from '../../support/programs';

const SHIPPED =
  /^(package\.json|(readme|changelog)\.md|dist\/(THIRD-PARTY-NOTICES\.txt|\w+\/[\w-]+\.(js|css|ttf|so|node)|cli\/(\w+\.bytecode|package\.json)|native\/rankscope(-(supervisor|relay|stacks))?)|examples\/(Makefile|\w+\.\w+)|(media|docs)\/.*)$/i;

const execute = (file, args, options = {}) =>
  execFileSync(file, args, {
    encoding: 'utf8',
    stdio: 'pipe',
    timeout: 100_000,
    env: JOB_ENVIRONMENT,
    ...options,
  });

function assertShipsOnlyTheProduct(installation) {
  const files = readdirSync(installation, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(installation, path.join(entry.parentPath, entry.name)));
  assert.deepEqual(
    files.filter((file) => !SHIPPED.test(file)),
    [],
  );
  assert.ok(files.includes('examples/particles.cl') && files.includes('dist/opencl/main.js'));
  const notices = readFileSync(path.join(installation, 'dist', 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const name of ['commander', 'valibot', 'preact', 'node-addon-api'])
    assert.match(notices, new RegExp(`^${name} \\d`, 'm'));
}

function assertObservesBothMpis([file, ...args]) {
  for (const mpi of BOTH_MPIS) {
    const directory = newRecording();
    const job = mpi.launch(2, compile('launch/greet.c', mpi));
    execute(file, [...args, 'run', '--out', directory, '--timeout', '90', '--', ...job], {
      cwd: scratch(),
      env: { ...JOB_ENVIRONMENT, TMPDIR: scratch() },
    });
    assert.deepEqual(
      json('report', directory).ranks.map(({ calls }) => calls.MPI_Barrier),
      [1, 1],
    );
  }
}

describe('delivery', () => {
  it("the command prints the manifest's version", () => {
    const { version } = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
    assert.equal(rankscope(['--version']).stdout, `${version}\n`);
  });

  it('the .vsix works from a path with a space, a colon and an accent, with no permission to execute', () => {
    const folder = scratch('mes extensions: é');
    const vsix = path.join(scratch(), 'rankscope.vsix');
    execute(process.execPath, [path.join(ROOT, 'scripts', 'package.mjs'), '--no-build', '--out', vsix]);
    execute('unzip', ['-q', vsix, '-d', folder]);
    assert.match(
      readFileSync(path.join(folder, 'extension.vsixmanifest'), 'utf8'),
      /TargetPlatform="linux-x64"/,
    );
    const installation = path.join(folder, 'extension');
    assertShipsOnlyTheProduct(installation);
    const native = path.join(installation, 'dist', 'native');
    for (const file of readdirSync(native)) chmodSync(path.join(native, file), 0o444);
    assertObservesBothMpis([process.execPath, path.join(installation, 'dist', 'cli', 'main.js')]);
  });

  it("the command installs from npm's tarball with no network and no scripts", () => {
    const folder = scratch();
    const tarball = execute('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', folder], {
      cwd: ROOT,
    });
    const flags = ['--global', '--prefix', folder, '--offline', '--ignore-scripts'];
    execute('npm', ['install', ...flags, path.join(folder, tarball.trim())], { cwd: folder });
    assertShipsOnlyTheProduct(path.join(folder, 'lib', 'node_modules', 'rankscope'));
    assertObservesBothMpis([path.join(folder, 'bin', 'rankscope')]);
  });
});

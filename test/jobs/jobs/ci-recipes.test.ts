import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { load } from 'js-yaml';
import { json } from '../../support/cli';
import { sideBySide } from '../../support/hangs';
import { environmentIn, INSTALLED } from '../../support/installed';
import { MEMBER } from '../../support/launches';
import { compile, locationOf, MPICH, OPEN_MPI, ROOT, scratch, sourcePath } from '../../support/programs';

const GUIDE = readFileSync(path.join(ROOT, 'docs', 'guides', 'ci.md'), 'utf8');

/** The code blocks under a heading of the guide. */
function recipesOf(heading) {
  const section = GUIDE.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
  return [...section.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, code]) => code);
}

/** A repository with the guide's commands on its PATH. */
function projectFor(mpi) {
  const root = scratch('project');
  const bin = path.join(root, 'bin');
  mkdirSync(bin);
  symlinkSync(INSTALLED, path.join(bin, 'rankscope'));
  const script = (name, line) =>
    writeFileSync(path.join(bin, name), `#!/bin/sh\n${line} "$@"\n`, { mode: 0o755 });
  // Two of Open MPI 4's launchers in one folder race to make and remove its session directory.
  script('mpirun', `TMPDIR=$(mktemp -d) exec ${mpi.launch(1).slice(0, -2).join(' ')}`);
  script('pytest', 'exec /usr/bin/python3 -m pytest');
  const env = {
    ...environmentIn(root),
    PATH: `${bin}:${process.env.PATH}`,
  };
  return {
    root,
    write: (name, text) => writeFileSync(path.join(root, name), text),
    run: (line) =>
      new Promise((resolve) =>
        execFile(
          'bash',
          ['-ec', `exec ${line}`],
          { cwd: root, env, timeout: 100_000 },
          (error, stdout, stderr) => resolve({ status: error?.code ?? error?.signal ?? 0, stdout, stderr }),
        ),
      ),
    report: () => json('report', path.join(root, 'trace')),
  };
}

function configure(project, program, tests) {
  const lines = [
    'cmake_minimum_required(VERSION 3.20)',
    'project(suite NONE)',
    'enable_testing()',
    ...Object.entries(tests).map(
      ([name, mode]) => `add_test(NAME ${name} COMMAND mpirun -n 2 ${program} ${mode})`,
    ),
    recipesOf('CTest')[1],
  ];
  project.write('CMakeLists.txt', lines.join('\n'));
  execFileSync('cmake', ['-B', 'build'], { cwd: project.root });
}

/** Each test's argument and kinds of finding. */
function byTest({ launches, findings }) {
  return Object.fromEntries(
    launches.map(({ world, test, command }) => [
      test,
      [command[1], ...findings.filter(({ worlds }) => worlds.includes(world)).map(({ kind }) => kind)],
    ]),
  );
}

async function assertCtest(mpi) {
  const project = projectFor(mpi);
  configure(project, compile(MEMBER, mpi), { hangs: 'stuck', sums: '1', hides_nan: 'nan1' });
  const { status, stdout, stderr } = await project.run(recipesOf('CTest')[0]);
  assert.equal(status, 123, stdout + stderr);
  assert.match(stdout, /1 tests failed out of 3[^]*1 - hangs \(Failed\)/);
  assert.match(stderr, /\(member stuck, test hangs\) is deadlocked, and is being stopped/);
  assert.deepEqual(byTest(project.report()), {
    hangs: ['stuck', 'deadlock'],
    sums: ['1'],
    hides_nan: ['nan1', 'reduction-nan'],
  });
  const text = (await project.run('rankscope report trace')).stdout;
  assert.match(text, /^Launch \d: member stuck \(2 ranks, test hangs\): 1 error$/m);
  assert.match(text, /^Launch \d: member 1 \(2 ranks, test sums\)$/m);
}

describe('the recipes of the CI guide', () => {
  sideBySide({
    'openmpi: CTest goes on beside a deadlock, and each launch has its test': () => assertCtest(OPEN_MPI),
    'mpich: CTest goes on beside a deadlock, and each launch has its test': () => assertCtest(MPICH),

    async 'pytest goes on after a deadlock, and each launch has its test'() {
      const project = projectFor(MPICH);
      const launch = `subprocess.run(["mpirun", "-n", "2", "${compile(MEMBER, MPICH)}", mode], check=True)`;
      project.write(
        'test_member.py',
        `import pytest, subprocess\n@pytest.mark.parametrize("mode", ["stuck", "1"])\ndef test_run(mode): ${launch}\n`,
      );
      const { status, stdout, stderr } = await project.run(recipesOf('pytest')[0]);
      assert.equal(status, 123, stdout + stderr);
      assert.match(stdout, /1 failed, 1 passed/);
      assert.deepEqual(byTest(project.report()), {
        'test_member.py::test_run[stuck]': ['stuck', 'deadlock'],
        'test_member.py::test_run[1]': ['1'],
      });
    },

    async 'pytest on every rank passes, and is not named after the test that starts MPI'() {
      const project = projectFor(OPEN_MPI);
      project.write(
        'test_sum.py',
        'def test_sum():\n    from mpi4py import MPI\n    assert MPI.COMM_WORLD.allreduce(1) == 2\n',
      );
      const { status, stdout, stderr } = await project.run(recipesOf('pytest')[1]);
      assert.equal(status, 0, stdout + stderr);
      assert.deepEqual(
        project.report().launches.map(({ size, test }) => [size, test]),
        [[2, null]],
      );
    },

    async 'the workflow fails on a fault that no test sees, and leaves the file that it uploads'() {
      const project = projectFor(MPICH);
      copyFileSync(sourcePath(MEMBER), path.join(project.root, 'member.c'));
      execFileSync(MPICH.compilers['.c'], ['-g', 'member.c', '-o', 'member'], { cwd: project.root });
      configure(project, path.join(project.root, 'member'), { hides_nan: 'nan1' });
      const [suite, report, upload] = load(recipesOf('Uploading SARIF')[0]);
      const { status, stdout } = await project.run(suite.run);
      assert.deepEqual([status, stdout.includes('100% tests passed')], [1, true]);
      // After a failed step, one without a condition is skipped.
      assert.deepEqual([report.if, upload.if], Array(2).fill('${{ !cancelled() }}'));
      assert.equal((await project.run(report.run)).status, 0);
      const { runs } = JSON.parse(readFileSync(path.join(project.root, upload.with.sarif_file), 'utf8'));
      assert.deepEqual(
        runs[0].results.map(({ ruleId, locations: [{ physicalLocation: at }] }) => [
          ruleId,
          at.artifactLocation.uri,
          at.region.startLine,
        ]),
        [['reduction-nan', 'member.c', locationOf(MEMBER, '// SUM').line]],
      );
    },
  });
});

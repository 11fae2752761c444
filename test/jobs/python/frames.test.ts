import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope, record } from '../../support/cli';
import { compile, locationOf, MPICH, scratch, sourcePath } from '../../support/programs';
import { DEBIAN_PYTHON, MPI4PY_3, MPI4PY_4, PYTHONS } from '../../support/python';

const pathsOf = (rank, call) => rank.sites.filter((site) => site.call === call).flatMap(({ paths }) => paths);

/** How often each stack of Python frames made the call, in the form that frames.py prints. */
function countStacks(rank, call) {
  const counts = {};
  for (const { frames, calls } of pathsOf(rank, call)) {
    const stack = frames
      .filter(({ location }) => /\.py$|^</.test(location?.file ?? ''))
      .map((frame) => `${frame.location.file}:${frame.location.line} ${frame.function}`)
      .join('\n');
    counts[stack] = (counts[stack] ?? 0) + calls;
  }
  return counts;
}

describe('Python frames', () => {
  for (const [version, python] of Object.entries(PYTHONS)) {
    it(`counts each call under the stack that CPython ${version} itself sees`, () => {
      const { directory, stdout } = record([python, sourcePath('python/frames.py')]);
      const { ranks, findings, gaps } = json('report', directory);
      assert.deepEqual([findings, gaps], [[], []]);
      assert.deepEqual(countStacks(ranks[0], 'MPI_Barrier'), JSON.parse(stdout));

      const { frames } = pathsOf(ranks[0], 'MPI_Barrier').find((one) =>
        one.frames.some((frame) => frame.function === 'compare'),
      );
      const order = frames
        .map((frame) => frame.function)
        .filter((name) => /^(compare|ffi_call|<module>)$/.test(name));
      assert.deepEqual(order, ['ffi_call', 'compare', 'ffi_call', '<module>']);
    });
  }

  for (const mpi4py of [MPI4PY_3, MPI4PY_4]) {
    it(`names the line and the method that the script called, with ${mpi4py.name}`, () => {
      const cwd = path.join(scratch(), 'déjà vu');
      mkdirSync(cwd);
      const file = path.join(cwd, 'methods.py');
      copyFileSync(sourcePath('python/methods.py'), file);
      const { directory } = record(mpi4py.launch(2, '-m', 'mpi4py', './methods.py'), { cwd });
      const { ranks, findings } = json('report', directory);
      const at = (method) => ({ file, line: locationOf('python/methods.py', `=${method}`).line });
      const sites = ranks
        .flatMap((rank) => rank.sites)
        .filter((site) => site.bytesSent + site.bytesReceived > 0);
      assert.deepEqual(
        new Set(sites.map(({ method, location }) => JSON.stringify([method, location]))),
        new Set(
          ['allreduce', 'bcast', 'send', 'recv', 'Allreduce'].map((name) => JSON.stringify([name, at(name)])),
        ),
      );
      assert.deepEqual(
        findings.map(({ kind, severity, locations }) => [kind, severity, locations[0]]),
        [['reduction-nan', 'error', at('Allreduce')]],
      );
      const table = rankscope(['report', directory, '--all-sites']).stdout;
      assert.match(table, new RegExp(`^bcast › MPI_Bcast(_c)? +methods.py:${at('bcast').line} `, 'm'));
    });
  }

  it('follows a program that embeds libpython, and starts it twice', () => {
    const flags = execFileSync(`${DEBIAN_PYTHON}-config`, ['--includes', '--ldflags', '--embed'], {
      encoding: 'utf8',
    });
    const program = compile('python/embedded.c', MPICH, flags.trim().split(/\s+/));
    const { ranks, findings } = json('report', record([program], { exitCode: 4 }).directory);
    const lineOf = (marker) => locationOf('python/embedded.c', marker).line;
    const paths = pathsOf(ranks[0], 'MPI_Barrier').map(({ frames, calls }) =>
      [calls, ...frames.map((frame) => `${frame.function}:${frame.location?.line}`)].join(' '),
    );
    assert.deepEqual(paths.sort(), [
      `2 barrier:${lineOf('CALLED')} step:2 <module>:3 main:${lineOf('RUNS')}`,
      `2 main:${lineOf('AFTER')}`,
    ]);
    assert.deepEqual(findings, []);
  });

  it('says that it cannot read a version that it does not know', () => {
    const { directory } = record([DEBIAN_PYTHON, sourcePath('python/future_version.py')]);
    const { ranks, findings } = json('report', directory);
    assert.deepEqual(countStacks(ranks[0], 'MPI_Init'), { '': 1 });
    assert.deepEqual(
      findings.map(({ kind, severity }) => [kind, severity]),
      [['not-observed', 'info']],
    );
    assert.match(
      findings[0].message,
      /unknown build of CPython 3\.99\. Calls are shown with native frames only/,
    );
  });
});

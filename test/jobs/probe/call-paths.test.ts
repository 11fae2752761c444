import assert from 'node:assert/strict';
import { json, rankscope, record } from '../../support/cli';
import { compile, MPICH, OPEN_MPI } from '../../support/programs';

const siteOf = (report, call) => report.ranks[0].sites.find((site) => site.call === call);
const linesOf = ({ frames }) => frames.flatMap(({ location, library }) => (library ? [] : location.line));
const sum = (paths) => paths.reduce((total, { calls }) => total + calls, 0);

describe('the chain of callers', () => {
  for (const [mpi, flags] of [
    [MPICH, '-O0'],
    [MPICH, '-O2'],
    [MPICH, '-O2 -fno-omit-frame-pointer -fstack-protector-all -no-pie'],
    [OPEN_MPI, '-O3 -fomit-frame-pointer'],
  ]) {
    it(`is counted exactly through every kind of frame, with ${flags} on ${mpi.name}`, () => {
      // gcc would otherwise fold functions that have the same code.
      const program = compile('paths/random_paths.c', mpi, [...flags.split(' '), '-fno-ipa-icf']);
      const { directory, stdout } = record(mpi.launch(1, program));
      const counted = siteOf(json('report', directory), 'MPI_Barrier').paths;
      const expected = stdout.trim().split('\n');
      assert.ok(expected.length > 500);
      assert.deepEqual(counted.map((one) => [one.calls, ...linesOf(one)].join(' ')).sort(), expected.sort());
    });
  }

  it('is kept within its bounds by a recursion, and the report says so', () => {
    const { directory, stderr } = record(MPICH.launch(1, compile('paths/recursion.c', MPICH)));
    const report = json('report', directory);
    const [wide, deep, last] = ['MPI_Comm_rank', 'MPI_Comm_size', 'MPI_Barrier'].map(
      (call) => siteOf(report, call).paths,
    );
    assert.deepEqual([wide.length, sum(wide)], [4096 + 1, 2 ** 15 - 1]);
    assert.deepEqual(
      wide.filter(({ cut }) => cut).map(({ cut, calls }) => [cut, calls]),
      [['paths', 2 ** 15 - 1 - 4096]],
    );
    assert.equal(sum(deep), 5000);
    assert.equal(Math.max(...deep.map(({ frames }) => frames.length)), 256);
    assert.deepEqual(
      last.map(({ frames }) => frames.map((frame) => frame.function)),
      [['last', 'main']],
    );
    assert.ok(report.complete);
    for (const text of [stderr, rankscope(['report', directory]).stdout]) {
      assert.match(
        text,
        /MPI_Comm_rank .* without their callers, since the limit on call paths was reached: 28,671 in all/,
      );
      assert.match(text, /MPI_Comm_size .* limit on the depth of a call path was reached/);
    }
  });

  it('is not mistaken for that of an unloaded library', () => {
    const source = 'paths/plugins.c';
    const plugins = [100, 200].map((line) =>
      compile(source, MPICH, [`-DPLUGIN=${line}`, '-shared', '-fPIC']),
    );
    const { directory } = record(MPICH.launch(1, compile(source, MPICH), ...plugins));
    const barriers = json('report', directory).ranks[0].sites.filter(({ call }) => call === 'MPI_Barrier');
    assert.deepEqual(
      barriers.map(({ location, calls, paths }) => [location.line, calls, paths.length]),
      [
        [100, 30, 1],
        [200, 60, 1],
      ],
    );
  });
});

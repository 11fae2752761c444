import assert from 'node:assert/strict';
import { json, rankscope, record } from '../../support/cli';
import { compile, locationOf, MPICH, OPEN_MPI } from '../../support/programs';

const SOURCE = 'misuse/crossing.c';
const lineOf = (marker) => locationOf(SOURCE, `/* ${marker} */`).line;

for (const [mpi, level] of [
  [MPICH, '-O0'],
  [OPEN_MPI, '-O2'],
]) {
  describe(`collectives entered from different lines, with ${mpi.name} ${level}`, () => {
    let directory;
    before(() => ({ directory } = record(mpi.launch(3, compile(SOURCE, mpi, [level])))));

    it('are reported only where they cross, and explain a later mismatch', () => {
      const { findings } = json('report', directory);
      const firstLine = ({ stacks: [{ frames }] }) =>
        frames.find((frame) => frame.function !== 'sum').location.line;
      const crossed = findings.filter(({ kind }) => kind === 'collective-order');
      assert.deepEqual(
        crossed.map((finding) => [finding.severity, finding.ranks, firstLine(finding)]),
        ['SWAPPED', 'BRANCHES', 'STRAY'].map((marker) => ['info', [0, 1, 2], lineOf(marker)]),
      );
      assert.match(crossed[0].message, /of mass on rank 0 meets .* of energy on ranks 1, 2/);
      const others = findings.filter((finding) => !crossed.includes(finding));
      assert.deepEqual(
        others.map(({ kind }) => kind),
        ['collective-mismatch'],
      );
      assert.match(
        others[0].message,
        new RegExp(`out of step earlier, where .*:${lineOf('STRAY')}\\) of dot`),
      );
    });

    it("show each rank's line and variable beside its input", () => {
      const at = ['--at', `crossing.c:${lineOf('SWAPPED')}`];
      const [{ ranks }] = json('reductions', directory, ...at);
      assert.deepEqual(
        ranks.map(({ location, variable, input }) => [location.line, variable, input]),
        [[lineOf('SWAPPED'), 'mass', [1]], ...Array(2).fill([lineOf('MET'), 'energy', [100]])],
      );
      const { stdout } = rankscope(['reductions', directory]);
      assert.match(
        stdout,
        new RegExp(`rank 1 +200 +work at crossing.c:\\d+ from crossing.c:${lineOf('OTHER BRANCH')}\n`),
      );
    });
  });
}

describe('a stray collective after which the job hangs', () => {
  it('is named, although the rank waits at the next line', () => {
    const source = 'misuse/stray_last.c';
    const { directory } = record(MPICH.launch(2, compile(source, MPICH)), { exitCode: 123 });
    const crossed = json('report', directory).findings.find(({ kind }) => kind === 'collective-order');
    assert.deepEqual(crossed.locations[0], locationOf(source));
    assert.match(crossed.message, /of norm on rank 0 is left without rank 1/);
  });
});

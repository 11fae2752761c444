import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope } from '../../support/cli';
import { BOTH_MPIS, compile, MPICH, OPEN_MPI, scratch, sourcePath } from '../../support/programs';

const FORTRAN = ['-fallow-argument-mismatch', '-ffree-line-length-none'];

function findingsOf(mpi, source, flags = [], ...args) {
  const cwd = scratch('job');
  const directory = path.join(cwd, 'recording');
  const command = mpi.launch(2, compile(source, mpi, flags), ...args);
  const { stderr } = rankscope(['run', '--out', directory, '--timeout', '60', '--', ...command], { cwd });
  const { findings, unchecked } = json('report', directory);
  assert.doesNotMatch(unchecked.join(), /The check of/, stderr);
  return findings;
}

/** Each line that ends in a comment `SEVERITY KIND: MESSAGE` has that finding, and no other line has any. */
function assertMarkedFindings(source, findings) {
  const lines = readFileSync(sourcePath(source), 'utf8').split('\n');
  const marks = lines.map((text) => /(?:\/\/|!) ((?:error|warning|info) [a-z-]+): (.*)$/.exec(text));
  const found = findings.map(({ locations, severity, kind, message }) => {
    const line = locations[0]?.line;
    const pattern = marks[line - 1]?.[2];
    return `${line} ${severity} ${kind}: ${pattern && new RegExp(pattern).test(message) ? pattern : message}`;
  });
  const expected = marks.flatMap((mark, index) => (mark ? `${index + 1} ${mark[1]}: ${mark[2]}` : []));
  assert.deepEqual(found.sort(), expected.sort());
}

for (const mpi of BOTH_MPIS) {
  describe(`groups, topologies, files and requests on ${mpi.name}`, () => {
    const source = 'misuse/handles.c';

    it('names each mistake', () => assertMarkedFindings(source, findingsOf(mpi, source, [], 'wrong')));

    it('finds nothing in the correct twins', () =>
      assert.deepEqual(findingsOf(mpi, source, [], 'right'), []));
  });
}

describe('an argument of the wrong width or kind', () => {
  for (const [source, mpi, flags] of [
    ['misuse/widths.cpp', MPICH, ['-O0']],
    ['misuse/widths.cpp', OPEN_MPI, ['-O2']],
    ['misuse/widths.f90', OPEN_MPI, ['-O0', ...FORTRAN]],
    ['misuse/widths.f90', MPICH, ['-O2', ...FORTRAN]],
  ]) {
    it(`is found in ${source} at ${flags[0]} on ${mpi.name}`, () =>
      assertMarkedFindings(source, findingsOf(mpi, source, flags)));
  }

  for (const mpi of BOTH_MPIS) {
    it(`is the cause of the crash that an address in an int leads to on ${mpi.name}`, () => {
      const [finding, ...others] = findingsOf(mpi, 'cases/int_address.c');
      assert.deepEqual(
        [finding.kind, finding.consequence.kind, finding.locations.map(({ line }) => line), others],
        ['layout-mismatch', 'crash', [19, 17], []],
      );
      assert.match(finding.message, /lies far outside setup/);
    });

    it(`is found in place of its side effects in an integer halo sent as reals on ${mpi.name}`, () => {
      const findings = findingsOf(mpi, 'cases/mask_as_real.f90').filter(({ kind }) => kind !== 'crash');
      assert.deepEqual(findings.map(({ kind, locations }) => `${kind} ${locations[0].line}`).sort(), [
        'layout-mismatch 20',
        'layout-mismatch 21',
      ]);
      for (const { message } of findings)
        assert.match(message, /MPI_REAL8 \(an 8-byte real\) .* integer\(kind=4\)/);
    });
  }
});

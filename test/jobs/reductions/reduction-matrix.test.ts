import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { json, record } from '../../support/cli';
import { ALL_MPIS, compile } from '../../support/programs';
import { reductionFindings } from '../../support/reductions';

const FLAGS = ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX', '-lstdc++'];

describe('every operator on every type', () => {
  for (const mpi of ALL_MPIS) {
    it(`is expected as plain C++ computes it, and ${mpi.name} is blamed for the rest`, () => {
      const compilers = { '.cpp': mpi.compilers['.c'] };
      const program = compile('reductions/matrix.cpp', { ...mpi, compilers }, FLAGS);
      const { directory } = record(mpi.launch(2, program), { flags: ['--capture', 'full'] });
      const all = json('reductions', directory);
      const answers = all.filter(({ ranks }) => ranks.length === 1);
      const reductions = all.filter(({ ranks, status }) => ranks.length > 1 && status === 'complete');
      assert.ok(reductions.length > 300, `${reductions.length} combinations`);
      assert.equal(reductions.length, answers.length);

      const faults = [];
      for (const [index, { op, datatype, expected, ranks }] of reductions.entries()) {
        assert.deepEqual(expected, answers[index].ranks[0].input, `${op} on ${datatype}`);
        if (ranks.some(({ result }) => !isDeepStrictEqual(result, expected)))
          faults.push(`${op} on ${datatype}`);
      }
      const saturates = /^MPI_SUM on .*(CHAR|SHORT|8_T|16_T|INTEGER[12])$/;
      const wrong = faults.filter((fault) => !saturates.test(fault));
      const blamed = reductionFindings(directory).filter(({ kind }) => kind === 'reduction-wrong-result');
      const calls = blamed.map(({ message }) =>
        Number(/ (\d+) calls from this line/.exec(message)?.[1] ?? 1),
      );
      assert.equal(
        calls.reduce((sum, count) => sum + count, 0),
        wrong.length,
        wrong.join(),
      );
    });
  }
});

import assert from 'node:assert/strict';
import { json, record } from '../../support/cli';
import { compileCuda, CUDA_AWARE, needsCuda } from '../../support/gpu';
import { locationOf } from '../../support/programs';

for (const mpi of CUDA_AWARE) {
  describe(`CUDA-aware Open MPI over ${mpi.name}`, () => {
    before(needsCuda);

    it('runs as it does alone, with its managed pages left on the GPU', () => {
      const { directory, stdout } = record(mpi.launch(2, compileCuda('exchanges.cu')));
      assert.equal(stdout, '7 arrived, 0 pages on the host\n');
      assert.deepEqual(json('report', directory).findings, []);
      assert.deepEqual(
        json('buffers', directory).map(({ size, note }) => [size, note]),
        Array(4).fill([4096, 'device memory, not captured']),
      );
    });

    it('has its deadlock found', () => {
      const { directory } = record(mpi.launch(2, compileCuda('exchanges.cu'), 'stuck'), { exitCode: 123 });
      assert.deepEqual(
        json('report', directory).findings.map(({ kind, locations }) => [kind, locations[0]]),
        [['deadlock', locationOf('gpu/exchanges.cu')]],
      );
    });
  });
}

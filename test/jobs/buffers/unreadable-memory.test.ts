import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope } from '../../support/cli';
import { BOTH_MPIS, compile, MPICH, scratch } from '../../support/programs';
import { recordProgram } from '../../support/recordings';

const LABEL = 'device memory, not captured';

for (const mpi of BOTH_MPIS) {
  describe(`memory that the processor cannot read, on ${mpi.name}`, () => {
    let job;
    before(async () => (job = await recordProgram(mpi, 1, 'gpu/unreadable.c')));

    it('is counted, and its reductions are named as unchecked', () => {
      assert.equal(job.stdout, 'ok\n');
      const { ranks, findings, unchecked } = json('report', job.directory);
      assert.deepEqual([ranks[0].calls.MPI_Bcast, ranks[0].calls.MPI_Ibcast, findings], [5002, 1, []]);
      assert.ok(unchecked.includes(`1 reduction could not be checked: ${LABEL}.`), unchecked.join('\n'));
      assert.deepEqual(json('reductions', job.directory)[0].notes, [
        `Values are missing on rank 0: ${LABEL}.`,
      ]);
    });

    it('is labelled, unlike host memory and an address with nothing behind it', () => {
      const buffers = json('buffers', job.directory);
      assert.deepEqual(
        [buffers[0], buffers[1], buffers.at(-1)].map(({ size, keptSize, memory, note }) => [
          size,
          keptSize,
          memory,
          note,
        ]),
        [
          [8000, 0, 'device', LABEL],
          [16, 16, undefined, undefined],
          [8, 0, undefined, undefined],
        ],
      );
      assert.match(rankscope(['buffers', job.directory, '--call', 'MPI_Ibcast']).stdout, new RegExp(LABEL));
    });
  });
}

describe('managed memory, from a stand-in for the driver', () => {
  let job;
  before(async () => {
    const driver = path.join(scratch('driver'), 'libcuda.so.1');
    copyFileSync(compile('gpu/stand_in_driver.c', undefined, ['-shared', '-fPIC']), driver);
    job = await recordProgram(MPICH, 2, 'gpu/managed.c', { args: [driver], buildFlags: ['-ldl'] });
  });

  it('is not read by a capture, a checksum, a screen or the search for variables', () => {
    assert.equal(job.stdout, '16 0 0 0\n');
  });

  it('is labelled, and host memory is still shown', () => {
    const notesOf = (call) =>
      json('buffers', job.directory, '--rank', '0', '--call', call).map(
        ({ keptSize, note }) => note ?? keptSize,
      );
    assert.deepEqual([notesOf('MPI_Ibcast'), notesOf('MPI_Bcast')], [[65536, LABEL], [8]]);
  });

  it('is named as the reason why a comparison is not whole', () => {
    const { stdout } = rankscope(['diff', job.directory, job.directory]);
    assert.match(stdout, /went uncompared\. Buffers in device memory are not captured/);
  });

  it('does not make a reduction the source of a NaN that it passes in', () => {
    assert.deepEqual(json('report', job.directory).findings, []);
    const { first, unsearched } = json('nan', job.directory);
    assert.equal(first.certain, false);
    assert.match(unsearched.join('\n'), /could not read .* MPI_Allreduce at/);
  });
});

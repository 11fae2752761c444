import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import path from 'node:path';
import { callsByName } from '../../../extension/core/totals';
import { json, rankscope, record } from '../../support/cli';
import { runBare } from '../../support/harmless';
import { BOTH_MPIS, compile, OPEN_MPI, scratch } from '../../support/programs';
import { recordProgram } from '../../support/recordings';

function assertStoppedEarly(directory, cause) {
  const { complete, findings, ranks } = json('report', directory);
  assert.deepEqual([complete, findings.map(({ kind }) => kind)], [false, ['not-observed']]);
  assert.match(findings[0].message, cause);
  assert.ok(ranks[0].calls.MPI_Allreduce > 0);
}

describe('the probe leaves a job as it is', () => {
  for (const mpi of BOTH_MPIS) {
    it(`gives the same error classes for bad arguments on ${mpi.name}`, async () => {
      const bare = runBare(mpi.launch(1, compile('probe/bad_arguments.c', mpi)));
      const { stdout, recording } = await recordProgram(mpi, 1, 'probe/bad_arguments.c');
      assert.equal(stdout, bare);
      assert.ok(bare.match(/^[1-9]/gm).length >= 11, bare);
      const [process, ...children] = recording.snapshot.processes;
      const calls = callsByName(process);
      assert.deepEqual([calls.get('MPI_Barrier'), calls.get('MPI_Comm_size'), children], [1, undefined, []]);
      assert.deepEqual(process.pendingRequests, []);
    });
  }

  it("prints LAMMPS's physics unchanged, and counts its calls", () => {
    const command = OPEN_MPI.launch(
      2,
      'lmp',
      '-log',
      'none',
      '-in',
      '/usr/share/lammps/examples/melt/in.melt',
    );
    const physics = (output) => /^ *Step.*?(?=Loop time)/ms.exec(output)[0];
    const cwd = scratch();
    const { directory, stdout } = record(command, { cwd });
    assert.equal(physics(stdout), physics(runBare(command, { cwd })));
    const { ranks, findings, complete } = json('report', directory);
    assert.deepEqual(
      ranks.map(({ calls }) => [calls.MPI_Send, calls.MPI_Allreduce]),
      [
        [1017, 90],
        [1017, 90],
      ],
    );
    assert.deepEqual([complete, findings.filter(({ severity }) => severity !== 'info')], [true, []]);
  });

  it('stops recording at a file size limit, which would otherwise kill the rank', () => {
    const limited = [
      'bash',
      '-c',
      'ulimit -f 32768; exec "$@"',
      'bash',
      compile('probe/busy.c', OPEN_MPI),
      '1600',
      '9000',
    ];
    const { directory, stdout } = record(OPEN_MPI.launch(1, ...limited), { flags: ['--capture', 'full'] });
    assert.equal(stdout, 'last sum 1600\n');
    assertStoppedEarly(directory, /file too large.*ulimit/);
  });

  it('stops recording when the disk fills', function () {
    const disk = scratch('disk');
    if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', disk]).status !== 0) this.skip();
    try {
      const directory = path.join(disk, 'recording');
      const command = OPEN_MPI.launch(1, compile('probe/busy.c', OPEN_MPI), '500', '9000');
      const { status, stdout } = rankscope(['run', '--out', directory, '--timeout', '60', '--', ...command]);
      assert.deepEqual([status, stdout], [0, 'last sum 500\n']);
      assertStoppedEarly(directory, /no space left.*Free some space/);
    } finally {
      execFileSync('umount', [disk]);
    }
  });
});

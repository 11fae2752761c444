import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { rankscope } from '../../support/cli';
import { recordUnharmed } from '../../support/harmless';
import { BOTH_MPIS, compile, locationOf, scratch } from '../../support/programs';

for (const mpi of BOTH_MPIS) {
  describe(`the program's own doings inside a call, on ${mpi.name}`, () => {
    it('loses no call after an exception or a jump out of an error handler or an operator', () => {
      const { ranks, stdout } = recordUnharmed(mpi.launch(2, compile('harmless/escapes.cpp', mpi, ['-O2'])));
      assert.equal(stdout, "caught the handler's\njumped\ncaught the operator's\n");
      assert.deepEqual(
        ranks.map(({ calls }) => [calls.MPI_Allreduce, calls.MPI_File_open]),
        [
          [300, 2],
          [300, undefined],
        ],
      );
    });

    it('records the calls of attribute callbacks, and exports them in order', () => {
      const source = 'harmless/callbacks.c';
      const { ranks, stdout, findings, unchecked, directory } = recordUnharmed(
        mpi.launch(2, compile(source, mpi)),
      );
      assert.deepEqual([stdout, findings, unchecked], ['total 10\n', [], []]);
      const { calls, sites } = ranks[1];
      assert.deepEqual([calls.MPI_Comm_dup, calls.MPI_Comm_free, calls.MPI_Allreduce], [5, 5, 900]);
      assert.deepEqual(sites.find(({ call }) => call === 'MPI_Allreduce').location, locationOf(source));

      const archive = path.join(scratch(), 'otf2');
      const exported = rankscope(['export', directory, '--format', 'otf2', '--out', archive]);
      assert.equal(exported.status, 0, exported.stderr);
      const events = execFileSync('otf2-print', ['-Werror', path.join(archive, 'traces.otf2')]).toString();
      assert.equal(events.match(/^ENTER .*"MPI_Allreduce"/gm).length, 1800);
      assert.equal(events.match(/^ENTER .*"MPI_Finalize"/gm).length, 2);
    });

    it('reads no page that has been unmapped, protected or given back since it was last read', () => {
      const { ranks, stdout } = recordUnharmed([compile('harmless/stale_pages.c', mpi)]);
      assert.deepEqual([stdout, ranks[0].calls.MPI_Send], ['ok\n', 96000]);
    });
  });
}

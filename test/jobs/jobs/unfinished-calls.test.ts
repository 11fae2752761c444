import assert from 'node:assert/strict';
import { siteTable } from '../../../extension/features/jobs/editor/site-table';
import { openRecording } from '../../../extension/recording/recording';
import { json, rankscope, record } from '../../support/cli';
import { BOTH_MPIS, compile, locationOf } from '../../support/programs';

const SPIN = 'probe/spin.c';

describe('a call that has not returned at the time limit', () => {
  for (const mpi of BOTH_MPIS) {
    it(`counts with its time so far, against the rank that it lacks, on ${mpi.name}`, async () => {
      const { directory, stderr } = record(mpi.launch(2, compile(SPIN, mpi)), {
        flags: ['--timeout', '4'],
        exitCode: 124,
      });
      assert.match(stderr, /rank 0: in MPI_Barrier \(spin.c:\d+\); waited [\d.]+ m?s for rank 1\n/);
      assert.match(stderr, /rank 1: in the program's own code, in main \(spin.c:11\)\n/);

      const { ranks, findings } = json('report', directory);
      const [blocked, late] = ranks.map(({ sites }) => sites.find(({ call }) => call === 'MPI_Barrier'));
      assert.deepEqual([findings, blocked.calls, late.calls], [[], 2, 1]);
      assert.ok(blocked.seconds > 0.5, `${blocked.seconds}`);
      const report = rankscope(['report', directory]).stdout;
      assert.match(report, /^2 ranks, .*, stopped after /m);
      assert.match(report, /^MPI_Barrier .* [\d.]+ s$/m);

      const [{ location, waitedFor }] = json('waiting', directory).sites;
      assert.deepEqual([location, waitedFor[0].rank], [locationOf(SPIN), 1]);
      assert.ok(waitedFor[0].seconds > 0.9 * blocked.seconds, JSON.stringify(waitedFor));

      const { processes } = (await openRecording(directory)).snapshot;
      const query = { process: processes[0].id, sortBy: 'calls', descending: true, limit: 1, expanded: [] };
      assert.equal(siteTable(processes, query).rows[0].seconds, blocked.seconds);
    });
  }
});

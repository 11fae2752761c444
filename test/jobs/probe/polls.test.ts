import assert from 'node:assert/strict';
import { begin } from '../../support/hangs';
import { until } from '../../support/processes';
import { BOTH_MPIS, compile, locationOf } from '../../support/programs';
import { recordProgram, sitesOf } from '../../support/recordings';

const ROUNDS = 70;

for (const mpi of BOTH_MPIS) {
  describe(`polls and waits for any on ${mpi.name}`, () => {
    it('counts every poll of a tight loop, and follows what the last one finds', async () => {
      const { recording, stdout } = await recordProgram(mpi, 1, 'probe/polls.c');
      const [process] = recording.snapshot.processes;
      const made = stdout
        .trim()
        .split('\n')
        .map((line) => line.split(' '));
      assert.equal(made.length, 6);
      for (const [call, polls] of made) {
        const [{ calls, seconds }] = sitesOf(process, call);
        assert.deepEqual([call, calls, seconds > 0], [call, Number(polls), true]);
      }
      const total = (field) => process.sites.reduce((sum, site) => sum + site[field], 0);
      assert.equal(total('bytesReceived'), 6 * ROUNDS * 4);
      assert.deepEqual(process.pendingRequests, []);
      for (const { sent, received } of process.channels().filter(({ peer }) => peer === 0))
        assert.equal(received, sent);
    });

    for (const args of [[], ['persistent']]) {
      it(`knows which of many ${args[0] ?? 'nonblocking'} requests the last of many waits is for`, async () => {
        const source = 'probe/many_requests.c';
        const job = begin(mpi.launch(1, compile(source, mpi), ...args), { flags: ['--on-deadlock', 'wait'] });
        try {
          await until(() => job.output.includes('last'), 'the last wait');
          const { snapshot } = await job.watchUntil(
            'it has begun',
            ([process]) => process?.currentCalls[0]?.site.location.line === locationOf(source, 'LAST').line,
          );
          const awaited = snapshot.processes[0].currentCalls[0].awaited.map(({ tag }) => tag);
          const printed = /^([\d ]+) last/m.exec(job.output)[1].split(' ').map(Number);
          assert.deepEqual(awaited.sort(), printed.sort());
        } finally {
          job.host.kill();
          await job.ended;
        }
      });
    }
  });
}

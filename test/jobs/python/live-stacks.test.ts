import assert from 'node:assert/strict';
import { json } from '../../support/cli';
import { begin } from '../../support/hangs';
import { locationOf, sourcePath } from '../../support/programs';
import { PYTHONS } from '../../support/python';

const SCRIPT = 'python/waiting.py';

describe('the live stacks of a Python process', () => {
  for (const [version, python] of Object.entries(PYTHONS)) {
    it(`have each thread's own lines on CPython ${version}`, async () => {
      const job = begin([python, sourcePath(SCRIPT)], { flags: ['--on-deadlock', 'wait'] });
      try {
        const recording = await job.watchUntil(
          'it waits',
          ([process]) => process?.currentCalls[0]?.site.call === 'MPI_Recv',
        );
        const [{ threads, failure }] = await recording.stacks(recording.snapshot.processes);
        const lines = threads
          .map(({ frames }) => frames.filter(({ library }) => !library).map(({ location }) => location))
          .filter((own) => own.length > 0);
        const at = (marker) => locationOf(SCRIPT, marker);
        assert.deepEqual(lines, [[at('WAITS'), at('CALLS')], [at('SLEEPS')]], failure);
      } finally {
        job.host.kill('SIGTERM');
        await job.ended;
      }
      const [{ frames }] = json('stacks', job.directory);
      assert.deepEqual(
        [frames[0].function, ...frames.filter(({ library }) => !library).map(({ location }) => location)],
        ['MPI_Recv', locationOf(SCRIPT, 'WAITS'), locationOf(SCRIPT, 'CALLS')],
      );
    });
  }
});

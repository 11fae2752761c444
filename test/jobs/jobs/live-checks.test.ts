import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { CHECKS } from '../../../extension/app/checks';
import { createAnalyser } from '../../../extension/core/checks/analyser';
import { startJob } from '../../../extension/launch/job';
import { openRecording } from '../../../extension/recording/recording';
import { newRecording, until } from '../../support/processes';
import { compile, JOB_ENVIRONMENT, OPEN_MPI, scratch } from '../../support/programs';

describe('the checks of a running job', () => {
  // More than the check of reductions remembers.
  const STEPS = 3000;
  let job, recording, result;

  before(async () => {
    const gate = path.join(scratch(), 'gate');
    job = await startJob({
      command: OPEN_MPI.launch(2, compile('reductions/late.c', OPEN_MPI), `${STEPS}`, gate),
      cwd: '.',
      env: JOB_ENVIRONMENT,
      capture: 'full',
      directory: newRecording(),
      timeoutSeconds: 100,
      streams: 'inherit',
    });
    recording = await openRecording(job.directory);
    const analyse = createAnalyser(recording, CHECKS);
    await until(async () => {
      [result] = await Promise.all([analyse(), recording.refresh()]);
      return result.findings.some(({ message }) => message.includes('at least 3,000 calls'));
    }, 'all the later sums are checked');
    writeFileSync(gate, '');
    await job.ended;
    await recording.refresh();
    result = await analyse();
  });
  after(() => job.stop());

  it('count each reduction once, and miss none that ends long after it began', async () => {
    assert.deepEqual(
      result.findings.map(({ kind, message }) => [kind, /happens in (.*) calls/.exec(message)?.[1]]),
      [
        ['reduction-overflow', undefined],
        ['reduction-overflow', '3,000'],
      ],
    );
    assert.deepEqual(result, await createAnalyser(await openRecording(job.directory), CHECKS)());
  });

  it('get each capture from exactly one refresh', async () => {
    const totals = [];
    for (let refresh = 1; refresh <= recording.refreshes; refresh++) {
      totals.push((await recording.captures({ arrivals: { from: refresh, to: refresh }, limit: 0 })).total);
    }
    assert.ok(totals.filter(Boolean).length > 1);
    assert.equal(
      totals.reduce((a, b) => a + b),
      4 * (STEPS + 1),
    );
  });
});

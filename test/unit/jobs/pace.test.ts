import assert from 'node:assert/strict';
import { pbkdf2Sync } from 'node:crypto';
import { Pace } from '../../../extension/features/jobs/cli/pace';

describe("the pace of a job's reader", () => {
  it('leaves time to prove a deadlock in 3 s, however long the job has run and however costly a read is', () => {
    const pace = Object.defineProperty(new Pace(), 'age', { value: 3_600_000 });
    const began = process.cpuUsage();
    while (process.cpuUsage(began).user < 30_000) pbkdf2Sync('a', 'b', 1000, 32, 'sha256');
    const busy = { processes: [{ progress: 7 }] };
    assert.equal(pace.pauseAfter(busy), 1250);
    assert.equal(pace.pauseAfter(busy), 500);
  });
});

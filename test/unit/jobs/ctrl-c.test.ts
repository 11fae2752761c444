import assert from 'node:assert/strict';
import { wasInterrupted } from '../../../extension/core/job-end';
import { KillWatch } from '../../../extension/launch/outside-kill';

describe('a rank of a job that Ctrl+C ended', () => {
  const killed = { signal: 'SIGINT', key: true, at: new Date(60_000).toISOString() };
  const job = { startedAt: new Date(0).toISOString(), end: { killed } };
  const check = (rank) => wasInterrupted(job, { state: 'killed', currentCalls: [], until: 1, ...rank });

  it('was interrupted, unless it had ended or failed before', () => {
    const crashAt = (seconds) => ({ crash: { unixMicroseconds: seconds * 1e6 } });
    const exitAt = (until, exitCode) => ({ state: 'exited', exitCode, until });
    assert.deepEqual([{}, crashAt(61), exitAt(61, 1)].map(check), [true, true, true]);
    assert.deepEqual([crashAt(30), exitAt(30, 1), exitAt(61, 0)].map(check), [false, false, false]);
  });
});

describe('a job that ends long after Ctrl+C', () => {
  function causeAfter(exitCode) {
    const kills = new KillWatch();
    kills.noteKey('SIGINT');
    const { now } = Date;
    Date.now = () => now() + 60_000;
    try {
      kills.noteExitCode(exitCode);
      return kills.cause?.key;
    } finally {
      Date.now = now;
    }
  }

  it('was interrupted only if its exit code says so', () => {
    assert.deepEqual([130, 0, 3].map(causeAfter), [true, undefined, undefined]);
  });
});

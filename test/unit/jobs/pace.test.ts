import assert from 'node:assert/strict';
import { pbkdf2Sync } from 'node:crypto';
import { availableParallelism } from 'node:os';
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

describe("the wait for a job's next read", () => {
  const START = 10_000;
  const FULL = availableParallelism();

  /** Milliseconds, by a clock that only the waiting advances. `movesAt` gives a rank's count at such a time. */
  async function waited(movesAt, { ranks = FULL, start = START, pause = 500, progress = 1, ...rest } = {}) {
    let time = 0;
    const pace = new Pace(async (milliseconds) => void (time += milliseconds));
    Object.defineProperty(pace, 'age', { get: () => start + time });
    const pauseAfter = pace.pauseAfter.bind(pace);
    // The real one goes by processor time.
    pace.pauseAfter = (snapshot) => pauseAfter(snapshot) && pause;
    const processes = Array.from({ length: ranks }, () => ({ progress }));
    await pace.untilNextRead({
      snapshot: { processes, description: {} },
      stalls: [],
      deadlocks: [],
      countMoves: async () => processes.map((_, rank) => movesAt(time, rank)),
      ...rest,
    });
    return time;
  }
  const moving = (time) => time;

  it('lasts about 5 s while all ranks of a full node move', async () => {
    assert.equal(await waited(moving), 5500);
  });

  it('ends within the longest pause of the moment when any rank stops', async () => {
    for (let stop = 0; stop < 5000; stop += 50) {
      const time = await waited((now, rank) => (rank === FULL - 1 ? Math.min(now, stop) : now), {
        pause: 1250,
      });
      assert.ok(time > stop && time <= stop + 1250, `${time} after a stop at ${stop}`);
    }
  });

  it('is not drawn out by other news, a spare core, a job at rest, a stall, or checks that are due', async () => {
    assert.equal(await waited(moving, { countMoves: async () => [] }), 500);
    assert.equal(await waited(moving, { countMoves: () => Promise.reject(new Error('gone')) }), 500);
    assert.equal(await waited(moving, { ranks: FULL - 1 }), 500);
    assert.equal(await waited(moving, { progress: 0 }), 500);
    assert.equal(await waited(moving, { stalls: [{}] }), 500);
    assert.equal(await waited(moving, { start: 29_000 }), 1125);
  });
});

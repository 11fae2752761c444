import assert from 'node:assert/strict';
import { News } from '../../../extension/core/news';

describe('the refreshes that the editor draws', () => {
  const WAITING = { state: 'in-call', progress: 7, currentCalls: [{}] };
  const job = (change = {}, phase = 'running') => ({
    phase,
    processes: [WAITING, { ...WAITING, ...change }],
  });

  it('are two a second while no rank moves', () => {
    const news = new News();
    const times = Array.from({ length: 12 }, (_, index) => 100 * index);
    assert.deepEqual(
      times.filter((now) => news.isIn(job(), now)),
      [0, 500, 1000],
    );
  });

  it('include at once a call that begins or returns, a rank that comes or dies, and the end', () => {
    for (const next of [
      job({ progress: 8 }),
      job({ currentCalls: [] }),
      job({ state: 'killed' }),
      { ...job(), processes: [WAITING, WAITING, WAITING] },
      job({}, 'ended'),
    ]) {
      const news = new News();
      news.isIn(job(), 0);
      assert.ok(news.isIn(next, 1), JSON.stringify(next));
    }
  });
});

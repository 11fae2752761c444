import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createAnalyser } from '../../../extension/core/checks/analyser';

const EMPTY_RECORDING = { snapshot: { processes: [] } };

const found = (kind) => ({
  findings: [{ kind, severity: 'error', ranks: [0], message: '', locations: [] }],
  unchecked: [],
});
const finds = (kind) => () => async () => found(kind);
const kindsOf = ({ findings }) => findings.map(({ kind }) => kind);
const analyserOf = (checks) =>
  createAnalyser(EMPTY_RECORDING, [{ kinds: ['crash', 'truncation', 'deadlock'], checks }]);

describe('the analyser', () => {
  it('loses only the findings of a check that throws, and starts that one afresh', async () => {
    const starts = { sound: 0, shaky: 0 };
    const analyse = analyserOf({
      sound: () => (starts.sound++, finds('crash')()),
      shaky: () => (starts.shaky++ === 0 ? () => [].at(0).x : finds('truncation')()),
      last: finds('deadlock'),
    });
    const first = await analyse();
    assert.deepEqual([kindsOf(first), first.unfinished], [['crash', 'deadlock'], ['shaky']]);
    assert.match(first.unchecked.join(), /^The check of shaky failed.*Internal error: Cannot read/);
    const second = await analyse();
    assert.deepEqual([kindsOf(second), second.unchecked], [['crash', 'truncation', 'deadlock'], []]);
    assert.deepEqual(starts, { sound: 1, shaky: 2 });
  });

  it('fails a check that reports a kind which no feature lists', async () => {
    const analysis = await analyserOf({ sound: finds('crash'), misspelt: finds('crahs') })();
    assert.deepEqual([kindsOf(analysis), analysis.unfinished], [['crash'], ['misspelt']]);
    assert.match(analysis.unchecked.join(), /no feature lists the kind crahs/);
  });

  it('keeps what stopped checks have found, gives up on a deaf one, and still runs the quick ones', async () => {
    const stop = new AbortController();
    const progress = [];
    const untilStopped =
      (kind) =>
      () =>
      async ({ signal, onProgress }) => {
        const stopped = once(signal, 'abort');
        onProgress(0.25);
        stop.abort();
        await stopped;
        return found(kind);
      };
    const analysis = await analyserOf({
      long: untilStopped('truncation'),
      deaf: () => () => new Promise(() => undefined),
      later: untilStopped('deadlock'),
      quick: finds('crash'),
    })({ signal: stop.signal, onProgress: (text) => progress.push(text) });
    assert.deepEqual(kindsOf(analysis), ['truncation', 'deadlock', 'crash']);
    assert.deepEqual(analysis.unfinished, ['long', 'deaf', 'later']);
    assert.equal(analysis.unchecked[1], 'The check of deaf was stopped before its end.');
    assert.deepEqual(progress.slice(0, 3), ['Checking long', 'Checking long: 25%', 'Checking deaf']);
  });
});

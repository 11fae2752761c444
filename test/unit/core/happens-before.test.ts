import assert from 'node:assert/strict';
import { HappensBefore, happensBefore } from '../../../extension/core/matching/happens-before';

const communicator = { id: 'world', members: [0, 1, 2], remoteMembers: null };

/** Each rank's script has calls such as `Send 1` and `Bcast 0`, and marks in lower case. */
function orderOf(...scripts) {
  const order = new HappensBefore(3);
  const moments = {};
  scripts.forEach((script, rank) => {
    let sequence = 0;
    script.forEach((line, operation) => {
      const [name, argument] = line.split(' ');
      if (name === 'end') return order.add(rank, { kind: 'end', reason: 'busy' }, false);
      if (/^[a-z]/.test(name)) return order.mark(rank, (moment) => (moments[name] = moment));
      const peer = argument === undefined ? null : Number(argument);
      const side = { peer, tag: 0 };
      const message = /send|recv/i.test(name)
        ? { kind: 'message', send: name === 'Recv' ? null : side, receive: name === 'Recv' ? side : null }
        : { kind: 'collective', sequence: ++sequence, root: peer };
      const site = { call: `MPI_${name}` };
      order.add(rank, { ...message, operation, site, communicator, blocks: true }, false);
      if (name !== 'Win_fence') order.add(rank, { kind: 'completed', operation, ...side }, false);
      order.advance();
    });
  });
  order.advance();
  return moments.a && moments.b ? happensBefore(moments.a, moments.b) : 'unknown';
}

describe('happens-before', () => {
  it('follows a chain of messages, in the order of each rank', () => {
    assert.equal(orderOf(['a', 'Send 1'], ['Recv 0', 'Send 2'], ['Recv 1', 'b']), true);
    assert.equal(orderOf(['a', 'Send 1'], ['Send 2', 'Recv 0'], ['Recv 1', 'b']), false);
    assert.equal(orderOf(['Send 1', 'a', 'Send 1'], ['Recv 0', 'b', 'Recv 0']), false);
  });

  it('goes back from a receive only to a synchronous send', () => {
    assert.equal(orderOf(['Ssend 1', 'b'], ['a', 'Recv 0']), true);
    assert.equal(orderOf(['Send 1', 'b'], ['a', 'Recv 0']), false);
  });

  it('follows the data of a collective', () => {
    const from0To1 = (call) => orderOf(['a', call], [call, 'b'], [call]);
    for (const call of ['Barrier', 'Allreduce', 'Win_fence', 'Bcast 0', 'Reduce 1', 'Scan'])
      assert.equal(from0To1(call), true, call);
    for (const call of ['Bcast 1', 'Bcast 2', 'Reduce 0', 'Reduce 2'])
      assert.equal(from0To1(call), false, call);
    assert.equal(orderOf(['Scan', 'b'], ['a', 'Scan'], ['Scan']), false);
  });

  it('does not visit what depends on missing events', () => {
    assert.equal(orderOf(['a', 'end', 'Send 1'], ['Recv 0', 'b']), 'unknown');
  });
});

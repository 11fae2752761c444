import assert from 'node:assert/strict';
import fc from 'fast-check';
import { sumOf } from '../../../extension/core/message-totals';
import { checkTypes } from '../../../extension/features/misuse/totals/message-types';
import { communicatorOf, siteOf } from '../../support/model-job';

const communicator = communicatorOf(2);
const named = (name, size) => ({ kind: 'named', name, size, lowerBound: 0, extent: size });
const TYPES = [named('MPI_INT', 4), named('MPI_FLOAT', 4), named('MPI_PACKED', 1)];
const upTo = (max) => fc.nat({ max });
const message = fc.record({
  from: upTo(3),
  to: upTo(3),
  tag: upTo(2),
  count: upTo(2),
  type: upTo(1),
  packed: fc.boolean(),
});
const messages = fc.array(message, { minLength: 1, maxLength: 40 });

function mix(value) {
  const product = Math.imul(value, 0x9e3779b1);
  return Math.imul(product ^ (product >>> 15), 0x85ebca6b) | 1;
}

/** The rows of one side. `keyOf` gives a message's line and type there. */
function rowsOf(all, keyOf) {
  const rows = new Map();
  all.forEach(({ tag, count }, index) => {
    const [line, type] = keyOf(all[index], index);
    const bytes = 4 * (count + 1);
    const hashes = mix(1 + tag + 8 * bytes);
    const row = rows.get(`${line} ${type}`) ?? {
      ...{ thread: 0, site: siteOf('MPI_Send', line), datatype: TYPES[type], communicator, ...sumOf([]) },
      ...{ leastTag: tag, mostTag: tag, leastBytes: bytes, mostBytes: bytes },
    };
    rows.set(`${line} ${type}`, {
      ...row,
      ...sumOf([row, { count: 1, hashes, weighted: Math.imul(hashes, mix(index + 1)), amounts: 0 }]),
      ...{ leastTag: Math.min(row.leastTag, tag), mostTag: Math.max(row.mostTag, tag) },
      ...{ leastBytes: Math.min(row.leastBytes, bytes), mostBytes: Math.max(row.mostBytes, bytes) },
    });
  });
  return [...rows.values()];
}

/** The lines of each fault. Sends are on lines 10 and up, and receives on lines 20 and up. */
async function faultsOf(left, right) {
  const rank = (number) => ({ rank: number, lacks: () => false, process: { pendingRequests: [] } });
  const unreceived = async () => ({ messages: [], areAll: false });
  const faults = [];
  await checkTypes({ left, right, sender: rank(0), receiver: rank(1), unreceived }, (fault) =>
    faults.push(fault),
  );
  return faults.map(({ sites }) => sites.map(({ location }) => location.line));
}

describe('the totals of messages', () => {
  const check = (test) => fc.assert(fc.asyncProperty(messages, fc.nat(), test), { seed: 17, numRuns: 400 });

  it('show no fault in a correct program, however much of it has been received', () =>
    check(async (all, pick) => {
      const sent = rowsOf(all, ({ from, type, packed }) => [10 + from, packed ? 2 : type]);
      for (const received of [all, all.slice(0, pick % all.length)])
        assert.deepEqual(
          await faultsOf(
            sent,
            rowsOf(received, ({ to, type }) => [20 + to, type]),
          ),
          [],
        );
    }));

  it('name both lines of the one message that is received as another type', () =>
    check(async (all, pick) => {
      const faulty = pick % all.length;
      const faults = await faultsOf(
        rowsOf(all, ({ from, type }) => [10 + from, type]),
        rowsOf(all, ({ to, type }, index) => [20 + to, index === faulty ? 1 - type : type]),
      );
      assert.equal(faults.length, 1);
      assert.ok(faults[0].includes(10 + all[faulty].from) && faults[0].includes(20 + all[faulty].to));
    }));
});

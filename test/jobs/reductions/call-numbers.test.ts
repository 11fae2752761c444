import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { CHECKS } from '../../../extension/app/checks';
import { createAnalyser } from '../../../extension/core/checks/analyser';
import { counterpartOf, seriesOf } from '../../../extension/features/buffers/history';
import { compareRecordings } from '../../../extension/features/reductions/comparison/compare';
import { IN_RECORD_HEADER, RECORD_KIND, SIZE_OF_RECORD_HEADER } from '../../../extension/generated/format';
import { openRecording } from '../../../extension/recording/recording';
import { BOTH_MPIS, MPICH, OPEN_MPI, scratch } from '../../support/programs';
import { capturesOf, recordProgram } from '../../support/recordings';

const COPIED = 'numbers/copied_calls.c';
const STEPS = 12_000;
const NAN_CALL = 5501;

const run = (mpi, source, level, args = [], options = {}) =>
  recordProgram(mpi, 2, source, { buildFlags: [level], args: args.map(String), ...options });
const messagesOf = async (recording) =>
  (await createAnalyser(recording, CHECKS)()).findings.map(({ kind, message }) => `${kind}: ${message}`);

/** Each with the number that the program gave it. A sum's result has that number from both ranks. */
async function numbered(recording) {
  return (await capturesOf(recording, {}, Float64Array)).map((capture) => ({
    ...capture,
    truth: capture.values[0] / (capture.direction === 'receive' && capture.sequence > 0 ? 2 : 1),
  }));
}

const wrongAmong = (captures) =>
  captures
    .filter(({ callNumber, truth }) => callNumber !== truth)
    .map(({ call, rank, callNumber, truth }) => `${call} on rank ${rank}: ${callNumber} for ${truth}`);

describe('the number of a call that the compiler has copied', () => {
  it('is named by a finding', async () => {
    const { recording } = await run(OPEN_MPI, 'cases/cloned_call.c', '-O2');
    assert.match(
      (await messagesOf(recording)).join('\n'),
      /^reduction-nan: .* the 7th call of MPI_Allreduce[^\n]*$/,
    );
  });

  for (const mpi of BOTH_MPIS) {
    describe(`${mpi.name}, under sampling`, () => {
      let recording, directory, captures;
      before(async () => {
        ({ recording, directory } = await run(mpi, COPIED, '-O3', [STEPS, NAN_CALL]));
        captures = await numbered(recording);
      });

      it('is exact for every buffer', () => {
        for (const call of ['MPI_Allreduce', 'MPI_Iallreduce', 'MPI_Sendrecv']) {
          const own = captures.filter(
            (one) => one.call === call && one.rank === 0 && one.direction === 'send',
          );
          assert.ok(
            new Set(own.map(({ site }) => site.frames.map(({ offset }) => offset).join())).size > 1,
            `${call} has copies`,
          );
          assert.ok(own.length < own.at(-1).truth, `${call} is sampled`);
        }
        assert.deepEqual(wrongAmong(captures), []);
      });

      it('is exact for a NaN or an overflow in a call that sampling passed over', async () => {
        const [nan, overflow, ...others] = (await messagesOf(recording)).sort();
        assert.match(nan, /^reduction-nan: .* the 5,?501st call of MPI_Allreduce/);
        assert.match(overflow, /^reduction-overflow: .* the 5,?501st call of MPI_Iallreduce/);
        assert.deepEqual(others, []);
      });

      it('pairs a message with its counterpart on another rank', async () => {
        const last = captures.findLast(({ call, rank }) => call === 'MPI_Sendrecv' && rank === 0);
        const other = recording.snapshot.processes.find(({ rank }) => rank === 1);
        const found = await counterpartOf(recording, last, { ...seriesOf(last), process: other.id });
        assert.deepEqual([...new Float64Array((await recording.payload(found)).buffer)], [STEPS]);
      });

      it('is unknown, and never wrong, in a history from before the counts were kept', async () => {
        const old = await numbered(await openRecording(withoutCounts(directory)));
        const known = old.filter(({ callNumber }) => !Number.isNaN(callNumber));
        assert.deepEqual(wrongAmong(known), []);
        assert.ok(known.length > 2000 && known.length < old.length && old.length >= captures.length);
      });
    });
  }

  it('is exact for the last buffers, though hundreds of other calls followed each', async () => {
    const { recording } = await run(MPICH, COPIED, '-O3', [STEPS, 0, 300]);
    const captures = await numbered(recording);
    const last = captures.filter(({ call, truth }) => call === 'MPI_Sendrecv' && truth > STEPS - 8);
    assert.equal(last.length, 8 * 4);
    assert.deepEqual(wrongAmong(last), []);
    // Before the oldest of the last buffers, nothing tells which copy was called first.
    assert.deepEqual(wrongAmong(captures.filter(({ callNumber }) => !Number.isNaN(callNumber))), []);
  });

  it('is exact after the middle of the history has been evicted', async () => {
    const flags = ['--budget', '4'];
    const { recording } = await run(OPEN_MPI, COPIED, '-O3', [STEPS, NAN_CALL], { flags });
    const captures = await numbered(recording);
    const known = captures.filter(({ callNumber }) => !Number.isNaN(callNumber));
    assert.ok(!captures.some(({ call, truth }) => call === 'MPI_Sendrecv' && truth === 1000));
    assert.deepEqual(wrongAmong(known), []);
    // On each rank, the gap may end between the records of two started sums.
    assert.ok(captures.length - known.length <= 2 * 4, `${captures.length - known.length} are unknown`);
    assert.match((await messagesOf(recording)).join(), /5,?501st call of MPI_Allreduce/);
  });
});

describe('runs of one program, built with -O0 and with -O3', () => {
  const compare = async (source, argsA, argsB = argsA) => {
    const a = await run(MPICH, source, '-O0', argsA);
    const b = await run(MPICH, source, '-O3', argsB);
    const { differences, reductions, messages, uncompared } = await compareRecordings(
      a.recording,
      b.recording,
    );
    const [compared, differing] = ['compared', 'differing'].map(
      (count) => reductions[count] + messages[count],
    );
    return {
      compared,
      differing,
      uncompared,
      calls: differences.map(({ difference }) => difference.callNumber),
    };
  };

  it('do not differ where calls are inlined, sampled or not', async () => {
    const { compared, differing, uncompared } = await compare(COPIED, [STEPS]);
    assert.ok(compared > 4000);
    assert.equal(differing, 0);
    // One rank may have kept a call that the other has not.
    assert.match(uncompared[0], /^Sampling left/);
    for (const sentence of uncompared) assert.match(sentence, /^Sampling left| only in part/);
  });

  it('differ only where the values do, though a tail call hides the line', async () => {
    assert.deepEqual(await compare('numbers/merged_calls.c', [], [7]), {
      compared: 20,
      differing: 1,
      uncompared: [],
      calls: [7],
    });
  });
});

/** A copy whose counts are history and metadata records of unknown kinds, which a reader passes over. */
function withoutCounts(original) {
  const directory = path.join(scratch(), 'old');
  cpSync(original, directory, { recursive: true });
  for (const name of readdirSync(path.join(directory, 'processes'), { recursive: true }) as string[]) {
    if (!/\/(history-0|facts-0|state)$/.test(name)) continue;
    const file = path.join(directory, 'processes', name);
    const bytes = Buffer.from(
      readFileSync(file, 'latin1').replaceAll('site.counts', 'none.counts'),
      'latin1',
    );
    for (
      let at = 0;
      name.endsWith('history-0') && at + SIZE_OF_RECORD_HEADER <= bytes.length;
      at += bytes.readUInt32LE(at)
    ) {
      if (bytes.readUInt32LE(at + IN_RECORD_HEADER.kind) === RECORD_KIND.siteCounts)
        bytes.writeUInt32LE(1000, at + IN_RECORD_HEADER.kind);
    }
    writeFileSync(file, bytes);
  }
  return directory;
}

import assert from 'node:assert/strict';
import { findFirstNaN, nanSearchOf } from '../../../extension/features/buffers';
import { CaptureCache } from '../../../extension/features/buffers/capture-cache';
import { nameElement } from '../../../extension/features/buffers/nan/answer';
import { showFirstNaN } from '../../../extension/features/buffers/nan/show';
import { openRecording } from '../../../extension/recording/recording';
import { json, rankscope, record } from '../../support/cli';
import { BOTH_MPIS, compile, locationOf, MPICH, OPEN_MPI } from '../../support/programs';

const MESSAGES = 'nan/messages.c';
const LATE = 'nan/late.c';
const lineOf = (marker, source = MESSAGES) => locationOf(source, `/* ${marker} */`).line;
const run = (mpi, ...args) => record(mpi.launch(2, compile(MESSAGES, mpi), ...args)).directory;

for (const mpi of BOTH_MPIS) {
  describe(`the first NaN of a job on ${mpi.name}`, () => {
    let directory;
    before(() => (directory = run(mpi, '6', '4')));

    it('is found in every kind of message, in time order', () => {
      const { first, firstNaN, lines, unsearched } = json('nan', directory);
      assert.deepEqual(first, firstNaN);
      assert.deepEqual(
        [first.rank, first.location.line, first.element, first.callNumber, first.peer, first.certain],
        [1, lineOf('HALO'), 2, 4, 0, true],
      );
      assert.deepEqual(unsearched, []);
      const sent = lines.filter(({ call }) => call !== 'MPI_Allreduce');
      assert.deepEqual(
        sent.map(({ location, value, element, field }) => [location.line, value, element, field]),
        [
          [lineOf('HALO'), 'nan', 2, null],
          [lineOf('NONBLOCKING'), 'infinity', 0, null],
          [lineOf('PERSISTENT'), 'nan', 1, null],
          [lineOf('EXCHANGE'), 'nan', 0, '[2]'],
          [lineOf('BCAST'), 'nan', 0, null],
          [lineOf('ALLTOALLV'), 'nan', 1, null],
          [lineOf('PUT'), 'nan', 1, null],
        ],
      );
      for (const { ranks, callNumber } of sent) assert.deepEqual([ranks, callNumber], [[1], 4]);
    });

    it('is found in each kind of datatype', async () => {
      const { found } = nanSearchOf((await openRecording(directory)).snapshot);
      assert.deepEqual(
        found
          .filter(({ site }) => site.location.line === lineOf('EXCHANGE'))
          .map((each) => [each.site.stack[1].location.line, nameElement(each)]),
        [
          [lineOf('COLUMN'), '0[2]'],
          [lineOf('STRUCT'), '1 (field2[2])'],
          [lineOf('COMPLEX'), '1 (imag)'],
          [lineOf('EXTENDED'), '1'],
        ],
      );
    });

    it('is named by the report, and by the finding of the reduction that it reaches', () => {
      const place = `element 2 of the 4th call of MPI_Sendrecv at messages.c:${lineOf('HALO')}`;
      assert.ok(
        rankscope(['report', directory]).stdout.includes(`First NaN: rank 1, ${place}, sent to rank 0.`),
      );
      const [finding, ...others] = json('report', directory).findings;
      assert.deepEqual([finding.kind, others], ['reduction-nan', []]);
      assert.ok(finding.message.endsWith(`Earlier, rank 1 sent a NaN in ${place}.`), finding.message);
    });
  });
}

describe('a job that sends no NaN', () => {
  it('has none in its integers, holes and parts that go nowhere', () => {
    const directory = run(OPEN_MPI, '2', '0');
    assert.match(
      rankscope(['nan', directory]).stdout,
      /^No NaN or infinity was sent in a floating-point message\./,
    );
    assert.doesNotMatch(rankscope(['report', directory]).stdout, /NaN/);
  });

  it('is not called free of one where memory could not be read', async () => {
    const { snapshot } = await openRecording(run(MPICH, '1', '0', 'unreadable'));
    const { headlines, unsearched } = findFirstNaN(snapshot);
    assert.deepEqual(headlines, [
      'No NaN or infinity in the messages that were searched, which are not all.',
    ]);
    assert.match(
      unsearched[0],
      new RegExp(`could not read 2 messages of MPI_Send at messages.c:${lineOf('UNREADABLE')}`),
    );
  });
});

describe('a NaN in a long job under default capture', () => {
  let directory, answer;
  before(() => {
    directory = record(OPEN_MPI.launch(1, compile(LATE, OPEN_MPI, ['-O2']))).directory;
    answer = json('nan', directory);
  });

  it('is found after a million calls, is no finding, and has its buffer kept', async () => {
    const { location, callNumber, element, certain } = answer.first;
    assert.deepEqual(
      [location.line, callNumber, element, certain],
      [lineOf('SMALL', LATE), 1_000_003, 3, true],
    );
    assert.deepEqual(json('report', directory).findings, []);
    const cache = new CaptureCache(await openRecording(directory));
    const [{ target }] = (await showFirstNaN(cache, () => null)).headlines;
    const capture = await cache.capture(target.at);
    assert.deepEqual([capture.callNumber, target.row], [1_000_003, 3]);
    assert.ok(Number.isNaN(cache.recording.inlineBytes(capture).getFloat64(8 * 3, true)));
  });

  it('is narrowed to a range in large messages, and kept whole', async () => {
    const { callRange, callNumber, element } = answer.lines[1];
    assert.ok(callRange.from < 700 && callRange.to >= 700, JSON.stringify(callRange));
    assert.equal(element, 2 ** 17 - 1);
    const recording = await openRecording(directory);
    const sites = recording.snapshot.processes[0].sites.filter(({ site }) => site.call === 'MPI_Bcast');
    const { captures } = await recording.captures({ sites: sites.map(({ site }) => site.key), limit: 1000 });
    assert.equal(captures.find((capture) => capture.callNumber === callNumber).capturedSize, 2 ** 20);
  });
});

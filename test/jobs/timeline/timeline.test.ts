import assert from 'node:assert/strict';
import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { recordSeed } from '../../../bench/generated/generate';
import { detailsAt, spanAt } from '../../../extension/features/timeline/details';
import { exportTrace } from '../../../extension/features/timeline/io/trace-export';
import { buildMatrix } from '../../../extension/features/timeline/matrix';
import { drawPicture } from '../../../extension/features/timeline/picture';
import { Timeline } from '../../../extension/features/timeline/timeline';
import { PIXEL } from '../../../extension/features/timeline/views';
import { openRecording } from '../../../extension/recording/recording';
import { json, rankscope, record } from '../../support/cli';
import { compileOpenCl, POCL, withDrivers } from '../../support/opencl';
import { BOTH_MPIS, locationOf, OPEN_MPI, scratch } from '../../support/programs';
import { recordProgram } from '../../support/recordings';
import { exportLimited, exportTo, otf2Of, perfettoOf, readOtf2 } from '../../support/traces';

const SOURCE = 'timeline/exchanges.c';
const ALL = { ranks: null, part: null };
const BUSY_TRIPS = 12000;
const lineOf = (marker) => locationOf(SOURCE, `// ${marker}`).line;
const siteAt = (sites, marker) => sites.find(({ location }) => location.line === lineOf(marker));
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const callsOf = ({ progress }) => progress;
const pictureOf = (timeline, request = {}) =>
  timeline.read({}, (pacer) =>
    drawPicture(timeline, { scope: ALL, time: null, width: 500, ...request }, pacer),
  );

/** A row's spans, as the arrow keys would find them. */
function stepThrough(timeline, row) {
  const spans = [];
  for (
    let span;
    (span = spanAt(timeline, { scope: ALL, row, time: spans.at(-1)?.from ?? -Infinity, reach: 'next' }));
  )
    spans.push(span);
  return spans;
}

for (const mpi of BOTH_MPIS) {
  describe(`the timeline of a job on ${mpi.name}`, () => {
    let directory, recording;
    before(async () => ({ directory, recording } = await recordProgram(mpi, 3, SOURCE)));

    it('is exported to Perfetto with every call, and an arrow from each send to the call that received it', () => {
      const { slices, arrows, metadata, notes } = perfettoOf(directory);
      assert.equal(slices.length, sum(recording.snapshot.processes.map(callsOf)));
      const ring = (from) => Array(3).fill(`${from} MPI_Isend > ${(from + 1) % 3} MPI_Waitall: 8 B, tag 1`);
      assert.deepEqual(
        arrows
          .map(
            ({ from, to, bytes, tag }) =>
              `${from.rank} ${from.name} > ${to.rank} ${to.name}: ${bytes} B, tag ${tag}`,
          )
          .sort(),
        [
          ...[0, 1, 2].flatMap(ring),
          '2 MPI_Send > 0 MPI_Recv: 40 B, tag 7',
          '0 MPI_Send > 2 MPI_Recv: 3 B, tag 2',
          '0 MPI_Send > 2 MPI_Recv: 1 B, tag 3',
          ...Array(2).fill('1 MPI_Start > 0 MPI_Recv: 4 B, tag 4'),
        ].sort(),
      );
      assert.ok(
        arrows.find(({ tag }) => tag === 7).to.args.source.endsWith(`exchanges.c:${lineOf('EARLY')}`),
      );
      assert.equal(arrows.find(({ tag }) => tag === 2).to.args.communicator, 're"versed');
      assert.deepEqual([metadata.complete, notes], [true, []]);
    });

    it("is exported to OTF2 with each communicator's own ranks, and every request closed", () => {
      const { definitions, events } = otf2Of(directory);
      const linesOf = (pattern) =>
        events
          .map(({ kind, location, region, text }) =>
            `${location} ${region} ${kind} ${text}`.replace(/, Request: \d+/, ''),
          )
          .filter((line) => pattern.test(line))
          .sort();
      assert.equal(linesOf(/ ENTER /).length, sum(recording.snapshot.processes.map(callsOf)));
      assert.deepEqual(linesOf(/ undefined (?!LEAVE)/), []);
      assert.deepEqual(linesOf(/versed/), [
        '0 MPI_Bcast MPI_COLLECTIVE_END Operation: BCAST, Communicator: "re"versed", Root: 0 @2, Sent: 0, Received: 3',
        '0 MPI_Send MPI_SEND Receiver: 0 @2, Communicator: "re"versed", Tag: 2, Length: 3',
        '1 MPI_Bcast MPI_COLLECTIVE_END Operation: BCAST, Communicator: "re"versed", Root: 0 @2, Sent: 0, Received: 3',
        '2 MPI_Bcast MPI_COLLECTIVE_END Operation: BCAST, Communicator: "re"versed", Root: 0 @2, Sent: 3, Received: 0',
        '2 MPI_Recv MPI_RECV Sender: 2 @0, Communicator: "re"versed", Tag: 2, Length: 3',
      ]);
      assert.match(linesOf(/Tag: 3/).join('\n'), /^0 .* Receiver: 1 @2,.*\n2 .* Sender: 0 @0,/);
      assert.deepEqual(
        linesOf(/^1 .*MPI_IRECV /),
        Array(3).fill(
          '1 MPI_Waitall MPI_IRECV Sender: 0 @0, Communicator: "MPI_COMM_WORLD", Tag: 1, Length: 8',
        ),
      );
      assert.equal(linesOf(/^2 .*GATHER.*Root: 2 @2, Sent: 4, Received: 12/).length, 1);
      assert.equal(linesOf(/^1 MPI_Wait MPI_REQUEST_CANCELLED/).length, 1);
      assert.equal(linesOf(/MPI_Test NON_BLOCKING_COLLECTIVE_COMPLETE Operation: BARRIER/).length, 3);
      const requests = (pattern) =>
        events
          .filter(({ kind }) => pattern.test(kind))
          .map(({ location, text }) => `${location} ${/Request: (\d+)/.exec(text)[1]}`)
          .sort();
      assert.deepEqual(requests(/(ISEND|_REQUEST)$/), requests(/(COMPLETE|IRECV|CANCELLED)$/));
      assert.match(
        definitions,
        new RegExp(`"MPI_Allreduce".*COLL_ALL2ALL, Paradigm: "MPI".*exchanges.c", Begin: ${lineOf('SUM')},`),
      );
      assert.match(definitions, /RANKSCOPE::COMPLETE\s+Property value +true/);
    });

    it('counts messages and bytes by pair of world ranks, one-sided ones too', () => {
      assert.deepEqual(json('matrix', directory).pairs.map(Object.values), [
        [0, 1, 3, 24],
        [0, 2, 2, 4],
        [1, 0, 2, 8],
        [1, 2, 3, 24],
        [2, 0, 4, 64],
        [2, 1, 2, 20],
      ]);
    });

    it('names the rank that a receive and a collective waited for', () => {
      const { sites, notes } = json('waiting', directory);
      for (const [marker, late, waiters] of [
        ['EARLY', 2, 1],
        ['SUM', 1, 2],
      ]) {
        const { waitedFor, waitedSeconds, seconds, calls, judgedCalls } = siteAt(sites, marker);
        assert.deepEqual([waitedFor[0].rank, judgedCalls], [late, calls]);
        assert.ok(
          waitedSeconds > 0.1 * waiters && waitedSeconds <= seconds,
          `${waitedSeconds} of ${seconds}`,
        );
      }
      assert.equal(siteAt(sites, 'LATE').waitedSeconds, 0);
      assert.deepEqual(notes, []);
    });

    it("leads from a call to that very call's buffer, and from a receive to what was sent", async () => {
      const timeline = new Timeline(recording);
      const picture = await pictureOf(timeline);
      assert.deepEqual(
        [picture.rows.map(({ label }) => label), picture.arrows.length, picture.notes],
        [['Rank 0', 'Rank 1', 'Rank 2'], 14, []],
      );
      assert.ok(!picture.pixels.some((pixel) => pixel & PIXEL.sampled));
      const valuesAt = async (name, linkOf) => {
        const values = [];
        for (const { from } of stepThrough(timeline, 1)
          .filter((span) => span.name === name)
          .slice(0, 3)) {
          const request = { scope: ALL, row: 1, time: from + 1e-9, reach: 0 };
          const link = linkOf(await timeline.read({}, (pacer) => detailsAt(timeline, request, pacer)));
          const { captures } = await recording.captures({
            processes: [link.process],
            id: link.capture,
            limit: 1,
          });
          values.push(new Int32Array((await recording.payload(captures[0])).buffer).join(' '));
        }
        return values;
      };
      assert.deepEqual(await valuesAt('MPI_Isend', ({ buffers }) => buffers[0]), ['1 100', '1 101', '1 102']);
      assert.deepEqual(await valuesAt('MPI_Irecv', ({ buffers }) => buffers[0]), ['0 100', '0 101', '0 102']);
      assert.deepEqual(await valuesAt('MPI_Start', ({ buffers }) => buffers[0]), ['0', '0']);
      assert.deepEqual(await valuesAt('MPI_Waitall', ({ messages }) => messages[0].buffer), [
        '0 100',
        '0 101',
        '0 102',
      ]);
    });
  });
}

describe('the timeline of a sampled job', () => {
  let directory, recording, busy;
  before(async () => {
    ({ directory, recording } = await recordProgram(OPEN_MPI, 3, SOURCE, { args: ['busy'] }));
    busy = recording.snapshot.processes[1];
  });

  it('accounts for each call that was not kept, in both exports, and says so', () => {
    const { slices, metadata, notes, said } = perfettoOf(directory);
    const marked = slices.filter(({ cat }) => cat === 'sampled');
    assert.ok(busy.dropped > BUSY_TRIPS / 2);
    assert.equal(sum(marked.map(({ args }) => args.calls)), busy.dropped);
    assert.deepEqual([...new Set(marked.map(({ rank }) => rank))], [1]);
    assert.deepEqual([metadata.complete, notes.length], [false, 2]);
    assert.match(said, /calls were not kept, on rank 1[^]*Messages of rank 1 are missing from/);

    const { definitions, events } = otf2Of(directory);
    const counts = events.filter(
      ({ kind, region }) => region === 'calls not kept' && kind.startsWith('PARAMETER'),
    );
    assert.equal(sum(counts.map(({ text }) => Number(/Value: (\d+)/.exec(text)[1]))), busy.dropped);
    assert.deepEqual(
      events.filter(({ kind, region }) => kind !== 'LEAVE' && !region),
      [],
    );
    assert.match(
      definitions,
      /calls were not kept[^]*Messages of rank 1[^]*COMPLETE\s+Property value +false/,
    );
  });

  it('keeps the matrix exact, and gives waiting time only for the calls that it could judge', () => {
    const pair = json('matrix', directory).pairs.find(({ sender, receiver }) => sender === receiver);
    assert.deepEqual(pair, { sender: 1, receiver: 1, messages: BUSY_TRIPS, bytes: 4 * BUSY_TRIPS });
    const { stdout, stderr } = rankscope(['waiting', directory]);
    assert.match(stdout, /MPI_Sendrecv .* 12,000 .* \d\d% +≥ /);
    assert.match(stderr, /Messages of rank 1 are missing/);
  });

  it('marks the calls that were not kept, also those that it drops to limit its memory', async () => {
    const timeline = new Timeline(recording, 1000);
    const { pixels, width, notes } = await pictureOf(timeline);
    assert.ok(pixels.subarray(width, 2 * width).some((pixel) => pixel & PIXEL.sampled));
    assert.match(notes.at(-1), /holds 1,000 calls and messages/);
    const spans = stepThrough(timeline, 1);
    assert.ok(spans.length <= 1000, `${spans.length}`);
    const counts = spans.map(({ kind, name }) => (kind === 'sampled' ? parseInt(name.replace(',', '')) : 1));
    assert.equal(sum(counts), busy.progress);
  });

  it('names a rank that left no record', () => {
    const copy = scratch();
    cpSync(directory, copy, { recursive: true });
    const processes = path.join(copy, 'processes');
    rmSync(
      path.join(
        processes,
        readdirSync(processes).find((name) => name.startsWith(`${busy.pid}-`)),
      ),
      { recursive: true },
    );
    const { definitions, said } = otf2Of(copy);
    assert.match(definitions, /LOCATION +1 .*Events: 0, Group: "A rank that left no record"/);
    assert.match(said, /Only ranks 0, 2 of 3 left a record/);
  });

  it('leaves no file when it is cancelled, out of room or refused', async () => {
    const folder = scratch();
    for (const format of ['perfetto', 'otf2'] as const) {
      const controller = new AbortController();
      const out = path.join(folder, `trace.${format}`);
      const work = { signal: controller.signal, report: () => controller.abort() };
      await assert.rejects(exportTrace(directory, format, out, work), { name: 'AbortError' });
      const limited = exportLimited('-f 16', directory, format, out);
      assert.match(
        `${limited.status} ${limited.stderr}`,
        /^2 rankscope: \S+ cannot be written \(.*too large/i,
      );
    }
    const missing = exportTo(directory, 'otf2', path.join(folder, 'out'), {
      env: { RANKSCOPE_OTF2_LIBRARY: path.join(folder, 'libotf2.so') },
    });
    assert.match(
      `${missing.status} ${missing.stderr}`,
      /^2 .*Version 3 of the OTF2 library was not found.*Install it/,
    );
    assert.deepEqual(readdirSync(folder), []);

    writeFileSync(path.join(folder, 'traces.def'), 'mine');
    assert.match(exportTo(directory, 'otf2', folder).stderr, /traces.def exists already/);
    assert.deepEqual(readdirSync(folder), ['traces.def']);
  });
});

describe('the timeline of other jobs', () => {
  it('ends with the call that each rank of a deadlock never left', async () => {
    const { directory } = await recordProgram(OPEN_MPI, 3, SOURCE, { args: ['stuck'], exitCode: 123 });
    const { slices, metadata } = perfettoOf(directory);
    const stuck = slices.filter(({ args }) => args.unfinished);
    assert.deepEqual(
      stuck.map(({ rank, name, args }) => `${rank} ${name} ${args.peer}`),
      ['0 MPI_Recv 1', '1 MPI_Recv 2', '2 MPI_Recv 0'],
    );
    assert.equal(metadata.complete, false);
    const anchor = path.join(scratch(), 'stuck.otf2');
    assert.equal(exportTo(directory, 'otf2', anchor).status, 0);
    assert.equal(readOtf2(anchor).events.filter(({ text }) => text.includes('"unfinished"')).length, 3);
  });

  it('puts OpenCL commands on their queue, each after the call that enqueued it', async () => {
    const { directory } = record([compileOpenCl('counting.c'), 'ordered'], { env: withDrivers(POCL) });
    const { slices } = perfettoOf(directory);
    const launches = slices.filter(({ name }) => name === 'count');
    assert.deepEqual(
      launches.map(({ track }) => track),
      Array(20).fill('queue 0'),
    );
    const calls = slices.filter(
      ({ name, args }) => name.startsWith('cl') && args.source === launches[0].args.source,
    );
    // A command's time is known to the microsecond.
    launches.forEach(({ begin }, index) => assert.ok(begin > calls[index].begin - 2000));
    assert.ok(launches.at(-1).end <= slices.findLast(({ track }) => track === 'thread 0').end);

    const { definitions, events } = otf2Of(directory);
    assert.match(definitions, /"queue 0", Type: ACCELERATOR_STREAM/);
    assert.match(definitions, /Name: "count".*Paradigm: "OpenCL"/);
    assert.equal(events.filter(({ kind, region }) => kind === 'ENTER' && region === 'count').length, 20);
    const { rows } = await pictureOf(new Timeline(await openRecording(directory)));
    assert.deepEqual(
      rows.slice(0, 2).map(({ label }) => label),
      ['Rank 0', 'queue 0'],
    );
    assert.match(rankscope(['matrix', directory]).stderr, /No process called MPI/);
  });
});

describe('the timeline of a generated job of 300 ranks', () => {
  const [RANKS, STEPS] = [300, 2];
  let directory, recording;
  before(async () => {
    directory = await (await recordSeed(scratch(), { steps: STEPS }))(RANKS);
    recording = await openRecording(directory);
  });

  it('has a row for each range of ranks, which leads to its ranks', async () => {
    const timeline = new Timeline(recording);
    const { rows, notes } = await pictureOf(timeline);
    assert.deepEqual([rows.length, rows[0].label, rows.at(-1).label], [19, 'Ranks 0–15', 'Ranks 288–299']);
    assert.match(notes[0], /generated/);
    const last = await pictureOf(timeline, { scope: { ranks: null, part: rows.at(-1).part } });
    assert.deepEqual([last.rows.length, last.rows[0].label, last.messages], [12, 'Rank 288', 2 * 11 * STEPS]);
  });

  it('sums the matrix by blocks, and loses no message', async () => {
    const matrixOf = (range) =>
      buildMatrix(recording.snapshot, { world: 0, senders: range, receivers: range }, 64);
    const whole = await matrixOf(null);
    assert.deepEqual(
      [whole.senders.step, whole.messages[0], sum(whole.messages)],
      [8, 2 * 7 * STEPS, 2 * RANKS * STEPS],
    );
    assert.deepEqual([...(await matrixOf({ first: 298, last: 400 })).messages], [0, STEPS, STEPS, 0]);
  });

  it('is exported as OTF2 with fewer open files than ranks, and labelled as generated', () => {
    const anchor = path.join(scratch(), 'many.otf2');
    assert.equal(exportLimited('-n 64', directory, 'otf2', anchor).status, 0);
    const { definitions, events } = readOtf2(anchor);
    assert.match(definitions, /This recording is generated/);
    assert.equal(events.filter(({ kind }) => kind === 'MPI_IRECV').length, 2 * RANKS * STEPS);
  });
});

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { checkMatchedCalls } from '../../../extension/features/misuse/matched-calls';
import { reductionSites } from '../../../extension/features/reductions/calls';
import { checkReductions } from '../../../extension/features/reductions/findings/check-reductions';
import {
  END_REASON,
  EVENT_KIND,
  IN_BLOCK,
  IN_BUFFER,
  IN_CALL,
  IN_CAPTURE_RECORD,
  IN_EVENT_RECORD,
  IN_EVENT_SIDE,
  IN_JOURNAL_STATE,
  IN_PROCESS_HEADER,
  IN_RECORD_HEADER,
  IN_STATE_FILE,
  RECORD_KIND,
  SIZE_OF_CAPTURE_RECORD,
  SIZE_OF_EVENT_RECORD,
} from '../../../extension/generated/format';
import { openRecording } from '../../../extension/recording/recording';
import { OPEN_MPI } from '../../support/programs';
import { recordProgram } from '../../support/recordings';
import { SEEDED } from '../../support/reducers';

const ROUNDS = Number(process.env.RANKSCOPE_ROUNDS ?? 120);
const SIDES = [IN_EVENT_RECORD.send, IN_EVENT_RECORD.receive];
const EVENT_FIELDS = [
  ...['sequence', 'site', 'communicator', 'op'].map((field) => IN_EVENT_RECORD[field]),
  ...SIDES.flatMap((side) =>
    ['count', 'datatype', 'peer', 'tag'].map((field) => side + IN_EVENT_SIDE[field]),
  ),
];
const CAPTURE_FIELDS = [
  ...['sequence', 'site', 'communicator', 'peer', 'op'].map(
    (field) => IN_CAPTURE_RECORD.call + IN_CALL[field],
  ),
  IN_CAPTURE_RECORD.buffer + IN_BUFFER.datatype,
];

/** A short job's history is all in its state file. The records are views of `state`. */
function recordsOf(state, kind) {
  const written = state.readUInt32LE(IN_PROCESS_HEADER.history + IN_JOURNAL_STATE.written);
  const records = [];
  for (let rest = state.subarray(IN_STATE_FILE.historyStage).subarray(0, written); rest.length > 0;) {
    const size = rest.readUInt32LE(IN_RECORD_HEADER.size);
    if (rest.readUInt32LE(IN_RECORD_HEADER.kind) === kind) records.push(rest.subarray(0, size));
    rest = rest.subarray(size);
  }
  return records;
}

const pick = (items, number) => items[number % items.length];
const nudge = (record, offset, by) => (record[offset] += by);

/** Each takes the records of one kind, and three numbers. */
const EVENT_CHANGES = [
  (events, [a, b], by) => nudge(pick(events, a), pick(EVENT_FIELDS, b), by),
  (events, [a], by) => {
    const withBlocks = events.filter(({ length }) => length > SIZE_OF_EVENT_RECORD);
    if (withBlocks.length > 0) nudge(pick(withBlocks, a), SIZE_OF_EVENT_RECORD + IN_BLOCK.count, by);
  },
  (events, [a, b], by) => {
    const messages = events.filter(
      (record) => record.readUInt16LE(IN_EVENT_RECORD.kind) === EVENT_KIND.message,
    );
    const field = pick([IN_EVENT_SIDE.count, IN_EVENT_SIDE.datatype], b);
    nudge(pick(messages, a), IN_EVENT_RECORD.send + field, by);
  },
  // A call comes earlier, with its completion.
  (events, [a, b]) => {
    const start = a % events.length;
    const run = events.slice(start, start + 2 + (b % 5));
    if (run.some(({ length }) => length > SIZE_OF_EVENT_RECORD)) return;
    const copies = run.map((record) => Buffer.from(record));
    run.forEach((record, index) => record.set(pick(copies, index + 1 + (b & 1))));
  },
  (events, [a]) => {
    const record = pick(events, a);
    record.writeUInt16LE(EVENT_KIND.end, IN_EVENT_RECORD.kind);
    record.writeUInt32LE(END_REASON.busy, IN_EVENT_RECORD.operation);
  },
];
const CAPTURE_CHANGES = [
  (captures, [a, b], by) => nudge(pick(captures, a), pick(CAPTURE_FIELDS, b), by),
  (captures, [a, b], by) => {
    const bytes = pick(captures, a).subarray(SIZE_OF_CAPTURE_RECORD);
    nudge(bytes, b % bytes.length, by);
  },
  (captures, [a, b]) => {
    const record = pick(captures, a);
    const at = IN_CAPTURE_RECORD.buffer + IN_BUFFER.captured;
    record.writeUInt32LE(b % (1 + record.readUInt32LE(at)), at);
  },
];

describe("the addon's screens", () => {
  let directory, states;

  before(async () => {
    const job = await recordProgram(OPEN_MPI, 3, 'misuse/screened.c');
    directory = job.directory;
    const folders = readdirSync(path.join(directory, 'processes'));
    states = job.recording.snapshot.processes
      .map(({ pid }) =>
        path.join(
          directory,
          'processes',
          folders.find((name) => name.startsWith(`${pid}-`)),
          'state',
        ),
      )
      .map((file) => ({ file, bytes: readFileSync(file) }));
  });

  /** Runs a check with the screens, and with ones that doubt everything. Tells whether the real ones passed it all. */
  async function compare(check) {
    const recording = await openRecording(directory);
    const { screens, snapshot } = recording;
    const run = (changed) => {
      recording.screens = { doubtedCells: screens.doubtedCells, ...changed };
      return check(recording)();
    };
    let passed = false;
    const screened = await run({
      async *events(...given) {
        const digests = yield* screens.events(...given);
        passed = digests !== null;
        return digests;
      },
      async *reductions(...given) {
        const result = yield* screens.reductions(...given);
        passed = result.doubtedSites.length === 0;
        return result;
      },
    });
    const doubting = (value) => () => ({ next: () => ({ done: true, value }) });
    const doubtedSites = reductionSites(snapshot).map(({ key }) => key);
    const whole = await run({
      events: doubting(null),
      reductions: doubting({ doubtedSites, reductions: 0, calls: 0, cut: 0 }),
    });
    assert.deepEqual(screened, whole);
    return { passed, kinds: whole.findings.map(({ kind }) => kind) };
  }

  /** Returns the kinds of finding that the changes led to, and how many changed recordings the screen passed. */
  async function compareChanged(check, kind, changes) {
    const change = fc.tuple(
      fc.nat(2),
      fc.constantFrom(...changes),
      fc.tuple(fc.nat(), fc.nat()),
      fc.constantFrom(1, -1),
    );
    const outcome = { kinds: new Set(), passed: 0 };
    const property = fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 2 }), async (chosen) => {
      const copies = states.map(({ bytes }) => Buffer.from(bytes));
      for (const [process, apply, ...numbers] of chosen) apply(recordsOf(copies[process], kind), ...numbers);
      states.forEach(({ file }, index) => writeFileSync(file, copies[index], { flag: 'r+' }));
      const { passed, kinds } = await compare(check);
      outcome.passed += Number(passed);
      for (const found of kinds) outcome.kinds.add(found);
    });
    await fc.assert(property, { ...SEEDED, numRuns: ROUNDS, unbiased: true, endOnFailure: true });
    return outcome;
  }

  it('pass a correct job', async () => {
    for (const check of [checkMatchedCalls, checkReductions])
      assert.deepEqual(await compare(check), { passed: true, kinds: [] });
  });

  it('hide no fault of messages and collectives', async () => {
    const { kinds, passed } = await compareChanged(checkMatchedCalls, RECORD_KIND.event, EVENT_CHANGES);
    for (const kind of [
      'potential-deadlock',
      'collective-mismatch',
      'type-mismatch',
      'truncation',
      'unreceived-message',
    ])
      assert.ok(kinds.has(kind), kind);
    assert.ok(passed > ROUNDS / 10, `${passed} passed`);
  });

  it('hide no fault of reductions', async () => {
    const { kinds, passed } = await compareChanged(checkReductions, RECORD_KIND.capture, CAPTURE_CHANGES);
    assert.ok(kinds.has('reduction-wrong-result'));
    assert.ok(passed > ROUNDS / 10, `${passed} passed`);
  });
});

import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { OPEN_MPI } from '../../support/programs';
import { capturesOf, recordProgram, sitesOf } from '../../support/recordings';

const busy = (steps, elements, ...flags) =>
  recordProgram(OPEN_MPI, 2, 'probe/busy.c', { args: [`${steps}`, `${elements}`], flags });

function inputs(recording, rank, call = 'MPI_Allreduce') {
  const process = recording.snapshot.processes[rank];
  const sites = sitesOf(process, call).map(({ site }) => site.key);
  return capturesOf(recording, { sites, processes: [process.id], direction: 'send' });
}

describe('sampled capture of a busy job', () => {
  const STEPS = 100_000;
  let recording;
  before(async () => ({ recording } = await busy(STEPS, 1)));

  it('counts exactly, and says what it dropped', () => {
    const { processes, dropped, complete } = recording.snapshot;
    const totals = processes.map((process) => sitesOf(process, 'MPI_Allreduce')[0]);
    for (const { calls, bytesSent, bytesReceived } of totals) {
      assert.deepEqual([calls, bytesSent, bytesReceived], [STEPS, 4 * STEPS, 4 * STEPS]);
    }
    assert.ok(complete && dropped > STEPS && dropped < 2 * STEPS, `${dropped} dropped`);
  });

  it('keeps the first calls, some between and the newest, each with its own data', async () => {
    const kept = await inputs(recording, 0);
    for (const { values, callNumber } of kept) assert.deepEqual(values, [callNumber]);
    const numbers = kept.map(({ callNumber }) => callNumber);
    assert.deepEqual([numbers[1999], ...numbers.slice(-2)], [2000, STEPS - 1, STEPS]);
    assert.ok(numbers.some((number) => number > STEPS / 4 && number < STEPS - 100));
    assert.equal(new Set(numbers).size, numbers.length);
  });

  it('keeps mostly the same instances on each rank', async () => {
    const thinned = async (rank) =>
      (await inputs(recording, rank)).slice(2100, -64).map(({ sequence }) => sequence);
    const [first, second] = [await thinned(0), new Set(await thinned(1))];
    const shared = first.filter((sequence) => second.has(sequence)).length;
    assert.ok(shared > 0.6 * first.length, `${shared} of ${first.length}`);
  });

  it('keeps every call of a quiet site beside it', async () => {
    assert.equal((await inputs(recording, 0, 'MPI_Bcast')).length, STEPS / 1000);
  });

  it('pages by time, sequence and position to the same captures', async () => {
    const { captures: all, total } = await recording.captures({ limit: Infinity });
    const ids = async (query) =>
      (await recording.captures(query)).captures.map(({ process, id }) => [process.id, id]);
    const expected = (list) => list.map(({ process, id }) => [process.id, id]);
    assert.equal(total, all.length);
    assert.deepEqual(await ids({ skip: 4000, limit: 50 }), expected(all.slice(4000, 4050)));
    assert.deepEqual(await ids({ newestFirst: true, limit: 9 }), expected(all.slice(-9).reverse()));
    const { time, communicator, process, id } = all[5001];
    assert.deepEqual(
      await ids({ since: time, limit: 20 }),
      expected(all.filter((c) => c.time >= time).slice(0, 20)),
    );
    assert.deepEqual(
      await ids({ communicator, sequences: { from: 999, to: 1002 }, limit: 99 }),
      expected(all.filter(({ sequence }) => sequence >= 999 && sequence <= 1002)),
    );
    assert.deepEqual(await ids({ processes: [process.id], id, limit: 9 }), [[process.id, id]]);
  });
});

describe('budgets', () => {
  it('cuts large buffers and counts the cuts', async () => {
    const { recording } = await busy(3, 700_000);
    const sizes = (await inputs(recording, 0)).map(({ size, capturedSize }) => [size, capturedSize]);
    assert.deepEqual(
      [sizes[0], sizes[2]],
      [
        [2_800_000, 2_800_000],
        [2_800_000, 65_536],
      ],
    );
    assert.ok(recording.snapshot.cut >= 4);
  });

  it("shares a process's bytes among its busy sites, and keeps the first calls of each whole", async () => {
    const { recording } = await recordProgram(OPEN_MPI, 1, 'probe/many_busy_sites.c');
    const sent = await capturesOf(recording, { direction: 'send' });
    // Each site's own allowance alone would keep 256.
    assert.ok(sent.length < 20 * 64, `${sent.length} kept`);
    assert.ok(sent.every(({ size, capturedSize }) => size === capturedSize));
    assert.equal(sent.filter(({ values }) => values[0] <= 10).length, 20 * 10);
  });

  it('loses nothing under full capture', async () => {
    const { recording } = await busy(10_000, 1, '--capture', 'full');
    const numbers = (await inputs(recording, 1)).map(({ values }) => values[0]);
    assert.deepEqual(
      numbers,
      Array.from({ length: 10_000 }, (_, index) => index + 1),
    );
    assert.deepEqual([recording.snapshot.dropped, recording.snapshot.cut], [0, 0]);
  });

  it('stays within the disk budget by keeping the start and the end', async () => {
    const { recording, directory } = await busy(4000, 1000, '--capture', 'full', '--budget', '8');
    const files = readdirSync(directory, { recursive: true }).map((file) =>
      statSync(path.join(directory, file)),
    );
    const bytes = files.reduce((sum, { size }) => sum + size, 0);
    assert.ok(bytes < 8 * 2 ** 20, `${bytes} bytes`);
    const numbers = (await inputs(recording, 0)).map(({ values }) => values[999]);
    assert.deepEqual([numbers[0], numbers.at(-1)], [1, 4000]);
    const { dropped, complete } = recording.snapshot;
    // One rank may have evicted a segment more than the other.
    const kept = numbers.length + (await inputs(recording, 1)).length;
    assert.ok(complete && Math.abs(dropped - (2 * 4000 - kept)) < 20, `${dropped}, ${kept}`);
  });
});

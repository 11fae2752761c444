import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { removeOwnFiles } from '../../../extension/launch/own-files';
import { openRecording } from '../../../extension/recording/recording';
import { diskUse } from '../../support/budget';
import { json, record } from '../../support/cli';
import { compile, MPICH } from '../../support/programs';
import { capturesOf } from '../../support/recordings';

// One rank a launch, so that nothing spins.
const line = (source, args) => `${MPICH.launch(1, compile(source, MPICH)).join(' ')} ${args}`;
const repeat = (times, command, separator = ';') => [
  'sh',
  '-c',
  `for i in $(seq ${times}); do ${command} ${separator} done; wait`,
];
const within = (budget) => ({ flags: ['--capture', 'full', '--budget', `${budget}`] });

// In a batch job, even this machine's ranks record through a relay.
const WAYS = { 'written directly': {}, relayed: { PBS_JOBID: '1' } };

for (const [way, env] of Object.entries(WAYS)) {
  describe(`the disk budget of a recording that is ${way}`, () => {
    for (const [order, separator] of Object.entries({ 'one after another': ';', 'side by side': '&' })) {
      it(`bounds launches ${order}, and leaves each its counts, first buffer and last buffer`, async () => {
        const script = repeat(5, line('probe/busy.c', '1500 1000'), separator);
        const { directory, stderr } = record(script, { ...within(12), env });
        assert.ok(diskUse(directory) <= 12, `${diskUse(directory)} MiB`);
        assert.match(stderr, /The disk budget had no room for the history of [\d,]+ calls/);
        const recording = await openRecording(directory);
        const { processes, gaps } = recording.snapshot;
        assert.deepEqual([processes.length, gaps], [5, []]);
        for (const { id, sites, dropped } of processes) {
          const { site, calls } = sites.find((each) => each.site.call === 'MPI_Allreduce');
          const sums = await capturesOf(recording, {
            processes: [id],
            sites: [site.key],
            direction: 'receive',
          });
          assert.deepEqual([calls, sums[0].values[999], sums.at(-1).values[999]], [1500, 1, 1500]);
          assert.ok(Math.abs(1500 - dropped - sums.length) < 50, `${dropped} dropped, ${sums.length} kept`);
        }
      });
    }

    it('counts the processes for which there is no room, and lets them run', () => {
      const script = repeat(8, line('probe/type_per_step.c', '40 1000 $i'));
      const { directory, stdout } = record(script, { ...within(3), env });
      assert.equal(stdout, 'done\n'.repeat(8));
      assert.ok(diskUse(directory) <= 3, `${diskUse(directory)} MiB`);
      const { complete, gaps, ranks, findings } = json('report', directory);
      const [, unrecorded] =
        /(\d) process(?:es)? ran unrecorded.*budget of 3/.exec(gaps.join()) ?? assert.fail(gaps.join());
      assert.match(gaps.join(), /some derived datatypes and their buffers are not listed/);
      assert.deepEqual([complete, findings, ranks.length + Number(unrecorded)], [false, [], 8]);
      assert.deepEqual(new Set(ranks.map(({ calls }) => calls.MPI_Sendrecv)), new Set([40]));
    });
  });
}

describe('the disk budget', () => {
  it('leaves each launch its last buffer, wherever in a segment that falls', async () => {
    const { directory } = record(repeat(16, line('probe/busy.c', '$((600 + i)) 1000')), within(24));
    const recording = await openRecording(directory);
    const lastSums = [];
    for (const { id, sites } of recording.snapshot.processes) {
      const { site } = sites.find((each) => each.site.call === 'MPI_Allreduce');
      const sums = await capturesOf(recording, { processes: [id], sites: [site.key], direction: 'receive' });
      lastSums.push(sums.at(-1).values[999]);
    }
    assert.deepEqual(
      lastSums,
      Array.from({ length: 16 }, (_, index) => 601 + index),
    );
  });

  it('cuts a buffer that is larger than it', async () => {
    const { directory } = record(repeat(1, line('probe/busy.c', '2 2000000')), within(4));
    assert.ok(diskUse(directory) <= 4, `${diskUse(directory)} MiB`);
    const recording = await openRecording(directory);
    const { values, size } = (await capturesOf(recording)).at(-1);
    assert.deepEqual([recording.snapshot.cut, size, new Set(values)], [4, 8_000_000, new Set([2])]);
  });

  it('pays once for a large datatype that many processes make', async () => {
    const { directory } = record(repeat(3, line('probe/type_per_step.c', '20 1000')));
    const folder = path.join(directory, 'datatypes');
    const files = readdirSync(folder);
    assert.equal(files.length, 20);
    assert.ok(!readdirSync(directory, { recursive: true }).some((file) => file.endsWith('facts-0')));
    const recording = await openRecording(directory);
    const sent = await capturesOf(recording, { direction: 'send' });
    assert.deepEqual([sent.length, recording.snapshot.complete], [60, true]);
    for (const { datatype, values } of sent) {
      assert.deepEqual(
        datatype.blocks.map(({ offset }) => offset / 4),
        values,
      );
    }

    rmSync(path.join(folder, files[0]));
    assert.match(json('report', directory).gaps.join(), /damaged: a datatype's blocks are missing/);
    assert.ok(await removeOwnFiles(directory));
  });
});

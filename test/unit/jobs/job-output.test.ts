import assert from 'node:assert/strict';
import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { LABELS, plainOutput, RankMarkFilter, splitByRank } from '../../../extension/core/job-output';
import { Scrollback } from '../../../extension/launch/scrollback';
import { OutputWriter, outputShareOf, readOutput } from '../../../extension/recording/output-files';
import { scratch } from '../../support/programs';

const mark = (rank) => `\x1b_R${rank}\x1b\\`;
const split = (bytes, label = LABELS.openMpi) => Object.fromEntries(splitByRank(bytes, label));

describe("a job's output", () => {
  it('reaches the terminal unchanged, wherever a mark or a read cuts it', () => {
    const pieces = fc.array(fc.constantFrom('a', '\n', '\x1b', '[1m', '\xc3', '_', '7', mark(0), mark(123)));
    const property = fc.property(pieces, fc.integer({ min: 1, max: 9 }), (written, size) => {
      const filter = new RankMarkFilter();
      const reads = written.join('').match(new RegExp(`[^]{1,${size}}`, 'g')) ?? [];
      const shown = reads.map((read) => filter.write(read)).join('') + filter.end();
      assert.equal(shown, written.filter((piece) => !piece.includes('R')).join(''));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('is split by marks, also within a line', () => {
    assert.deepEqual(split(`${mark(1)}a${mark(0)}[1,7]<stdout>:c\n${mark(1)}b\nBAD TERMINATION\n`), {
      0: '[1,7]<stdout>:c\n',
      1: 'ab\n',
      null: 'BAD TERMINATION\n',
    });
  });

  it("is split by each launcher's labels", () => {
    assert.deepEqual(split('[1,0]<stdout>:a[1,12]<stderr>:b\n[1,0]<stdout>:c\n'), { 0: 'ac\n', 12: 'b\n' });
    assert.deepEqual(split('[1,2][vm:29]<stdout>: a\n[3]<stdout>: b\n'), { 2: ' a\n', 3: ' b\n' });
    assert.deepEqual(split('Thu Jan  1 03:14:27 2026[1,0]<stdout>:a\n'), {
      0: 'Thu Jan  1 03:14:27 2026 a\n',
    });
    assert.deepEqual(split('[0] x[1] = 2\n[1] b\n', LABELS.hydra), { 0: 'x[1] = 2\n', 1: 'b\n' });
    assert.deepEqual(split(' 9: a\n10: 3: b\n', LABELS.slurm), { 9: 'a\n', 10: '3: b\n' });
    assert.deepEqual(split('[0] a\n1: b\n'), { null: '[0] a\n1: b\n' });
  });

  it('is plain text in a document', () => {
    assert.equal(plainOutput('\x1b[1;31mé\x1b[0m\r\r\n10%\r99%\r\n\x1b]0;title\x07a\0'), 'é\n99%\na\\u0000');
  });

  it('keeps its start and its newest lines within its share, and counts the rest', async () => {
    const directory = scratch();
    const writer = await OutputWriter.create(directory, 4000);
    const whole = Array.from({ length: 5000 }, (_, line) => `line ${line}\n`).join('');
    for (const chunk of whole.match(/[^]{1,1700}/g)) writer.write(Buffer.from(chunk));
    writer.close();
    const sizes = readdirSync(directory).map((name) => statSync(path.join(directory, name)).size);
    assert.ok(sizes.reduce((sum, size) => sum + size) <= 4000);
    const [start, newest, ...others] = await readOutput(directory, writer.bytes);
    assert.deepEqual([start.bytes, newest.leftOut, others], [whole.slice(0, 1000), 0, []]);
    assert.equal(newest.bytes, whole.slice(1000 + start.leftOut));
    assert.match(newest.bytes, /^line \d+\n[^]{1980,}/);
    assert.deepEqual([outputShareOf(512 << 20), outputShareOf(0)], [8 << 20, 32 << 20]);
  });

  it('says how much is missing after a write has failed', async () => {
    const directory = scratch();
    const writer = await OutputWriter.create(directory, 16);
    writeFileSync(path.join(directory, 'output-4'), '');
    writer.write(Buffer.from('0123456'));
    rmSync(path.join(directory, 'output-4'));
    writer.write(Buffer.from('789'));
    assert.deepEqual(await readOutput(directory, writer.bytes), [{ bytes: '0123', leftOut: 6 }]);
  });

  it('is replayed from its newest part, and asks the terminal nothing twice', () => {
    const scrollback = new Scrollback();
    const replay = () => {
      let shown = '';
      scrollback.follow((text) => (shown += text))();
      return shown;
    };
    scrollback.add('a\x1b[6nb\n');
    assert.deepEqual([replay(), replay()], ['a\x1b[6nb\n', 'ab\n']);
    scrollback.add(`${'line\n'.repeat(1 << 18)}last`);
    assert.match(replay(), /^.*earlier output is left out.*\r\n(line\n){1000,110000}last$/);
  });
});

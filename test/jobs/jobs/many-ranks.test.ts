import assert from 'node:assert/strict';
import { recordSeed } from '../../../bench/generated/generate';
import { oddRankOf } from '../../../bench/generated/placement';
import { json, rankscope, record } from '../../support/cli';
import { compile, OPEN_MPI, scratch, sourcePath } from '../../support/programs';

function printed(...args) {
  const { status, stdout, stderr } = rankscope(args);
  assert.equal(status, 0, stderr);
  return { stdout, stderr, lines: stdout.split('\n').length };
}

describe('64 real ranks', () => {
  const RANKS = 64;
  const STEPS = 5;
  let directory;
  before(() => {
    const program = compile(sourcePath('../../bench/programs/ring.c'), OPEN_MPI);
    ({ directory } = record(OPEN_MPI.launch(RANKS, program, `${STEPS}`, 'faulty')));
  });

  it('are all counted, and their faults are each reported once', () => {
    const { complete, ranks, findings } = json('report', directory);
    assert.equal(complete, true);
    assert.deepEqual(
      ranks.map(({ rank, calls }) => [rank, calls.MPI_Isend, calls.MPI_Allreduce]),
      Array.from({ length: RANKS }, (_, rank) => [rank, 2 * STEPS, STEPS]),
    );
    assert.deepEqual(findings.map(({ kind, ranks }) => [kind, ranks.length]).sort(), [
      ['reduction-nan', 1],
      ['unreceived-message', RANKS],
    ]);
  });

  it('have each input of a reduction kept, and summed', () => {
    const [first] = json('reductions', directory, '--limit', '1');
    const inputs = Array.from({ length: RANKS }, (_, rank) => (rank === 1 ? 0 : rank + 1));
    assert.deepEqual(
      first.ranks.map(({ input }) => input[0]),
      inputs,
    );
    assert.deepEqual(first.expected, [inputs.reduce((a, b) => a + b)]);
  });

  it('are listed by range, or one by one when asked', () => {
    assert.match(printed('report', directory).stdout, /^0–63 +\S+ +\d+ +exited/m);
    assert.equal(
      printed('report', directory, '--all-ranks').stdout.match(/^ *\d+ .* exited/gm).length,
      RANKS,
    );
  });
});

describe('a generated recording', () => {
  const LABEL = /This recording is generated: no such job ran/;
  let generateFaulty;
  before(
    async () => (generateFaulty = await recordSeed(scratch(), { steps: 2, fate: 'faulty', openCl: true })),
  );

  it('of 4,096 ranks is reported on one screen, which names the rank at fault', async () => {
    const { stdout, lines } = printed('report', await generateFaulty(4096));
    assert.match(stdout, LABEL);
    assert.match(stdout, /^0–4095 +64 hosts/m);
    assert.match(stdout, new RegExp(`[Rr]ank ${oddRankOf(4096)}\\b.*\\[reduction-nan\\]`));
    assert.equal(stdout.match(/\[[a-z-]+\]$/gm).length, 2);
    assert.ok(lines < 60, stdout);
  });

  it('has short listings, each labelled', async () => {
    const faulty = await generateFaulty(409);
    for (const [command, pattern, ...flags] of [
      ['reductions', new RegExp(`rank ${oddRankOf(409)} +NaN`)],
      ['objects', /^0–408 /m],
      ['buffers', /^Showing 20 of [\d,]+ buffers/m, '--call', 'MPI_Bcast'],
    ]) {
      const { stdout, stderr, lines } = printed(command, faulty, ...flags);
      assert.match(stdout, pattern);
      assert.match(stderr, LABEL);
      assert.ok(lines < 120, stdout);
    }
    // Which buffers come first, and so how many rows they have, depends on how the ranks were scheduled.
    const buffers = printed('buffers', faulty)
      .stdout.split('\n\n')
      .filter((text) => text.startsWith('rank '));
    assert.equal(buffers.length, 20);
    for (const text of buffers) assert.ok(text.match(/^ +\d+ /gm).length <= 8, text);
  });

  it('of a stuck job blames the one rank that the others wait for', async () => {
    const generate = await recordSeed(scratch(), { steps: 1, fate: 'stuck' });
    const { findings } = json('report', await generate(409));
    assert.deepEqual(
      findings.map(({ kind }) => kind),
      ['deadlock'],
    );
    assert.ok(
      findings[0].ranks.includes(oddRankOf(409)) && findings[0].ranks.length <= 2,
      findings[0].message,
    );
  });
});

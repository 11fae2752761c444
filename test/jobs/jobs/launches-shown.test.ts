import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope, record } from '../../support/cli';
import { MEMBER, scriptOf } from '../../support/launches';
import { compile, locationOf, MPICH, scratch } from '../../support/programs';

const member = (mode) => MPICH.launch(2, compile(MEMBER, MPICH), mode);
/** One after the other, so that their numbers are known. */
const sweep = (...modes) => record(scriptOf(...modes.flatMap((mode) => [member(mode), ';'])));
const printed = (...words) => rankscope(words).stdout;

describe('a job with several launches', () => {
  let job;
  before(() => (job = sweep('nan0', '5', 'nan1', 'nan0')));

  it('has the findings of each launch by themselves, and joins only identical ones', () => {
    const sarif = path.join(scratch(), 'findings.sarif');
    const { findings } = json('report', job.directory, '--sarif', sarif);
    assert.deepEqual(
      findings.map(({ kind, worlds, ranks, locations }) => ({ kind, worlds, ranks, locations })),
      [
        { kind: 'reduction-nan', worlds: [0, 3], ranks: [0], locations: [locationOf(MEMBER, '// SUM')] },
        { kind: 'reduction-nan', worlds: [2], ranks: [1], locations: [locationOf(MEMBER, '// SUM')] },
      ],
    );
    const [both, one] = findings.map(({ message }) => message);
    assert.match(both, /^Launches 0, 3: A NaN enters MPI_SUM from rank 0/);
    assert.match(one, /^Launch 2: A NaN enters MPI_SUM from rank 1/);
    assert.doesNotMatch(both + one, /It happens in|may follow from/);
    for (const text of [job.stderr, readFileSync(sarif, 'utf8')]) assert.ok(text.includes(one), text);
    assert.match(job.stderr, /Launch 2: member nan1 \(2 ranks\)/);
  });

  it('is reported with the command of each launch', () => {
    const report = printed('report', job.directory);
    assert.match(report, /^8 ranks in 4 launches, /m);
    assert.match(report, /^Launch 1: member 5 \(2 ranks\)$/m);
    assert.match(report, /^MPI_Allreduce .* 0, 1 of launches 0–3 /m);
  });

  it('names the launch in each listing, and lists one launch on request', () => {
    const one = [job.directory, '--world', '1'];
    assert.deepEqual(
      json('reductions', job.directory).map(({ world }) => world),
      [0, 1, 2, 3],
    );
    assert.deepEqual(
      json('reductions', ...one).map(({ expected }) => expected),
      [[10]],
    );
    assert.match(printed('reductions', ...one), /on MPI_COMM_WORLD of launch 1$/m);
    assert.deepEqual(
      json('buffers', ...one).map(({ world }) => world),
      [1, 1, 1, 1],
    );
    assert.match(printed('buffers', ...one), /^rank 1 of launch 1 {2}MPI_Allreduce/m);
    assert.match(printed('waiting', ...one), /^MPI_Allreduce +member.c:\d+, launch 1 /m);
    assert.match(printed('matrix', ...one), /^Launch 1: member 5 /);
    assert.match(rankscope(['buffers', job.directory, '--world', '4']).stderr, /has no launch 4/);
  });

  it('is compared with another run launch by launch, whatever their order', () => {
    const [a, b] = [sweep('1', '2', '3'), sweep('2', '4', '1')].map(({ directory }) => directory);
    const { first, others, compared, differing } = json('diff', a, b);
    assert.deepEqual(
      { launches: [first.world, first.worldB], values: [first.a, first.b], others, compared, differing },
      { launches: [2, 1], values: [6, 8], others: [], compared: 3, differing: 1 },
    );
    assert.match(printed('diff', a, b), /of launch 2 \(member 3\) in A and launch 1 in B/);
    assert.match(printed('diff', a, job.directory), /Launch 0 of run A \(member 1\) has no counterpart/);
  });
});

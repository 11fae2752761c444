import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { CHECKS } from '../../../extension/app/checks';
import { createAnalyser } from '../../../extension/core/checks/analyser';
import { UserError } from '../../../extension/core/user-error';
import { openRecording } from '../../../extension/recording/recording';
import { json, rankscope } from '../../support/cli';
import { OPEN_MPI, scratch } from '../../support/programs';
import { recordProgram } from '../../support/recordings';

describe('a damaged recording', () => {
  let long, varied;
  before(async () => {
    long = (await recordProgram(OPEN_MPI, 2, 'probe/busy.c', { args: ['300', '100'] })).directory;
    const args = [path.join(scratch(), 'data')];
    varied = (await recordProgram(OPEN_MPI, 3, 'probe/collectives.c', { args })).directory;
  });

  function copyOf(original) {
    const directory = path.join(scratch(), 'copy é');
    cpSync(original, directory, { recursive: true });
    const [first] = readdirSync(path.join(directory, 'processes')).sort();
    return { directory, file: (name) => path.join(directory, 'processes', first, name) };
  }

  function assertRefused(directory, message) {
    const { status, stdout, stderr } = rankscope(['report', directory, '--json']);
    assert.deepEqual([status, stdout, stderr.trim().split('\n').length], [2, '', 1]);
    assert.match(stderr, message);
  }

  it('is refused if it is not a recording', () =>
    assertRefused(scratch(), /not a readable RankScope recording/));

  it('is refused if its format is newer', () => {
    const { directory } = copyOf(long);
    writeFileSync(path.join(directory, 'recording.json'), '{"formatVersion": 99, "all": "different"}');
    assertRefused(directory, /format version 99.*Update RankScope/);
  });

  it('loses only what its manifest held', () => {
    const whole = json('report', copyOf(long).directory);
    const misspell = (file) =>
      writeFileSync(file, readFileSync(file, 'utf8').replace('"command"', '"commnad"'));
    for (const [inflict, exitCode] of [
      [(file) => truncateSync(file, 40), null],
      [rmSync, null],
      [misspell, 0],
    ]) {
      const { directory } = copyOf(long);
      inflict(path.join(directory, 'recording.json'));
      const report = json('report', directory);
      assert.deepEqual([report.ranks, report.findings], [whole.ranks, whole.findings]);
      assert.deepEqual([report.complete, report.exitCode, report.gaps.length], [false, exitCode, 1]);
      assert.match(report.gaps[0], /^recording\.json is damaged/);
    }
  });

  const FAULTS = {
    'a cut history': [(file) => truncateSync(file('history-0'), 1000), /history-0 is cut short/],
    'a missing history': [(file) => rmSync(file('history-0')), /history-0 cannot be opened/],
    'a cut state': [(file) => truncateSync(file('state'), 100), /state is cut short/],
    'a foreign state': [(file) => writeFileSync(file('state'), 'x'.repeat(5000)), /not a RankScope file/],
    'missing counters': [(file) => rmSync(file('thread-0')), /thread-0 cannot be opened/],
    'a pipe for a file': [
      (file) => {
        rmSync(file('thread-0'));
        execFileSync('mkfifo', [file('thread-0')]);
      },
      /thread-0 cannot be read/,
    ],
    'a missing rank': [(file) => rmSync(file(''), { recursive: true }), /Only rank \d of 2 left a record/],
  };
  for (const [name, [inflict, explanation]] of Object.entries(FAULTS)) {
    it(`shows the rest and is not complete, given ${name}`, () => {
      const { directory, file } = copyOf(long);
      inflict(file);
      const { complete, gaps, ranks } = json('report', directory);
      assert.equal(complete, false);
      assert.match(gaps.join('\n'), explanation);
      assert.ok(ranks.some(({ calls }) => calls.MPI_Allreduce === 300));
    });
  }

  it('is read or refused with a message, whatever bytes are changed', async () => {
    const { directory, file } = copyOf(varied);
    const files = readdirSync(file(''))
      .map(file)
      .filter((name) => statSync(name).size > 0);
    const change = fc.record({ place: fc.nat(), bytes: fc.uint8Array({ minLength: 1, maxLength: 8 }) });
    const property = fc.asyncProperty(
      fc.nat(),
      fc.array(change, { minLength: 1, maxLength: 40 }),
      async (choice, changes) => {
        const name = files[choice % files.length];
        const original = readFileSync(name);
        const used = [...original.keys()].filter((index) => original[index] !== 0);
        const changed = Buffer.from(original);
        for (const { place, bytes } of changes) Buffer.from(bytes).copy(changed, used[place % used.length]);
        writeFileSync(name, changed);
        try {
          const recording = await openRecording(directory);
          for (const capture of (await recording.captures({ limit: Infinity })).captures) {
            assert.ok(((await recording.payload(capture))?.length ?? 0) <= capture.size);
          }
          assert.doesNotMatch((await createAnalyser(recording, CHECKS)()).unchecked.join(), /Internal error/);
        } catch (error) {
          if (!(error instanceof UserError)) throw error;
        } finally {
          writeFileSync(name, original);
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 120, endOnFailure: true });
  });
});

import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describeBuffer } from '../../../extension/layout/variables/describe-buffer';
import { json } from '../../support/cli';
import { compile, locationOf, MPICH } from '../../support/programs';
import { recordProgram, sitesOf } from '../../support/recordings';

const SOURCE = 'layouts/many_variables.c';

describe('a function with hundreds of blocks and variables', () => {
  for (const level of ['-O0', '-O2']) {
    it(`has its one mismatch found and its variables named at ${level}, without the program`, async () => {
      const { directory, recording } = await recordProgram(MPICH, 1, SOURCE, { buildFlags: [level] });
      rmSync(compile(SOURCE, MPICH, [level]));
      const { findings } = json('report', directory);
      assert.deepEqual(
        findings.map(({ kind, locations }) => [kind, locations[0]]),
        [['layout-mismatch', locationOf(SOURCE)]],
      );
      const [{ site }] = sitesOf(recording.snapshot.processes[0], 'MPI_Bcast');
      const [capture] = (await recording.captures({ sites: [site.key], limit: 1 })).captures;
      assert.equal((await describeBuffer(recording.types, capture)).variable, 'cloud');
      const origins = () => recording.types.originsOf(capture.process);
      assert.equal((await origins()).length, (await origins()).length, 'An origin is listed again.');
      // A list of all 400 variables for each of the 200 calls would take over 1 MB.
      assert.ok(readFileSync(path.join(directory, 'types.json')).length < 500_000);
    });
  }
});

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { CLI, json, rankscope, record } from '../../support/cli';
import { narrowPairIndex } from '../../support/failing-check';
import { newRecording } from '../../support/processes';
import { compile, JOB_ENVIRONMENT, MPICH, scratch } from '../../support/programs';

const line = (source) => MPICH.launch(2, compile(source, MPICH)).join(' ');

describe('a check that throws', () => {
  it('costs only its own findings', () => {
    const script = `${line('cases/minloc_tie.c')} && ${line('cases/short_extent.c')}`;
    const { directory } = record(['sh', '-c', script]);
    narrowPairIndex(directory);
    const { findings, unfinishedChecks, unchecked } = json('report', directory);
    assert.deepEqual(
      [findings.map(({ kind }) => kind), unfinishedChecks],
      [['layout-mismatch'], ['reductions']],
    );
    assert.match(unchecked[0], /The check of reductions failed.*index of MPI_DOUBLE_INT is 2 bytes/);
    assert.equal(rankscope(['report', directory, '--fail-on', 'error']).status, 1);
  });

  it('keeps --fail-on from passing', () => {
    const { directory } = record(['sh', '-c', line('cases/minloc_tie.c')]);
    const sarif = path.join(scratch(), 'log.sarif');
    const report = () => {
      const result = rankscope(['report', directory, '--fail-on', 'warning', '--sarif', sarif]);
      return { ...result, ...JSON.parse(readFileSync(sarif, 'utf8')).runs[0].invocations[0] };
    };
    const sound = report();
    assert.deepEqual([sound.status, sound.stderr, sound.executionSuccessful], [0, '', true]);
    narrowPairIndex(directory);
    const { status, stdout, stderr, executionSuccessful } = report();
    assert.deepEqual([status, executionSuccessful], [2, false]);
    assert.match(stderr, /"--fail-on" cannot pass.*reductions/);
    assert.match(stdout, /The check of reductions failed[^]*No findings in what was checked\.\n$/);
  });
});

describe('Ctrl+C during the checks after a job', () => {
  it("keeps the job's exit code, and says what was not checked", async () => {
    // It makes reductions much faster than they can be checked.
    const job = MPICH.launch(1, compile('probe/busy.c', MPICH), '2000000000', '1', 'own');
    const flags = ['--out', newRecording(), '--capture', 'full', '--budget', '128', '--timeout', '3'];
    const host = spawn(process.execPath, [CLI, 'run', ...flags, '--', ...job], { env: JOB_ENVIRONMENT });
    let stderr = '';
    host.stderr.on('data', (text) => {
      stderr += text;
      if (!host.killed && stderr.includes('The time limit'))
        setTimeout(() => host.killed || host.kill('SIGINT'), 100);
    });
    assert.deepEqual(await once(host, 'close'), [124, null], stderr);
    assert.match(stderr, /The checks were interrupted\./);
    assert.match(stderr, /The check of reductions was stopped before its end\.|Nothing was checked\./);
  });
});

import assert from 'node:assert/strict';
import path from 'node:path';
import { composeCommand } from '../../../extension/launch/compose';
import { withoutExport } from '../../support/changed-mpis';
import { json, rankscope, record } from '../../support/cli';
import { assertConstantsKnown, assertMainJob, assertMainJobRecorded, MAIN_JOB } from '../../support/main-job';
import { newRecording } from '../../support/processes';
import { CACHE, compile, locationOf, scratch, STANDARD_ABI } from '../../support/programs';

const LIBRARIES = path.join(CACHE, 'mpich5', 'lib');

describe("MPI's standard ABI", () => {
  const mainJob = () => compile(MAIN_JOB, STANDARD_ABI);

  it('shows the main job, under the launcher that is found for it', async () => {
    const command = await composeCommand({ program: mainJob(), ranks: 2 }, { cwd: scratch() });
    assert.deepEqual(command, STANDARD_ABI.launch(2, mainJob()));
    const { ranks } = await assertMainJob(command);
    assert.match(ranks[0].library, /^MPICH 5[\d.]+$/);
  });

  it('has its constants, statuses and shared requests known', () => assertConstantsKnown(STANDARD_ABI));

  it('has mistakes told by its constants and handles', () => {
    const source = 'platforms/mistakes.c';
    const directory = newRecording();
    rankscope(['run', '--out', directory, '--timeout', '100', '--', compile(source, STANDARD_ABI)]);
    const { findings } = json('report', directory);
    const at = (marker) =>
      findings
        .filter(({ locations }) => locations[0]?.line === locationOf(source, marker).line)
        .map(({ message }) => message)
        .join('\n');
    assert.match(at('LITERAL'), /happens to take it for MPI_PROC_NULL/);
    assert.match(at('FREED'), /communicator that MPI_Comm_free .* has freed/);
  });

  it('asks a library that is not made from MPICH what its statuses say', async () => {
    const other = withoutExport(path.join(LIBRARIES, 'libmpi_abi.so.1'), 'MPIR_Err_create_code');
    const env = { LD_PRELOAD: path.join(other, 'libmpi_abi.so.1'), LD_LIBRARY_PATH: LIBRARIES };
    await assertMainJobRecorded(record(STANDARD_ABI.launch(2, mainJob()), { env }).directory);
  });
});

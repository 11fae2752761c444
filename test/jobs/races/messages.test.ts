import assert from 'node:assert/strict';
import { json, record } from '../../support/cli';
import { BOTH_MPIS, compile, locationOf } from '../../support/programs';

const SOURCE = 'races/messages.c';
const lineOf = (mark) => locationOf(SOURCE, `// [${mark}]`).line;

for (const mpi of BOTH_MPIS) {
  describe(`receives from any source on ${mpi.name}`, () => {
    it('get one note for each line with a race, and none where the order is certain or does not matter', () => {
      const { findings } = json('report', record(mpi.launch(3, compile(SOURCE, mpi))).directory);
      assert.deepEqual(
        findings.map(({ kind, severity, ranks, locations }) => [
          kind,
          severity,
          ranks,
          locations.map(({ line }) => line),
        ]),
        ['body', 'steps', 'probe'].map((mark) => [
          'message-race',
          'info',
          [0],
          [lineOf(mark), lineOf('send')],
        ]),
      );
      assert.match(findings[0].message, /could match ranks 1 and 2\..* use that one's MPI_SOURCE/);
      assert.match(findings[2].message, /^MPI_Probe /);
    });
  });
}

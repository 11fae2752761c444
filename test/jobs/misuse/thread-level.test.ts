import assert from 'node:assert/strict';
import { begin, sideBySide } from '../../support/hangs';
import { BOTH_MPIS, compile, locationOf } from '../../support/programs';

const SOURCE = 'misuse/threads.c';
const [SINGLE, FUNNELED, SERIALIZED, MULTIPLE] = ['0', '1', '2', '3'];
const lineOf = (mark) => locationOf(SOURCE, `// [${mark}]`).line;

function assertFinding(finding, severity, marks, message) {
  assert.deepEqual(
    [finding.kind, finding.severity, finding.locations.slice(0, marks.length).map(({ line }) => line)],
    ['thread-level', severity, marks.map(lineOf)],
  );
  assert.match(finding.message, message);
}

for (const mpi of BOTH_MPIS) {
  describe(`thread levels on ${mpi.name}`, () => {
    const start = (ranks, ...words) => begin(mpi.launch(ranks, compile(SOURCE, mpi, ['-pthread']), ...words));
    const findingsOf = async (count, ...launch) => {
      const { findings, output } = await start(...launch).ended;
      assert.equal(findings.length, count, output);
      return findings;
    };

    sideBySide({
      'lets threads take turns when serialized': () => findingsOf(0, 1, SERIALIZED, 'turns', 'second'),
      'lets threads use their own communicators at once, and hand on a request': () =>
        findingsOf(0, 2, MULTIPLE, 'turns', 'apart'),

      'only warns of a query, and passes the calls that any thread may make': async () => {
        const [finding] = await findingsOf(1, 1, FUNNELED, 'free', 'rank');
        assertFinding(finding, 'warning', ['rank', 'init'], /provided only MPI_THREAD_FUNNELED\. [^.]*\.$/);
      },

      'makes one finding of all that a second thread calls, and of the crash that follows': async () => {
        const [finding] = await findingsOf(1, 1, SINGLE, 'second', 'turns', 'crash');
        const message =
          /a second thread calls MPI_Barrier .* same goes for .*MPI_Send.* As a result: .*SIGSEGV/;
        assertFinding(finding, 'error', ['barrier', 'init', 'turns'], message);
      },

      'names both calls that overlap when serialized, and the thread that finalizes': async () => {
        const [overlap, finalize] = await findingsOf(2, 1, SERIALIZED, 'turns', 'overlap', 'finalize');
        assertFinding(
          overlap,
          'error',
          ['barrier', 'reduce', 'init'],
          /while another is in MPI_Reduce_local/,
        );
        assertFinding(finalize, 'error', ['finalize', 'init'], /by another thread than MPI_Init_thread/);
      },

      'finds two threads in collectives on one communicator, and two that wait for one request': async () => {
        const job = start(2, MULTIPLE, 'stuck');
        await job.watchUntil(
          'both ranks have a second thread in its call',
          (ranks) => ranks.filter(({ metadata }) => metadata.about('thread.misuse').length > 0).length === 2,
        );
        job.host.kill('SIGINT');
        const [collectives, request] = (await job.ended).findings.filter(
          ({ kind }) => kind === 'thread-level',
        );
        assertFinding(collectives, 'error', ['barrier'], /^On rank 0, .* on the same communicator/);
        assertFinding(request, 'error', ['request'], /^On rank 1, .* for the same request/);
      },
    });
  });
}

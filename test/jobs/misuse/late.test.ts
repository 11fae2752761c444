// Mismatches that come after the communication events have stopped.
import assert from 'node:assert/strict';
import { json, record } from '../../support/cli';
import { begin } from '../../support/hangs';
import { BOTH_MPIS, compile, locationOf } from '../../support/programs';

const SOURCE = 'misuse/late.c';
/** More than a site keeps at once, so that the late round takes the fast path. */
const ROUNDS = '4000';
const MISMATCHES = 'blocking nonblocking persistent sendrecv probed wildcards swapped derived threads'.split(
  ' ',
);
const SURVIVABLE = [...MISMATCHES, 'unordered', 'collectives', 'amount', 'returned'];

const lineOf = (mark) => locationOf(SOURCE, `// [${mark}]`).line;
const placesOf = (findings) =>
  findings
    .map(({ kind, severity, locations }) => [kind, severity, ...locations.map(({ line }) => line)].join(' '))
    .sort();
const expected = (kind, ...marks) => [kind, 'error', ...marks.map(lineOf)].join(' ');

for (const mpi of BOTH_MPIS) {
  describe(`late in a busy job on ${mpi.name}`, () => {
    const launch = (...words) => mpi.launch(2, compile(SOURCE, mpi), words[0], ROUNDS, ...words.slice(1));

    it('the correct twins are silent, and their types are not called unchecked', () => {
      const { directory, stderr } = record(launch('right', ...SURVIVABLE, 'pending'));
      const { findings, unchecked } = json('report', directory);
      assert.deepEqual(findings, []);
      assert.match(
        unchecked[0],
        /^The checks for unreceived-message and potential-deadlock cover only the start/,
      );
      assert.doesNotMatch(unchecked.join(), /After that/);
      assert.doesNotMatch(stderr, /messages at/);
    });

    it('each mismatch is found, with both lines', () => {
      const { findings } = json('report', record(launch('wrong', ...SURVIVABLE)).directory);
      assert.deepEqual(
        placesOf(findings),
        [
          ...[...MISMATCHES, 'swapped back'].map((name) => expected('type-mismatch', name, `${name} send`)),
          ...['operator', 'signature', 'counts', 'amount'].map((name) =>
            expected('collective-mismatch', name),
          ),
          expected('truncation', 'truncated', 'long send'),
        ].sort(),
      );
      assert.match(findings[0].message, /on rank 0 sends MPI_FLOAT, but .* on rank 1 receives it as MPI_INT/);
    });

    for (const name of ['truncated', 'pending']) {
      it(`a message that aborts its receiver is traced to its send: ${name}`, async () => {
        const { findings } = await begin(launch('wrong', name)).ended;
        const faults = findings.filter(({ kind }) => kind !== 'crash');
        assert.deepEqual(placesOf(faults), [expected('truncation', name, 'long send')]);
        assert.match(faults[0].message, /sends 9 × MPI_INT \(36 B\), .* room for only 8 × MPI_INT/);
      });
    }
  });
}

// A busy site that repeats its arguments takes a fast path through the probe. Full capture never does.
import assert from 'node:assert/strict';
import { json } from '../../support/cli';
import { BOTH_MPIS, locationOf, MPICH, OPEN_MPI } from '../../support/programs';
import { capturesOf, recordProgram, sitesOf } from '../../support/recordings';

const PROGRAM = 'probe/repeats.c';
const ROUNDS = 6000;

function totalsOf({ sites, channels }) {
  const byText = (rows) => rows.map((row) => JSON.stringify(row)).sort();
  return {
    sites: byText(
      sites.flatMap(({ site, peers }) =>
        peers.map((row) => [site.call, site.location.line, { ...row, seconds: 0 }]),
      ),
    ),
    channels: byText(
      channels().map((row) => ({
        ...row,
        communicator: row.communicator?.name,
        site: row.site?.location.line,
      })),
    ),
  };
}

async function newestBuffers(recording, { id }) {
  const captures = await capturesOf(recording, { processes: [id], newestFirst: true, limit: 100 });
  return captures.map((c) => [
    [c.call, c.site.location.line, c.callNumber, c.sequence, c.direction, c.peer, c.tag],
    [c.communicator.name, c.operator, c.inPlace, c.datatype.name, c.count, c.size, c.values],
  ]);
}

const findingsOf = ({ directory }) => json('report', directory).findings;

for (const mpi of BOTH_MPIS) {
  describe(`repeated calls on ${mpi.name}`, () => {
    it('leave the totals and newest buffers that full capture does', async () => {
      const sampled = await recordProgram(mpi, 2, PROGRAM);
      const full = await recordProgram(mpi, 2, PROGRAM, { flags: ['--capture', 'full'] });
      assert.equal(sampled.stdout, '');
      assert.ok(sampled.recording.snapshot.dropped > 10 * ROUNDS);
      for (const rank of [0, 1]) {
        const [short, long] = [sampled, full].map(({ recording }) => recording.snapshot.processes[rank]);
        assert.deepEqual(totalsOf(short), totalsOf(long));
        assert.deepEqual(
          await newestBuffers(sampled.recording, short),
          await newestBuffers(full.recording, long),
        );
      }
    });

    it('notice that a handle now names another datatype', async () => {
      const { recording } = await recordProgram(mpi, 2, PROGRAM, { args: ['retyped'] });
      assert.equal(sitesOf(recording.snapshot.processes[0], 'MPI_Bcast')[0].bytesSent, 8 * ROUNDS + 4);
    });

    it('are told apart behind a Fortran binding', async () => {
      const { recording } = await recordProgram(mpi, 2, 'probe/repeats.f90');
      const counts = sitesOf(recording.snapshot.processes[0], 'MPI_Allreduce').map(({ calls }) => calls);
      assert.deepEqual(new Set(counts), new Set([12_000, 6000]));
    });
  });
}

describe('the last of many repeated calls', () => {
  it('is found when it brings a NaN', async () => {
    const findings = findingsOf(await recordProgram(OPEN_MPI, 2, PROGRAM, { args: ['nan'] }));
    assert.deepEqual(
      findings.map(({ kind, locations }) => [kind, locations[0].line]),
      [['reduction-nan', locationOf(PROGRAM, '// SUM').line]],
    );
  });

  it('returns its error, and counts no bytes', async () => {
    const { recording, stdout } = await recordProgram(MPICH, 2, PROGRAM, { args: ['truncated'] });
    const { line } = locationOf(PROGRAM, '"refused"');
    const totals = recording.snapshot.processes[1].sites.find(({ site }) => site.location.line === line);
    assert.deepEqual([stdout, totals.calls, totals.bytesReceived], ['refused\n', ROUNDS, 8 * (ROUNDS - 1)]);
  });

  it('is found when it comes after MPI_Finalize', async () => {
    const findings = findingsOf(await recordProgram(MPICH, 2, PROGRAM, { args: ['finalized'], exitCode: 1 }));
    assert.match(
      findings.map(({ message }) => message).join('\n'),
      /MPI_Allreduce .* comes after MPI_Finalize/,
    );
  });

  it('is shown with its peer and tag when it never returns', async () => {
    const { recording } = await recordProgram(OPEN_MPI, 2, PROGRAM, { args: ['hang'], exitCode: 123 });
    const [{ site, peer, tag }] = recording.snapshot.processes[1].currentCalls;
    assert.deepEqual([site.call, peer, tag], ['MPI_Recv', 0, 1]);
  });
});

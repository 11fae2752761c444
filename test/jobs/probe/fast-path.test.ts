// A busy site that repeats its arguments takes a fast path through the probe. With FORGET, none does.
import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { json } from '../../support/cli';
import { BOTH_MPIS, locationOf, MPICH, OPEN_MPI } from '../../support/programs';
import { capturesOf, recordProgram, sitesOf } from '../../support/recordings';

const PROGRAM = 'probe/repeats.c';
const ROUNDS = 6000;
const FULL = ['--capture', 'full'];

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

async function newestBuffers(recording, { id }, limit = 100) {
  const captures = await capturesOf(recording, { processes: [id], newestFirst: true, limit });
  return captures.map((c) => [
    [c.call, c.site.location.line, c.callNumber, c.sequence, c.direction, c.peer, c.tag],
    [c.communicator.name, c.operator, c.inPlace, c.datatype.name, c.count, c.size, c.values],
  ]);
}

/** A rank's calls and events, with the place of each time among all times. */
async function historyOf(recording, process) {
  const records = [];
  for (let page = { next: 0, more: true, records: [] }; page.more; records.push(...page.records))
    page = await recording.trace(process, page.next, 10_000);
  const times = [...new Set(records.flatMap(({ begin, end }) => [begin, end ?? begin]))].sort(
    (a, b) => a - b,
  );
  const places = new Map(times.map((time, place) => [time, place]));
  const plain = (key, value) => {
    if (key === 'begin' || key === 'end') return places.get(value);
    if (key === 'callId') return undefined;
    if (key === 'site') return value && [value.call, value.location.line];
    return ['communicator', 'datatype', 'operator'].includes(key) ? value?.name : value;
  };
  return records.map((record) => JSON.stringify(record, plain));
}

function historyBytes({ directory }) {
  const files = readdirSync(directory, { recursive: true }) as string[];
  return files
    .filter((file) => path.basename(file).startsWith('history-'))
    .reduce((sum, file) => sum + statSync(path.join(directory, file)).size, 0);
}

const findingsOf = ({ directory }) => json('report', directory).findings;

for (const mpi of BOTH_MPIS) {
  describe(`repeated calls on ${mpi.name}`, () => {
    it('leave the totals and newest buffers that full capture does', async () => {
      const sampled = await recordProgram(mpi, 2, PROGRAM);
      const full = await recordProgram(mpi, 2, PROGRAM, { flags: FULL, env: { FORGET: '1' } });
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

    it('leave the same calls, events and buffers in a far shorter history', async () => {
      const run = (env) => recordProgram(mpi, 2, PROGRAM, { flags: FULL, env: { ROUNDS: '300', ...env } });
      const [short, long] = [await run({}), await run({ FORGET: '1' })];
      assert.ok(historyBytes(short) < historyBytes(long) / 2, `${historyBytes(short)} bytes`);
      for (const rank of [0, 1]) {
        const read = async ({ recording }) => {
          const process = recording.snapshot.processes[rank];
          return [await historyOf(recording, process), await newestBuffers(recording, process, Infinity)];
        };
        assert.deepEqual(await read(short), await read(long));
      }
      assert.deepEqual(findingsOf(short), findingsOf(long));
    });

    it('notice that a handle now names another datatype', async () => {
      const { recording } = await recordProgram(mpi, 2, PROGRAM, { args: ['retyped'] });
      assert.equal(sitesOf(recording.snapshot.processes[0], 'MPI_Bcast').at(-1).bytesSent, 8 * ROUNDS + 4);
    });

    it('are told apart behind a Fortran binding', async () => {
      const { recording } = await recordProgram(mpi, 2, 'probe/repeats.f90');
      const counts = sitesOf(recording.snapshot.processes[0], 'MPI_Allreduce').map(({ calls }) => calls);
      assert.deepEqual(new Set(counts), new Set([12_000, 6000]));
    });
  });
}

describe('repeated calls past the disk budget', () => {
  it('keep their numbers and values in every segment', async () => {
    const { recording } = await recordProgram(OPEN_MPI, 2, PROGRAM, { flags: [...FULL, '--budget', '4'] });
    const { gaps, dropped, processes } = recording.snapshot;
    assert.deepEqual([gaps, dropped > ROUNDS], [[], true]);
    const { line } = locationOf(PROGRAM, '// SUM');
    const { site } = processes[0].sites.find(({ site }) => site.location.line === line);
    const sums = await capturesOf(recording, { sites: [site.key], direction: 'receive' }, Float64Array);
    assert.deepEqual([sums[0].callNumber, sums.at(-1).callNumber], [1, ROUNDS]);
    assert.deepEqual(
      sums.map(({ values }) => values[0]),
      sums.map(({ callNumber }) => 2 * callNumber),
    );
  });
});

describe('the last of many repeated calls', () => {
  for (const [ending, fault, kind] of [
    ['overlap', 'uses the buffer of a pending receive', 'buffer-overlap'],
    ['shrunk', 'runs past a heap block that has taken the place of a larger one', 'layout-mismatch'],
  ]) {
    it(`is found when it is kept and ${fault}`, async () => {
      const job = await recordProgram(MPICH, 2, PROGRAM, { args: [ending], env: { ROUNDS: '100' } });
      const { line } = locationOf(PROGRAM, '// HEAP');
      const there = findingsOf(job).filter(({ locations }) => locations[0].line === line);
      assert.deepEqual([...new Set(there.map((finding) => finding.kind))], [kind]);
    });
  }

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

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { callsByName } from '../../../extension/core/totals';
import { json, rankscope } from '../../support/cli';
import {
  ALL_MPIS,
  BOTH_MPIS,
  compile,
  locationOf,
  MPICH_5,
  OPEN_MPI_5,
  ROOT,
  scratch,
} from '../../support/programs';
import { capturesOf, recordProgram } from '../../support/recordings';

const TABLE = readFileSync(path.join(ROOT, 'native/probe/mpi/functions.def'), 'utf8');
const ROWS = [...TABLE.matchAll(/^MPI_(?:LOCAL_)?FUNCTION\((MPI\w+)/gm)].map(([, name]) => name);
const output = (program, ...args) =>
  execFileSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 26, timeout: 60_000 });

/** Names in capitals are Fortran's. */
function exportedFunctions(mpi) {
  const [, library] = /libmpi(?:ch)?\.so\S* => (\S+)/.exec(output('ldd', compile('calls/extensions.c', mpi)));
  const symbols = output('nm', '--dynamic', '--defined-only', library);
  return [...symbols.matchAll(/ [TWi] (MPIX?_\w*[a-z]\w*)/g)].map(([, name]) => name);
}

describe('the table of MPI functions', () => {
  it('has one row for each function that a tested library exports, and no other', () => {
    assert.deepEqual(ROWS.toSorted(), [...new Set(ALL_MPIS.flatMap(exportedFunctions))].sort());
  });
});

for (const mpi of ALL_MPIS) {
  describe(`less usual calls on ${mpi.name}`, () => {
    it('are followed to their end, with no false finding', async () => {
      const { directory, recording } = await recordProgram(mpi, 2, 'calls/extensions.c');
      const { findings, unchecked } = json('report', directory);
      assert.deepEqual(
        findings.map(({ kind, locations }) => [kind, locations]),
        mpi === MPICH_5 ? [['resource-leak', [locationOf('calls/extensions.c', '_multiplex(')]]] : [],
      );
      assert.doesNotMatch(unchecked.join(), /potential-deadlock/);
      const { processes } = recording.snapshot;
      assert.deepEqual(
        processes.flatMap(({ pendingRequests }) => pendingRequests),
        [],
      );
      const makers = processes[1].communicators.map(({ createdAt }) => createdAt?.call);
      if (mpi === OPEN_MPI_5) assert.ok(makers.includes('MPIX_Comm_shrink'));
      if (mpi !== MPICH_5) return;
      assert.ok(makers.includes('MPIX_Stream_comm_create'));
      assert.equal(callsByName(processes[1]).get('MPI_Comm_iflush_buffer'), 1);
      const received = await capturesOf(recording, { direction: 'receive', processes: [processes[1].id] });
      const valuesOf = (name) => received.filter(({ call }) => call === name).map(({ values }) => values);
      assert.deepEqual(valuesOf('MPI_Irecv'), [[0], [1], [2], [3]]);
      assert.deepEqual(valuesOf('MPIX_Stream_recv'), [[7]]);
    });
  });
}

describe('a session', () => {
  it('has nothing left in it by the probe when it is finalized', async () => {
    const { recording } = await recordProgram(MPICH_5, 2, 'calls/sessions.c');
    const members = recording.snapshot.processes[0].communicators.map(({ members }) => members.join());
    assert.deepEqual(members, ['0,1', '0,1']);
  });
});

const UNKNOWN_ORIGIN = 'calls/unknown_origin.c';

for (const mpi of BOTH_MPIS) {
  describe(`a handle on ${mpi.name}`, () => {
    it('gives no finding if its origin is unknown, nor does a request', async () => {
      const { directory, stdout } = await recordProgram(mpi, 2, UNKNOWN_ORIGIN);
      assert.match(stdout, /reused 1 1 1/);
      const { findings, unchecked, ranks } = json('report', directory);
      assert.deepEqual([ranks[0].calls.MPI_Comm_dup, ranks[0].calls.MPI_Issend], [4, undefined]);
      assert.deepEqual(findings, []);
      assert.match(unchecked.join(), /on rank 0, it used a call or a request that RankScope cannot follow/);
    });

    for (const kind of ['type', 'operator']) {
      it(`is reported if its ${kind} has been freed`, () => {
        const directory = path.join(scratch('job'), 'recording');
        const command = mpi.launch(2, compile(UNKNOWN_ORIGIN, mpi), kind);
        rankscope(['run', '--out', directory, '--timeout', '100', '--', ...command]);
        const stale = json('report', directory).findings.filter(({ message }) => /has freed/.test(message));
        assert.deepEqual(
          stale.map(({ locations }) => locations[0]),
          [locationOf(UNKNOWN_ORIGIN, `[${kind}]`)],
        );
      });
    }
  });

  describe(`the mpi_f08 binding of ${mpi.name}`, () => {
    it('adds no call to the counts, and no finding', async () => {
      const buildFlags = ['-ffree-line-length-none'];
      const { directory, recording } = await recordProgram(mpi, 2, 'calls/sections.f90', { buildFlags });
      const once = 'Init Comm_rank Type_contiguous Type_commit Bcast Type_free Alltoallw Finalize'.split(' ');
      assert.deepEqual(Object.fromEntries(callsByName(recording.snapshot.processes[0])), {
        ...Object.fromEntries(once.map((name) => [`MPI_${name}`, 1])),
        MPI_Send: 3,
      });
      const rows = (await capturesOf(recording)).filter(({ call }) => /^MPI_(Send|Recv)$/.test(call));
      assert.deepEqual(
        rows.map(({ values }) => values),
        Array(6).fill([2, 6, 10, 14]),
      );
      assert.deepEqual(json('report', directory).findings, []);
    });
  });
}

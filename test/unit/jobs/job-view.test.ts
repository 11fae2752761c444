import assert from 'node:assert/strict';
import { limitsOf, statusOf, summaryOf, verdictOf } from '../../../extension/features/jobs/editor/describe';
import { siteTable } from '../../../extension/features/jobs/editor/site-table';

const site = (line, call = 'MPI_Send') => ({
  key: `${line}`,
  call,
  frames: [],
  stack: [],
  location: { file: '/a.c', line },
});
const totals = (calls) => ({ calls, bytesSent: 8 * calls, bytesReceived: 0, seconds: calls / 4 });
const query = { process: null, sortBy: 'place', descending: false, limit: 10, expanded: [] };
const clean = { findings: [], unchecked: [] };
const job = (changes = {}) => ({
  description: { end: { reason: 'exited', exitCode: 0 } },
  phase: 'ended',
  processes: [{ sites: [{ site: site(1) }], metadata: { about: () => [] } }],
  complete: true,
  dropped: 0,
  cut: 0,
  ...changes,
});

describe('what the editor says of a job', () => {
  it('gives a plain "No findings." only when all was recorded, kept and checked', () => {
    assert.equal(verdictOf(job(), clean, true), 'No findings.');
    assert.equal(verdictOf(job(), clean, false), 'Checking…');
    assert.equal(verdictOf(job({ phase: 'running' }), clean, false), 'No findings so far.');
    for (const [changes, unchecked] of [
      [{ complete: false }],
      [{ dropped: 1 }],
      [{ cut: 1 }],
      [{}, 'Why.'],
    ]) {
      const analysis = { findings: [], unchecked: unchecked ? [unchecked] : [] };
      assert.equal(verdictOf(job(changes), analysis, true), 'No findings in what was recorded and checked.');
    }
  });

  it('does not call a job clean whose findings are suppressed', () => {
    const analysis = { ...clean, suppressed: [{ kind: 'crash' }] };
    assert.equal(verdictOf(job(), analysis, true), 'No other findings.');
    assert.equal(verdictOf(job({ phase: 'running' }), analysis, false), 'No other findings so far.');
  });

  it('does not call an unobserved job clean', () => {
    assert.match(verdictOf(job({ processes: [], phase: 'running' }), clean, false), /nothing is checked/);
    assert.equal(summaryOf(job({ processes: [] })), 'finished, not observed');
    assert.equal(summaryOf(job({ description: {}, phase: 'abandoned' })), 'end unknown');
  });

  it('counts what was dropped and cut', () => {
    const limits = limitsOf(job({ dropped: 1234, cut: 1, cluster: { nodes: [] } }), {
      findings: [],
      unchecked: ['Why.'],
    });
    assert.match(limits.join('\n'), /1,234 calls.*\n.*1 buffer\..*\nWhy\.$/);
  });

  it('says how a rank ended', () => {
    assert.equal(statusOf({ state: 'exited', exitCode: 3, currentCalls: [] }), 'exit code 3');
    assert.equal(statusOf({ state: 'killed', currentCalls: [{ site: site(1) }] }), 'killed in MPI_Send');
  });
});

describe('the table of call sites', () => {
  const metadata = { about: () => [] };

  it('sums thousands of ranks, and orders lines by number', () => {
    const processes = Array.from({ length: 4096 }, (_, rank) => ({
      id: rank,
      rank,
      metadata,
      sites: (rank === 7 ? [100] : [100, 9]).map((line) => ({
        site: site(line),
        ...totals(line),
        peers: [],
      })),
    }));
    const { rows } = siteTable(processes, query);
    assert.deepEqual(
      rows.map(({ place, ranks, calls, bytesSent }) => [place, ranks, calls, bytesSent]),
      [
        ['a.c:9', '0–6, 8–4095', 36_855, 294_840],
        ['a.c:100', '0–4095', 409_600, 3_276_800],
      ],
    );
    const busiest = siteTable(processes, { ...query, sortBy: 'calls', descending: true, limit: 1 });
    assert.deepEqual([busiest.total, busiest.rows.map(({ place }) => place)], [2, ['a.c:100']]);
  });

  it('offers buffers and reductions only for the calls that have them', () => {
    const calls = [
      'MPI_Win_lock',
      'MPI_File_write',
      'MPI_Send_c',
      'MPIX_Stream_send',
      'MPIX_Allreduce_init',
      'MPI_Put',
      'MPI_Accumulate',
      'MPI_Win_fence',
    ];
    const sites = calls.map((call, line) => ({ site: site(line, call), ...totals(1), peers: [] }));
    const { rows } = siteTable([{ id: 0, rank: 0, metadata, sites }], query);
    const having = (link) => rows.filter((row) => row[link]).map(({ call }) => call);
    assert.deepEqual(having('hasBuffers'), calls.slice(2));
    assert.deepEqual(having('isReduction'), ['MPIX_Allreduce_init', 'MPI_Accumulate']);
  });

  it('keeps the busiest peers, and says how many there are', () => {
    const peers = Array.from({ length: 150 }, (_, peer) => ({ peer, ...totals(peer) }));
    const process = { id: 5, rank: 0, metadata, sites: [{ site: site(1), ...totals(11_175), peers }] };
    const [row] = siteTable([process], { ...query, process: 5, expanded: ['1'] }).rows;
    assert.deepEqual([row.peerCount, row.peers.length, row.peers[0].peer], [150, 100, 'rank 50']);
  });
});

import assert from 'node:assert/strict';
import { Pacer } from '../../../extension/core/pacer';
import { fieldSource } from '../../../extension/features/reductions/io/watch-source';
import { TrendReader } from '../../../extension/features/reductions/trend';
import { Watch } from '../../../extension/features/reductions/watch';
import { openRecording } from '../../../extension/recording/recording';
import { record } from '../../support/cli';
import { compile, locationOf, OPEN_MPI } from '../../support/programs';
import { recordProgram } from '../../support/recordings';

function siteAt(recording, source, marker) {
  const { line } = locationOf(source, marker);
  return recording.snapshot.processes[0].sites.find(({ site }) => site.location?.line === line).site;
}

async function watch(recording, site, field, settings, reading = {}) {
  const source = fieldSource(recording, { siteKey: site.key, direction: 'send' }, field, reading);
  const watched = new Watch(recording, source, { narrowTo: null, scope: 'accumulated', ...settings });
  while ((await watched.update(new Pacer())).behind);
  return watched.update(new Pacer());
}

describe('watch reducers', () => {
  it('reduce the latest buffer or all, on each rank and combined', async () => {
    const source = 'reductions/solver.c';
    const { recording } = await recordProgram(OPEN_MPI, 2, source, { args: ['4'] });
    const site = siteAt(recording, source, 'COUNTS');
    const summary = ({ ranks, combined, notes }) => [
      ranks.map(({ value, covers }) => `${value}, ${covers}`),
      combined.value,
      notes,
    ];
    assert.deepEqual(summary(await watch(recording, site, 'value', { statistic: 'sum', scope: 'latest' })), [
      Array(2).fill('15600, call 4'),
      '31200',
      [],
    ]);
    assert.deepEqual(summary(await watch(recording, site, 'value', { statistic: 'sum' })), [
      Array(2).fill('39000, 4 buffers of 4 calls'),
      '78000',
      [],
    ]);
    const { combined } = await watch(recording, site, 'value', { statistic: 'last', narrowTo: 'byte' });
    assert.deepEqual([combined.value, combined.exact], ['96', '2400']);
    const missing = await watch(recording, site, 'mass', { statistic: 'sum' });
    assert.equal(missing.combined, null);
    assert.match(missing.notes.join(' '), /no numeric field "mass"/);
  });

  it('reduce what an OpenCL program writes to a device', async () => {
    const source = 'opencl/every_kind.c';
    const recording = await openRecording(record([compile(source, undefined, ['-lOpenCL'])]).directory);
    const site = siteAt(recording, source, 'sizeof first, first');
    const { combined } = await watch(
      recording,
      site,
      'value',
      { statistic: 'append' },
      { viewAs: { kind: 'text', text: '<i4', dialect: 'c', name: '' } },
    );
    assert.equal(combined.value, '[7, 8, 9]');
  });

  it('say what sampling and cuts left out', async () => {
    const source = 'reductions/faults.c';
    const { recording } = await recordProgram(OPEN_MPI, 1, source);
    const notes = async (marker) =>
      (await watch(recording, siteAt(recording, source, marker), 'value', { statistic: 'count' })).notes;
    assert.deepEqual(await notes('RARE FLOAT'), ['Covers only the calls that sampling kept, on rank 0.']);
    assert.deepEqual(await notes('BEYOND'), ['Covers only the start of buffers that were cut, on rank 0.']);
  });
});

describe("a line's result over time", () => {
  it('keeps a spike among thousands of calls, with the spread of its inputs', async () => {
    const source = 'reductions/solver.c';
    const options = {
      args: ['2500', '1777'],
      flags: ['--capture', 'full'],
    };
    const { recording } = await recordProgram(OPEN_MPI, 2, source, options);
    const subject = {
      siteKey: siteAt(recording, source, 'RESIDUAL').key,
      process: recording.snapshot.processes[0].id,
    };
    const { calls, result, low, high, known } = await new TrendReader(recording, {
      ...subject,
      cell: 0,
      field: 0,
    }).read();
    const spike = calls.indexOf(1777);
    assert.deepEqual([known, calls[0], calls.at(-1), result[spike], high[spike]], [2500, 1, 2500, 0.5, 0.5]);
    assert.ok(calls.length <= 1002 && low[spike] < 1e-30);
  });
});

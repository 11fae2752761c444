import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { showArguments } from '../../../extension/features/opencl/arguments';
import { SnapshotStore } from '../../../extension/features/opencl/io/snapshots';
import { openClProcessesOf } from '../../../extension/features/opencl/processes';
import { openRecording } from '../../../extension/recording/recording';
import { json, record } from '../../support/cli';
import { compileOpenCl, oclgrind, POCL, withDrivers } from '../../support/opencl';
import { compile } from '../../support/programs';

const ITEMS = 16384;
const CELL_BYTES = 32;

/** Runs counting.c with and without the layer, which must change nothing that it prints. */
async function count(mode, watched, { driver = POCL, flags = [], before = [] } = {}) {
  const env = { ...withDrivers(driver), ...(watched ? { RANKSCOPE_WATCH_KERNELS: watched } : {}) };
  const program = compileOpenCl('counting.c');
  const { directory, stdout } = record([...before, program, mode], { env, flags });
  assert.equal(
    stdout,
    execFileSync(program, [mode], { env: { ...process.env, ...env }, encoding: 'utf8', timeout: 60_000 }),
  );
  const [{ process: owner, registry }] = await openClProcessesOf(await openRecording(directory));
  const store = new SnapshotStore(directory);
  const find = (kind) => [...registry.objects].find((object) => object.kind === kind);
  const bytesOf = ({ file, size }) => store.read(owner, file, 0, size);
  /** Each snapshot of the buffer: the one total of all its cells, or why it was skipped. */
  const totals = [];
  for (const snapshot of registry.activity.snapshots.get(find('buffer')) ?? []) {
    const bytes = snapshot.skipped ? null : await bytesOf(snapshot);
    const cells = bytes && new Int32Array(bytes.buffer);
    const seen = cells && new Set(cells.filter((_, index) => index % (CELL_BYTES / 4) === 4));
    if (cells) assert.deepEqual([cells.byteLength, seen.size], [ITEMS * CELL_BYTES, 1], 'torn');
    totals.push(snapshot.skipped ?? (seen ? [...seen][0] : 'gone'));
  }
  return { directory, registry, find, bytesOf, totals };
}

const aroundEachLaunch = (after) =>
  Array.from({ length: 20 }, (_, launch) => [3 * launch, after(launch)]).flat();
const WHOLE = aroundEachLaunch((launch) => 3 * launch + 3);
const ONLY_THE_LAST_AFTER = aroundEachLaunch((launch) => (launch === 19 ? 60 : 'overtaken'));

describe('OpenCL commands and device memory', () => {
  it('lists launches with named arguments, sizes and device time, and copies nothing unasked', async () => {
    const { registry, totals, directory, find } = await count('ordered', '');
    const launches = registry.activity.commands.filter(({ object }) => object.properties.name === 'count');
    assert.deepEqual(
      launches.map(({ launch }) => launch),
      Array.from({ length: 20 }, (_, i) => i + 1),
    );
    const [{ object, global, local, arguments: values }] = launches;
    assert.deepEqual([global, local], [[ITEMS], [64]]);
    assert.deepEqual(
      showArguments(registry, object, values).map(({ name, type, value }) => `${type} ${name} = ${value}`),
      ['cell* cells = buffer (buffer 512.0 KiB)', 'int step = 3', 'float* spare = 256 B local'],
    );
    assert.ok(launches.every(({ seconds }) => seconds > 0));
    assert.equal(registry.activity.commands.at(-1).size, ITEMS * CELL_BYTES);
    assert.deepEqual(totals, []);
    assert.deepEqual([find('svm').properties.size, find('svm').alive], [1000, false]);
    assert.deepEqual([registry.memory.peak, registry.memory.bytes], [ITEMS * CELL_BYTES + 1024 + 1000, 0]);
    assert.deepEqual(json('report', directory).findings, []);
  });

  it('copies a buffer before and after each launch that waits for a user event, and an image', async () => {
    const { totals, registry, find, bytesOf } = await count('ordered', 'paint,count');
    assert.deepEqual(totals, WHOLE);
    const pixels = await bytesOf(registry.activity.snapshots.get(find('image')).at(-1));
    assert.deepEqual([pixels.length, ...pixels.subarray(4 * 15, 4 * 16)], [1024, 255, 0, 128, 255]);
    assert.deepEqual(registry.totals.alive, 0);
  });

  it('copies a buffer that the host may not read', async () => {
    assert.deepEqual((await count('hidden', 'count')).totals, WHOLE);
  });

  it('on a queue that is out of order, gives up a copy that the next launch could tear', async () => {
    assert.deepEqual((await count('unordered', 'count')).totals, ONLY_THE_LAST_AFTER);
  });

  it('gives up a copy that a launch on another queue could tear', async () => {
    assert.deepEqual((await count('two-queues', 'count')).totals, ONLY_THE_LAST_AFTER);
  });

  it('keeps the copies that are still being written when the program exits', async () => {
    const before = ['env', `LD_PRELOAD=${compile('opencl/slow_disk.c', undefined, ['-shared', '-fPIC'])}`];
    assert.deepEqual((await count('hidden', 'count', { before })).totals, WHOLE);
  });

  it('keeps the newest copies that fit in a quarter of the budget', async () => {
    const { totals } = await count('ordered', 'count', { flags: ['--budget', '16'] });
    assert.equal(totals.filter((total) => total !== 'gone').length, 8);
    assert.deepEqual([totals[0], totals.at(-1)], ['gone', 60]);
  });

  it('leaves a mapped buffer alone', async () => {
    assert.deepEqual((await count('mapped', 'count')).totals, Array(40).fill('mapped'));
  });

  it('does the same on Oclgrind', async () => {
    assert.deepEqual((await count('hidden', 'count', { driver: oclgrind() })).totals, WHOLE);
  });
});

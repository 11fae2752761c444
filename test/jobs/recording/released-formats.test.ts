import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { callOf } from '../../../extension/core/calls';
import { FORMAT_VERSION } from '../../../extension/generated/format';
import { openRecording } from '../../../extension/recording/recording';
import { json } from '../../support/cli';
import { ROOT, scratch } from '../../support/programs';
import { capturesOf } from '../../support/recordings';

function unpacked(version) {
  const folder = scratch();
  execFileSync('tar', ['-xf', path.join(ROOT, 'test', 'recordings', `format-${version}.tar.gz`)], {
    cwd: folder,
  });
  return path.join(folder, `format-${version}`);
}

it(`the current format, ${FORMAT_VERSION}, has a recording among the tests`, () => {
  const manifest = readFileSync(path.join(unpacked(FORMAT_VERSION), 'recording.json'), 'utf8');
  assert.equal(JSON.parse(manifest).formatVersion, FORMAT_VERSION);
});

describe('a recording of format 1, whose program is gone', () => {
  let directory;
  before(() => (directory = unpacked(1)));

  it('has all its calls', () => {
    const { complete, gaps, ranks } = json('report', directory);
    assert.deepEqual([complete, gaps], [true, []]);
    assert.deepEqual(
      ranks.map(({ rank, state, calls }) => [rank, state, calls.MPI_Allreduce, calls.clSetKernelArg]),
      [0, 1].map((rank) => [rank, 'exited', 4, 20]),
    );
  });

  it('is not said to be free of NaN, for which its messages were not searched', () => {
    const { first, unsearched } = json('nan', directory);
    assert.equal(first, null);
    assert.match(unsearched[0], /^Only reductions were searched/);
  });

  it('has only calls whose meaning is known', () => {
    const names = json('report', directory).ranks.flatMap(({ calls }) => Object.keys(calls));
    assert.deepEqual(new Set(names.map((call) => callOf({ call }).library)), new Set(['mpi', 'opencl']));
  });

  it("has its buffers, with the program's lines and field names", () => {
    const buffers = json('buffers', directory);
    assert.equal(buffers.length, 59);
    const { location, elements } = buffers.find(({ rank, call }) => rank === 1 && call === 'MPI_Send');
    assert.deepEqual([path.basename(location.file), location.line], ['particles.c', 172]);
    assert.deepEqual(Object.keys(elements[0]), ['position', 'velocity', 'mass', 'id']);
    assert.deepEqual([elements.length, elements[0].id, elements[63].id], [64, 64, 127]);
  });

  it('has its reductions', () => {
    const reductions = json('reductions', directory);
    assert.deepEqual(
      reductions.map(({ status }) => status),
      Array(5).fill('complete'),
    );
    assert.deepEqual(
      reductions.find(({ call }) => call === 'MPI_Reduce').expected,
      [5, 22, 42, 58, 1, 0, 0, 0],
    );
  });

  it('has its OpenCL objects', () => {
    const objects = json('objects', directory);
    assert.equal(objects.length, 28);
    assert.equal(objects.filter(({ kind }) => kind === 'kernel').length, 6);
  });
});

describe('a recording of format 2, whose program is gone', () => {
  const ROUNDS = 40;
  let directory;
  before(() => (directory = unpacked(2)));

  it('has all its calls, and their messages match', () => {
    const { complete, gaps, ranks, findings, unchecked } = json('report', directory);
    assert.deepEqual([complete, gaps, findings, unchecked], [true, [], [], []]);
    assert.deepEqual(
      ranks.map(({ state, calls }) => [state, calls.MPI_Allreduce, calls.MPI_Sendrecv]),
      Array(2).fill(['exited', 2 * ROUNDS, 2 * ROUNDS]),
    );
  });

  it('has the tags and values of its repeated calls', async () => {
    const received = await capturesOf(await openRecording(directory), { direction: 'receive' });
    assert.deepEqual(
      received
        .filter(({ call, tag }) => call === 'MPI_Recv' && tag >= 8)
        .map(({ callNumber, tag, values }) => [callNumber, tag, values]),
      Array.from({ length: ROUNDS }, (_, index) => [
        index + 1,
        8 + (Math.floor((index + 1) / 3) % 2),
        [index + 1],
      ]),
    );
  });

  it('has its reductions', () => {
    assert.deepEqual(
      json('reductions', directory).map(({ status }) => status),
      Array(3 * ROUNDS).fill('complete'),
    );
  });
});

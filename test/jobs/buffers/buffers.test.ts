import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { CaptureCache } from '../../../extension/features/buffers/capture-cache';
import { RankComparer } from '../../../extension/features/buffers/io/rank-comparer';
import { showSite } from '../../../extension/features/buffers/show';
import { openRecording } from '../../../extension/recording/recording';
import { json, rankscope, record } from '../../support/cli';
import { BOTH_MPIS, compile, locationOf, OPEN_MPI, scratch } from '../../support/programs';

const PARTICLES = 'buffers/particles.c';
const COMPLEX = { real: 1, imag: -2 };
const PAIR = { value: -5, index: 7 };
const UINT64_MAX = '18446744073709551615';
const times = (count, value) => Array(count).fill(value);
const at = (marker) => ['--at', `particles.c:${locationOf(PARTICLES, marker).line}`];
const text = (name) => [...Buffer.from(name.padEnd(6, '\0'))];

const SENT = {
  'buffers/predefined.c': [
    ...[65, 0x1f600, 200, 201, -128, 255, -32768, 65535, -(2 ** 31), 2 ** 32 - 1],
    ...['-9223372036854775808', UINT64_MAX, '-9007199254740993', UINT64_MAX],
    ...[-1, -1, -1, -1, 255, 65535, 2 ** 32 - 1, UINT64_MAX, -2, -3, -4],
    ...['-Infinity', 0.1, '1.0000000000000000001', true, false, ...times(6, COMPLEX), ...times(6, PAIR)],
  ],
  'buffers/kinds.f90': [
    ...[65, true, -4, -1, -2, -4, '-9223372036854775807', 1.5, 0.1, 1.5, 0.1, `0.${'3'.repeat(34)}`],
    ...[...times(5, COMPLEX), ...times(3, PAIR), -8, 0.1, COMPLEX],
  ],
};

describe('predefined datatypes', () => {
  for (const library of BOTH_MPIS) {
    for (const [source, values] of Object.entries(SENT)) {
      it(`of ${source} are decoded on ${library.name}`, () => {
        const { directory } = record(library.launch(1, compile(source, library)), {
          flags: ['--capture', 'full'],
        });
        const extended = library === OPEN_MPI && source.endsWith('.f90') ? ['0.1'] : [];
        for (const direction of ['send', 'receive']) {
          const buffers = json('buffers', directory, '--direction', direction);
          assert.deepEqual(
            buffers.flatMap(({ elements }) => elements),
            [...values, ...extended],
          );
          assert.deepEqual(
            buffers.filter(({ datatype }) => !/^MPI_\w+$/.test(datatype)),
            [],
          );
        }
      });
    }
  }
});

describe('rankscope buffers', () => {
  let directory;
  const buffers = (...args) => rankscope(['buffers', directory, ...args]);
  before(() => ({ directory } = record(OPEN_MPI.launch(4, compile(PARTICLES, OPEN_MPI), '8', '3', '0'))));

  it("prints a receive under the call that named it, with the program's field names", () => {
    const [buffer, ...others] = json(
      'buffers',
      directory,
      '--rank',
      '3',
      '--call',
      'irecv',
      ...at('ARRIVE'),
      '--last',
    );
    const { rank, call, direction, location, count, callNumber, peer, cut, sampled, elements } = buffer;
    assert.deepEqual(
      { others, rank, call, direction, location, count, callNumber, peer, cut, sampled },
      {
        ...{
          others: [],
          rank: 3,
          call: 'MPI_Irecv',
          direction: 'receive',
          location: locationOf(PARTICLES, 'ARRIVE'),
        },
        ...{ count: 8, callNumber: 3, peer: 2, cut: false, sampled: false },
      },
    );
    assert.deepEqual(elements[5], { x: 'NaN', id: 21, name: text('p5'), mass: 100 });
  });

  it('lists buffers for people, with bytes as the structs that they are', () => {
    const { stdout } = buffers('--rank', '0', ...at('BYTES'));
    assert.match(
      stdout,
      /^rank 0 {2}MPI_Bcast at particles\.c:\d+ {2}call 1 {2}id \d+\n {2}sent 2 × particle in cloud/,
    );
    assert.match(stdout, /# +x +id +name +mass\n +0 +2 +0 +"p0" +0\.5\n/);
    assert.equal(json('buffers', directory, '--rank', '0', ...at('BYTES'))[0].elements.length, 48);
    assert.match(buffers('--limit', '2').stdout, /Showing 2 of \d+ buffers/);
  });

  it('shows only what arrived of a message that ends inside an element', () => {
    const [{ count, elements, partialElement }] = json('buffers', directory, '--rank', '0', ...at('RAGGED'));
    assert.deepEqual([count, elements.length], [1, 1]);
    assert.deepEqual(partialElement, { x: 2.25, id: 1, name: [], mass: null });
  });

  it("gives a v collective's blocks by peer", () => {
    const root = ['--rank', '0', '--direction', 'receive', ...at('BLOCKS')];
    const [{ blocks }] = json('buffers', directory, ...root);
    const found = blocks.map(({ peer, count, displacement }) => [peer, count, displacement]);
    assert.deepEqual(found, [
      [0, 1, 0],
      [1, 2, 96],
      [2, 3, 192],
      [3, 4, 288],
    ]);
    assert.deepEqual(
      json('buffers', directory, ...root, '--block', '3')[0].elements.map(({ id }) => id),
      [0, 1, 26, 27],
    );
    assert.deepEqual(
      buffers(...root, '--format', 'csv')
        .stdout.split('\n')
        .slice(0, 4),
      ['row,peer,x,id,name,mass', '0,0,2,0,p0,0.5', '1,1,2,0,p0,0.5', "2,1,2.25,1,'=1+1,1"],
    );
  });

  it('views bytes as a type of the program, a declaration in a file, or a dtype', () => {
    const header = path.join(scratch(), 'types é.h');
    writeFileSync(
      header,
      '\ufeff/* one */\r\ntypedef struct {\r\n  double x; int id; char name[6]; float mass;\r\n} body;\r\n',
    );
    const second = (marker, ...args) =>
      json('buffers', directory, '--rank', '0', ...at(marker), ...args)[0].elements[1];
    const particle = { x: 2.25, id: 1, name: text('=1+1'), mass: 1 };
    assert.deepEqual(second('BYTES', '--as-type', 'particle'), particle);
    assert.deepEqual(second('BYTES', '--as-file', header), particle);
    assert.equal(second('BYTES', '--as', '<f8,<i4,(3,)<i4').f1, 1);
    const [packed] = json(
      'buffers',
      directory,
      '--rank',
      '0',
      ...at('PACKED'),
      '--as-type',
      'struct particle',
    );
    assert.deepEqual([packed.elements[0].mass, packed.partialElement.x], [0.5, 2.25]);
  });

  it('exports a .npy that NumPy loads to the values of the JSON', () => {
    const file = path.join(scratch(), 'cloud.npy');
    const choice = ['--rank', '1', ...at('LEAVE'), '--last'];
    assert.equal(buffers(...choice, '--out', file).status, 0);
    const program =
      'import sys, json, numpy; print(json.dumps(numpy.load(sys.argv[1])[["x", "id", "mass"]].tolist()))';
    const loaded = JSON.parse(execFileSync('/usr/bin/python3', ['-c', program, file], { encoding: 'utf8' }));
    assert.deepEqual(
      loaded,
      json('buffers', directory, ...choice)[0].elements.map(({ x, id, mass }) => [x, id, mass]),
    );
  });

  it('names the cause of a request that it cannot meet', () => {
    const refusals = [
      [['--rank', '9'], /no rank 9. It has ranks 0–3/],
      [['--format', 'csv'], /holds one buffer, and \d+ buffers match/],
      [['--last', '--out', 'cloud.txt'], /does not tell the format/],
      [['--as-type', 'planet'], /no usable type "planet"/],
      [['--as', 'struct a {\n  wibble x;\n};'], /Line 2/],
      [['--limit', '-1'], /whole number/],
    ] as const;
    for (const [args, message] of refusals) {
      const { status, stderr } = buffers(...args);
      assert.match(stderr, message);
      assert.equal(status, 2);
    }
  });

  it('compares the same call across ranks, and stitches their tiles', async () => {
    const cache = new CaptureCache(await openRecording(directory));
    const comparer = new RankComparer(cache);
    const { sites } = await showSite(cache, {}, () => null);
    const refAt = async (marker, at?) => {
      const siteKey = sites.find(({ label }) =>
        label.endsWith(`:${locationOf(PARTICLES, marker).line}`),
      ).value;
      return (await showSite(cache, { siteKey, at }, () => null)).buffer.ref;
    };
    const ranks = await comparer.statistics(await refAt('LEAVE', { position: 1 }), 'x');
    assert.deepEqual(
      ranks.map(({ callNumber, statistics, outlier }) => [callNumber, statistics.min.text, outlier]),
      [null, null, 'has NaN', null].map((outlier) => [2, '1', outlier]),
    );
    const choice = { shape: '6 x *', margin: 0, columnMajor: false };
    const { height, width, tiles } = await comparer.heatMap(await refAt('TILES'), 'value', choice, true);
    assert.deepEqual([height, width, ...tiles.map(({ tile }) => tile.means[0])], [2, 2, 0, 8, 60, 68]);
  });

  it('says when a buffer was cut and when calls were sampled', () => {
    const busy = record(OPEN_MPI.launch(1, compile(PARTICLES, OPEN_MPI), '20000', '600', '0')).directory;
    const choice = [...at('LEAVE'), '--last'];
    const [{ count, cut, sampled, size, keptSize, elements }] = json('buffers', busy, ...choice);
    assert.deepEqual(
      { count, cut, sampled, size },
      { count: 20000, cut: true, sampled: true, size: 440_000 },
    );
    assert.equal(elements.length, Math.floor(keptSize / 22));
    assert.match(
      rankscope(['buffers', busy, ...choice]).stdout,
      /Cut: only the first .* of 429\.7 KiB[^]*Sampled: /,
    );
    assert.match(rankscope(['buffers', busy, ...choice, '--format', 'csv']).stderr, /Cut: only the first/);
  });
});

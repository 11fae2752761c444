import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { memoryLayout, packedLayout } from '../../../extension/layout/datatype-layout';
import { viewOf } from '../../../extension/layout/scalars';
import { decode, decodeElements, toJson } from '../../../extension/layout/values';
import { openRecording } from '../../../extension/recording/recording';
import { json, record } from '../../support/cli';
import { BOTH_MPIS, compile, scratch } from '../../support/programs';

const SEED = Number(process.env.SEED ?? 2024);
const CASES = 400;
const REACH = 1 << 20;
const SOURCE = viewOf(Uint8Array.from({ length: 2 * REACH }, (_, at) => Math.imul(at, 2654435761) >>> 19));
const NAMED = 'CHAR BYTE SHORT INT UINT64_T FLOAT DOUBLE C_FLOAT_COMPLEX DOUBLE_INT SHORT_INT'.split(' ');

const between = (min, max) => fc.integer({ min, max });
const length = fc.oneof({ arbitrary: between(1, 3), weight: 12 }, { arbitrary: fc.constant(0), weight: 1 });
const bytes = between(-12, 12).map((step) => 4 * step);
const zero = fc.constant(0);

/** In the notation of random_types.c: each entry is four numbers. */
function construct(name, inner, entry, most = 1, tail = fc.constant([])) {
  return fc
    .tuple(fc.array(fc.tuple(inner, entry), { minLength: 1, maxLength: most }), tail)
    .map(([entries, rest]) => {
      const types = entries.slice(0, name === 'struct' ? most : 1).map(([type]) => type);
      return [name, entries.length, ...types, ...entries.flatMap(([, numbers]) => numbers), ...rest].join(
        ' ',
      );
    });
}

function datatypes(depth) {
  const named = fc.constantFrom(...NAMED).map((name) => `MPI_${name}`);
  if (depth === 0) return named;
  const inner = fc.oneof({ arbitrary: named, weight: 1 }, { arbitrary: datatypes(depth - 1), weight: 3 });
  const inElements = fc.tuple(length, between(-4, 4), length, zero);
  const inBytes = fc.tuple(length, bytes, length, zero);
  const slice = fc
    .tuple(between(1, 2), between(0, 1), between(0, 1), between(0, 1))
    .map(([size, before, after, order]) => [before + size + after, size, before, order]);
  const distribution = fc.oneof(
    fc.tuple(between(1, 3), zero, zero, fc.constant(1)),
    fc.tuple(between(1, 6), fc.constant(1), fc.constantFrom(0, 3), between(2, 3)),
    fc.tuple(between(1, 7), fc.constant(2), between(0, 2), between(1, 3)),
  );
  return fc.oneof(
    ...['dup', 'contiguous', 'vector'].map((name) => construct(name, inner, inElements)),
    construct('hvector', inner, inBytes),
    ...['indexed', 'indexed_block'].map((name) => construct(name, inner, inElements, 3)),
    ...['hindexed', 'hindexed_block', 'struct', 'struct'].map((name) => construct(name, inner, inBytes, 3)),
    construct(
      'resized',
      inner,
      fc.tuple(
        between(1, 12).map((step) => 4 * step),
        bytes,
        zero,
        zero,
      ),
    ),
    construct('subarray', inner, slice, 2),
    construct('darray', inner, distribution, 2, fc.tuple(between(0, 8), between(0, 1))),
  );
}

const modes = fc.constantFrom(
  'plain',
  'plain',
  'short',
  'short',
  'bottom',
  'bottom',
  'freed',
  'freed',
  'v',
  'w',
);
const cases = fc
  .sample(fc.tuple(modes, between(1, 3), datatypes(3)), { seed: SEED, numRuns: CASES, unbiased: true })
  .map((words) => words.join(' '))
  // Open MPI takes a stride of -1 byte to mean contiguous.
  .concat('plain 2 vector 1 MPI_CHAR 2 -1 3 0', 'plain 1 hvector 1 MPI_INT 1 -1 3 0');

/** Each block of a capture, or the whole of it, decoded from what `MPI_Pack` made. */
function unpack(capture, hex) {
  let rest = Buffer.from(hex, 'hex');
  return (capture.blocks.length > 0 ? capture.blocks : [capture]).flatMap(({ count, datatype }) => {
    const block = rest.subarray(0, count * datatype.size);
    rest = rest.subarray(block.length);
    return toJson(decodeElements(packedLayout(datatype), block));
  });
}

/** The same elements read straight from the sender's memory, by the offsets in the layout. */
function readMemory(capture, origin) {
  const blocks = capture.blocks.length > 0 ? capture.blocks : [{ ...capture, displacement: 0 }];
  return blocks.flatMap(({ count, datatype, displacement }) =>
    Array.from({ length: datatype.size > 0 ? count : 0 }, (_, index) =>
      toJson(decode(memoryLayout(datatype), SOURCE, origin + displacement + index * datatype.extent)),
    ),
  );
}

for (const library of BOTH_MPIS) {
  describe(`random datatypes on ${library.name}`, () => {
    it('are captured and decoded as MPI_Pack packs them', async () => {
      const file = path.join(scratch(), 'cases');
      writeFileSync(file, cases.join('\n'));
      const command = library.launch(2, compile('buffers/random_types.c', library), file);
      const { directory } = record(command, { flags: ['--capture', 'full'] });
      const recording = await openRecording(directory);
      const printed = new Map(
        json('buffers', directory).map((one) => [`${one.rank} ${one.id}`, one.elements]),
      );
      const failures = [];
      let compared = 0;
      for (const { id, rank } of recording.snapshot.processes) {
        for (const direction of ['send', 'receive'] as const) {
          const { captures } = await recording.captures({
            processes: [id],
            direction,
            limit: 2 * cases.length,
          });
          const filled = captures.filter(({ size }) => size > 0);
          const expected = readFileSync(`${file}.${rank}`, 'utf8')
            .split('\n')
            .filter((line) => line.startsWith(direction))
            .map((line, index) => ({ text: cases[index], hex: line.split(' ')[1] }))
            .filter(({ hex }) => hex !== '');
          assert.equal(filled.length, expected.length);
          const origin = filled.find(({ address }) => address !== 0n).address;
          for (const [index, { text, hex }] of expected.entries()) {
            const capture = filled[index];
            const values = JSON.stringify(unpack(capture, hex));
            const checks = {
              bytes: Buffer.from(await recording.payload(capture)).toString('hex') === hex,
              json: JSON.stringify(printed.get(`${rank} ${capture.id}`)) === values,
              offsets:
                direction === 'receive' ||
                JSON.stringify(readMemory(capture, REACH + Number(capture.address - origin))) === values,
            };
            const wrong = Object.keys(checks).filter((name) => !checks[name]);
            if (wrong.length > 0) failures.push(`rank ${rank} ${direction}, wrong ${wrong}: ${text}`);
            compared++;
          }
        }
      }
      assert.deepEqual(
        failures.sort((a, b) => a.length - b.length).slice(0, 12),
        [],
        `${failures.length} differ`,
      );
      assert.ok(compared > 2 * CASES, `only ${compared} buffers had data`);
    });
  });
}

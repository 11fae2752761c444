import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { checkLayouts } from '../../../extension/features/misuse/layouts/layout-mismatch';
import { memoryLayout } from '../../../extension/layout/datatype-layout';
import { leavesOf } from '../../../extension/layout/leaves';
import { describeBuffer } from '../../../extension/layout/variables/describe-buffer';
import { openRecording } from '../../../extension/recording/recording';
import { json, record } from '../../support/cli';
import { BOTH_MPIS, compile, locationOf, MPICH, OPEN_MPI, scratch, sourcePath } from '../../support/programs';

/** What follows `word` in a program's comments, by line. */
function marks(source, word) {
  const pattern = new RegExp(`(?:/\\*|!) ${word} (.*?)(?: \\*/)?$`);
  const lines = readFileSync(sourcePath(source), 'utf8').split('\n');
  return new Map(
    lines.flatMap((text, index) => (pattern.test(text) ? [[index + 1, pattern.exec(text)[1]]] : [])),
  );
}

async function assertFaults(recording, source) {
  const expected = marks(source, 'FAULT');
  const { findings, unchecked } = await checkLayouts(recording)();
  const found = new Map(findings.map(({ locations, message }) => [locations[0].line, message]));
  const agreed = [...found].map(([line, message]) => [
    line,
    new RegExp(expected.get(line) ?? '^$').test(message) ? expected.get(line) : message,
  ]);
  assert.deepEqual(new Map(agreed), expected);
  assert.deepEqual(unchecked, []);
}

async function assertNames(recording, source) {
  const expected = marks(source, 'NAMES');
  const found = new Set();
  for (const capture of (await recording.captures({ limit: 1000 })).captures) {
    const { line } = capture.site.location;
    const { layout, declared, regroup, variable } = await describeBuffer(recording.types, capture);
    const plain = memoryLayout(capture.datatype);
    const places = (each) => [
      each.extent,
      ...[...leavesOf(each)].map(({ offset, scalar }) => [offset, scalar.size]),
    ];
    assert.deepEqual(places(layout ?? plain), places(plain), `naming moved a field on line ${line}`);
    const names = [...leavesOf(regroup ? declared : (layout ?? plain))].map((leaf) => leaf.path);
    if (expected.has(line)) found.add(`${line} ${variable ?? '-'}: ${names.join(' ')}`.trim());
  }
  assert.deepEqual([...found].sort(), [...expected].map((mark) => mark.join(' ')).sort());
}

const build = (source, mpi, level) =>
  compile(source, mpi, [level, '-w', ...(source.endsWith('.f90') ? ['-fallow-argument-mismatch'] : [])]);
const run = (mpi, program) => record(mpi.launch(1, program)).directory;

describe("the program's own types", () => {
  for (const source of [
    'layouts/faults.c',
    'layouts/names.c',
    'layouts/containers.cpp',
    'layouts/derived.f90',
  ]) {
    for (const [mpi, level] of [
      [MPICH, '-O0'],
      [OPEN_MPI, '-O2'],
    ]) {
      it(`finds the marked faults and names, and no others, in ${source} with ${mpi.name} ${level}`, async () => {
        const recording = await openRecording(run(mpi, build(source, mpi, level)));
        await assertFaults(recording, source);
        await assertNames(recording, source);
      });
    }
  }

  for (const flags of ['-O2 -gdwarf-4 -fdebug-types-section -no-pie', '-O2 -gsplit-dwarf']) {
    it(`names fields with ${flags}`, async () => {
      const program = compile('layouts/names.c', MPICH, flags.split(' '));
      await assertNames(await openRecording(run(MPICH, program)), 'layouts/names.c');
    });
  }

  it('lists the structs of the program, not those of its libraries', async () => {
    const recording = await openRecording(run(MPICH, build('layouts/names.c', MPICH, '-O0')));
    const types = await recording.types.list(recording.snapshot.processes[0].sites[0].site);
    const sizes = Object.fromEntries(types.map(({ name, size }) => [name, size]));
    assert.deepEqual(sizes, { vec3: 24, particle: 24, twin: 24, marker: 40, system: 40 });
    const { fields } = await types.find(({ name }) => name === 'marker').layout();
    assert.deepEqual(
      fields.map(({ name, offset }) => `${name}@${offset}`),
      ['kind@0', 'position@8', 'color@32'],
    );
  });

  it('no longer needs the program once the job has been recorded', async () => {
    for (const source of ['layouts/faults.c', 'layouts/names.c']) {
      const program = path.join(scratch(), 'program');
      copyFileSync(build(source, MPICH, '-O0'), program);
      const directory = run(MPICH, program);
      rmSync(program);
      const recording = await openRecording(directory);
      await assertFaults(recording, source);
      await assertNames(recording, source);
      const types = await recording.types.list(
        recording.snapshot.processes[0].sites.find(({ site }) => site.call === 'MPI_Bcast').site,
      );
      assert.equal((await types.find(({ name }) => name === 'vec3').layout()).extent, 24);
    }
  });

  it('survives any numbers and references in the stored types', async () => {
    const directory = run(MPICH, build('layouts/names.c', MPICH, '-O0'));
    const file = path.join(directory, 'types.json');
    const text = readFileSync(file, 'utf8');
    const ids = text.match(/"0i\d+"/g);
    const { captures } = await (await openRecording(directory)).captures({ limit: 1000 });
    const edit = fc.record({
      every: fc.integer({ min: 3, max: 40 }),
      id: fc.constantFrom(...ids),
      number: fc.constantFrom('0', '1', '-8', '0.5', '1e15', '1e300'),
    });
    const survives = async ({ every, id, number }) => {
      let seen = 0;
      writeFileSync(
        file,
        text.replace(/(?<=[:[])(-?\d+|"0i\d+")/g, (value) =>
          ++seen % every ? value : value.startsWith('"') ? id : number,
        ),
      );
      const recording = await openRecording(directory);
      await assert.doesNotReject(checkLayouts(recording)());
      for (const capture of captures) await assert.doesNotReject(describeBuffer(recording.types, capture));
    };
    await fc.assert(fc.asyncProperty(edit, survives), { seed: 7, numRuns: 40, endOnFailure: true });
  });

  it('says that nothing was checked without debug information, and hints at -g', async () => {
    const recording = await openRecording(run(MPICH, compile('cases/short_extent.c', MPICH, ['-g0'])));
    const { findings, unchecked } = await checkLayouts(recording)();
    assert.deepEqual(findings, []);
    assert.match(unchecked.join(), /not checked at 1 call site without debug information/);
    const [capture] = (await recording.captures({ limit: 1 })).captures;
    const { layout, note } = await describeBuffer(recording.types, capture);
    assert.equal(layout, null);
    assert.match(note, /with -g/);
  });
});

for (const mpi of BOTH_MPIS) {
  describe(`layout-mismatch on ${mpi.name}`, () => {
    const answers = [
      [
        'cases/pair_of_doubles.c',
        /the index of MPI_DOUBLE_INT .* lies on mine\[1\], of type double .* same fault with best/,
      ],
      [
        'cases/short_extent.c',
        /extent 16, but struct particle has size 24.*MPI_INT at 8.*double scratch at 16/,
      ],
    ];
    for (const [source, message] of answers) {
      it(`reports ${source} once for both ranks`, () => {
        const { findings } = json('report', record(mpi.launch(2, compile(source, mpi))).directory);
        const summary = findings.map(({ kind, severity, ranks, locations }) => [
          kind,
          severity,
          ranks,
          locations[0],
        ]);
        assert.deepEqual(summary, [['layout-mismatch', 'error', [0, 1], locationOf(source)]]);
        assert.match(findings[0].message, message);
      });
    }
  });
}

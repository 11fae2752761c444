import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { shortName } from '../../../extension/core/wording';
import { checkLayouts } from '../../../extension/features/misuse/layouts/layout-mismatch';
import { describeBuffer } from '../../../extension/layout/variables/describe-buffer';
import { openRecording } from '../../../extension/recording/recording';
import { record } from '../../support/cli';
import { compile, MPICH, OPEN_MPI, scratch, sourcePath } from '../../support/programs';

const linesOf = (source) => readFileSync(sourcePath(source), 'utf8').split('\n');
const run = (mpi, program) => record(mpi.launch(1, program)).directory;

/** For each path: its variable with any field names, and its frames as `describeFrame` gives them. */
async function pathsOf(directory, describeFrame, calls = /^MPI_(Allreduce|Bcast|Barrier)$/) {
  const recording = await openRecording(directory);
  assert.deepEqual((await checkLayouts(recording)()).findings, []);
  const { captures } = await recording.captures({ limit: 1000 });
  const paths = new Set();
  for (const { site } of recording.snapshot.processes[0].sites.filter(({ site }) => calls.test(site.call))) {
    const capture = captures.find((each) => each.site.key === site.key);
    const { variable = '', layout = null } = capture ? await describeBuffer(recording.types, capture) : {};
    const fields = layout ? `{${layout.fields.map(({ name }) => name).join(' ')}}` : '';
    paths.add(`${variable}${fields}: ${site.stack.map(describeFrame).join(' ')}`);
  }
  assert.deepEqual(recording.symbolProblems, []);
  return [...paths].sort();
}

/** The comment on a frame's line, or else its function in brackets. */
function markOf({ location, caller }) {
  const text = location && linesOf(location.file)[location.line - 1];
  return /\/\* (\w+) \*\//.exec(text)?.[1] ?? `(${caller})`;
}

describe('wrappers that end in a call', () => {
  const WHOLE = [
    'energy: sum total energy',
    `events{time source}: share deepest ${'deeper '.repeat(6)}events`,
    'last{time source}: share share_one last',
    'mass: sum mass',
    'peak: sum either peak',
    'pool{x id}: share share_one pool',
    'probe{x id}: share share_one probe',
  ];
  // Two of its tail calls lead to MPI_Allreduce, so only the function is certain.
  const OPTIMISED = WHOLE.with(4, 'peak: (either) peak');
  const together = (...flags) => compile('frames/wrapped.c', MPICH, [sourcePath('frames/comm.c'), ...flags]);
  const withLibrary = (strip) => {
    const library = path.join(scratch(), 'libcomm.so');
    copyFileSync(compile('frames/comm.c', MPICH, ['-O2', '-shared', '-fPIC']), library);
    if (strip) execFileSync('strip', [library]);
    return compile('frames/wrapped.c', MPICH, ['-O2', library]);
  };

  it('have their frames and variables at -O0', async () => {
    assert.deepEqual(await pathsOf(run(MPICH, together('-O0')), markOf), WHOLE);
  });

  it('have the same at -O2, from a separate debug file, and once both files are gone', async () => {
    const program = path.join(scratch(), 'program');
    execFileSync('objcopy', ['--only-keep-debug', together('-O2'), `${program}.debug`]);
    execFileSync('objcopy', [
      '--strip-all',
      `--add-gnu-debuglink=${program}.debug`,
      together('-O2'),
      program,
    ]);
    const directory = run(MPICH, program);
    for (const file of [program, `${program}.debug`]) rmSync(file);
    assert.deepEqual(await pathsOf(directory, markOf), OPTIMISED);
  });

  it('have the same in a library of the user', async () => {
    assert.deepEqual(await pathsOf(run(MPICH, withLibrary(false)), markOf), OPTIMISED);
  });

  it('are named by what the program calls in a stripped library', async () => {
    assert.deepEqual(await pathsOf(run(MPICH, withLibrary(true)), markOf), [
      'energy: (sum) total energy',
      `events{time source}: ${'(share_deep) '.repeat(7)}events`,
      'last{time source}: (share_one) last',
      'mass: (sum) mass',
      'peak: (either) peak',
      'pool{x id}: (share_one) pool',
      'probe{x id}: (share_one) probe',
    ]);
  });
});

describe('templates, lambdas, split functions and OpenMP regions', () => {
  const describeFrame = (frame) =>
    `${/\{lambda|\w+$/.exec(shortName(frame.caller))[0]}${frame.library ? '' : `@${markOf(frame)}`}`;
  for (const flags of ['-O0', '-O2 -gsplit-dwarf', '-O3 -flto']) {
    it(`have their functions and lines with ${flags}`, async () => {
      const program = compile('frames/inlined.cpp', MPICH, ['-fopenmp', ...flags.split(' ')]);
      const paths = await pathsOf(run(MPICH, program), describeFrame);
      assert.deepEqual(paths.map((each) => each.replace(/.*: /, '')).sort(), [
        'Rarely@rarely main@split',
        'Sum@sum main@direct',
        'Sum@sum {lambda@step Twice@twice main@lambda',
        'Threads@master GOMP_parallel Threads@parallel main@threads',
      ]);
    });
  }
});

describe('the lines of Fortran calls', () => {
  const source = linesOf('frames/lines.F90');
  const expected = source.flatMap((text, index) => {
    const [mark, variable = ''] = /! CALL ?(\w*)$/.exec(text) ?? [];
    const wrapper = variable && (variable === 'cells' ? 'SumInteger:21 ' : 'SumReal:16 ');
    return mark ? `${variable}: ${wrapper}Lines:${index + 1}` : [];
  });
  for (const [mpi, flags] of [
    [OPEN_MPI, '-O0'],
    [OPEN_MPI, '-O2'],
    [MPICH, '-O2 -DF08'],
  ]) {
    it(`are right with ${mpi.name} ${flags}, also once the source is gone`, async () => {
      const folder = scratch();
      const [copy, program] = [path.join(folder, 'lines.F90'), path.join(folder, 'lines')];
      writeFileSync(copy, source.join('\r\n'));
      const options = { cwd: folder, timeout: 120_000 };
      execFileSync(mpi.compilers['.f90'], ['-g', '-w', ...flags.split(' '), copy, '-o', program], options);
      const directory = run(mpi, program);
      for (const file of [copy, program]) rmSync(file);
      const paths = await pathsOf(directory, ({ caller, location }) => `${caller}:${location.line}`, /^MPI_/);
      assert.deepEqual(paths, expected.toSorted());
    });
  }
});

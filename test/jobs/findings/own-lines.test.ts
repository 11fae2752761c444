import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope, record } from '../../support/cli';
import { compileSolver, KSP, recordKsp, SOLVER } from '../../support/paths';
import { locationOf, MPICH, OPEN_MPI, scratch } from '../../support/programs';

const [MASS, ENERGY, SOLVE, NORM] = ['MASS', 'ENERGY', 'SOLVE', 'NORM'].map((marker) =>
  locationOf(SOLVER, marker),
);
const WRAPPER = locationOf('paths/wrapper.h', 'WRAPPER');
const LIBRARY = locationOf('paths/vectors.c', 'LIBRARY');
const at = ({ file, line }) => `${path.basename(file)}:${line}`;
const sumsOf = (report) => report.ranks[0].sites.filter(({ call }) => call === 'MPI_Allreduce');
const placesOf = (report) => sumsOf(report).map(({ place, calls }) => `${place} ${calls}`);

describe('calls through a wrapper and a stripped library', () => {
  let directory, report, cwd, stderr;
  before(() => {
    cwd = scratch();
    ({ directory, stderr } = record(MPICH.launch(2, compileSolver(MPICH)), { cwd }));
    report = json('report', directory);
  });

  it("are at the user's innermost line, with a path for each chain of callers", () => {
    const paths = ({ frames, calls }) => [
      calls,
      ...frames.map((frame) => (frame.location ? at(frame.location) : frame.function)),
    ];
    assert.deepEqual(
      sumsOf(report).map((site) => [site.location, site.calls, site.paths.map(paths)]),
      [
        [
          WRAPPER,
          9,
          [
            [6, at(WRAPPER), at(MASS)],
            [3, at(WRAPPER), at(ENERGY)],
          ],
        ],
        [SOLVE, 12, ['vector_norm', 'vector_dot'].map((name) => [6, null, name, 'vector_solve', at(SOLVE)])],
        [NORM, 1, [[1, null, 'vector_norm', at(NORM)]]],
      ],
    );
  });

  it('have a finding for each caller, with its own call number and its stack', () => {
    assert.deepEqual(
      report.findings.map(({ kind, message, locations, stacks: [{ ranks, frames }] }) => [
        ...[kind, /the (\w+) call/.exec(message)[1], locations[0], ranks, frames.at(-1).location],
      ]),
      [
        ['reduction-nan', '3rd', WRAPPER, [1], MASS],
        ['reduction-nan', '2nd', WRAPPER, [1], ENERGY],
        ['reduction-nan', '1st', NORM, [1], NORM],
      ],
    );
    assert.ok(
      stderr.includes(`    vector_norm (libvectors.so, 2 frames)\n    ${at(NORM)} in main\n`),
      stderr,
    );
  });

  it('have their stacks in SARIF, with the library folded', () => {
    const file = path.join(cwd, 'findings.sarif');
    rankscope(['report', directory, '--sarif', file]);
    const { frames } = JSON.parse(readFileSync(file, 'utf8')).runs[0].results.at(-1).stacks[0];
    assert.deepEqual(
      frames.map(({ location }) => [
        location.logicalLocations[0].name,
        location.physicalLocation?.region.startLine,
      ]),
      [
        ['vector_norm', undefined],
        ['main', NORM.line],
      ],
    );
  });

  it('have their own buffers, which --at finds by every place that is printed', () => {
    const sent = (place) => json('buffers', directory, '--rank', '0', '--direction', 'send', '--at', place);
    const energy = sent(at(ENERGY));
    assert.deepEqual(
      energy.map(({ callNumber, elements }) => [callNumber, ...elements]),
      [
        [1, -2],
        [2, -4],
        [3, -6],
      ],
    );
    const { address } = sumsOf(report)[2].paths[0].frames[0];
    const counts = {
      [at(WRAPPER)]: 9,
      [energy[0].path]: 3,
      [address]: 13,
      [`total (${address})`]: 13,
      'libvectors.so': 13,
      vector_dot: 6,
      [`${at(SOLVE)} in vector_norm`]: 6,
      [`${at(NORM)} in main`]: 1,
      'solver.c:1': 0,
    };
    assert.equal(energy[0].path, `${at(WRAPPER)} from ${at(ENERGY)}`);
    assert.deepEqual(
      Object.fromEntries(Object.keys(counts).map((place) => [place, sent(place).length])),
      counts,
    );
  });

  it("are suppressed by a caller's line or the library's name, and not by a caller's file", () => {
    const left = (entry) => {
      writeFileSync(path.join(cwd, '.rankscope-suppress'), `reduction-nan ${entry}\n`);
      return json('report', directory).findings.map(({ stacks }) => stacks[0].frames.at(-1).location);
    };
    assert.deepEqual(left(at(ENERGY)), [MASS, NORM]);
    assert.deepEqual(left(at(NORM)), [MASS, ENERGY]);
    assert.deepEqual(left('libvectors.so'), [MASS, ENERGY]);
    assert.deepEqual(left('solver.c'), [MASS, ENERGY]);
  });

  it('make a tree, top-down and bottom-up', () => {
    const rows = (...flags) =>
      rankscope(['report', directory, '--all-sites', '--tree', ...flags]).stdout.replace(/(?<=\S) +/g, ' ');
    assert.match(
      rows(),
      new RegExp(`\\n  global_sum ${at(ENERGY)} 6 48 B 48 B .*\\n    MPI_Allreduce ${at(WRAPPER)} 6 `),
    );
    assert.match(
      rows('bottom-up'),
      new RegExp(`\\n  global_sum ${at(WRAPPER)} 18 .*\\n    main solver.c:\\d+ (6|12) `),
    );
  });

  it('move out to the callers when the wrapper is named as a library', () => {
    assert.deepEqual(
      placesOf(json('report', directory, '--library-code', 'wrapper.h'))
        .slice(0, 3)
        .sort(),
      [`${at(MASS)} 6`, `${at(ENERGY)} 3`, `${at(SOLVE)} 12`].sort(),
    );
  });
});

describe('a library with debug information', () => {
  it("is the user's own, unless the job was started with a rule that says otherwise", () => {
    const job = OPEN_MPI.launch(2, compileSolver(OPEN_MPI, []));
    const { directory } = record(job, { flags: ['--library-code', 'libvectors'] });
    assert.deepEqual(placesOf(json('report', directory)).slice(1), [`${at(SOLVE)} 12`, `${at(NORM)} 1`]);
    assert.deepEqual(placesOf(json('report', directory, '--own-code', 'libvectors')).slice(1), [
      `${at(LIBRARY)} 13`,
    ]);
  });
});

describe('a PETSc program', () => {
  const findingsOf = (bug, exitCode?) => {
    const job = recordKsp(bug);
    if (exitCode !== undefined) assert.equal(job.exitCode, exitCode);
    return json('report', job.directory).findings;
  };
  const summaryOf = ({ kind, locations, stacks }) => [kind, locations[0], stacks[0].frames.at(-2).function];

  it('has no finding when it is right', () => assert.deepEqual(findingsOf('0', 0), []));

  it('has its deadlock at the norm that one rank skips', () => {
    const deadlock = findingsOf('1', 123).find(({ kind }) => kind === 'deadlock');
    assert.deepEqual(summaryOf(deadlock), ['deadlock', locationOf(KSP, 'LAST NORM'), 'VecNorm']);
  });

  it('has its stray call named', () => {
    const stray = findingsOf('3').find(({ kind }) => kind === 'collective-order');
    assert.deepEqual(stray.locations[0], locationOf(KSP, 'STRAY'));
  });

  it('has its first NaN at the norm of the right-hand side', () => {
    assert.deepEqual(summaryOf(findingsOf('2', 0)[0]), [
      'reduction-nan',
      locationOf(KSP, 'FIRST NORM'),
      'VecNorm',
    ]);
  });
});

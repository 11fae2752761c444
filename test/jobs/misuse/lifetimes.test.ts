import assert from 'node:assert/strict';
import { json, record } from '../../support/cli';
import { compileOpenCl } from '../../support/opencl';
import { BOTH_MPIS, compile, locationOf, MPICH, OPEN_MPI, scratch, sourcePath } from '../../support/programs';

const [LIFETIME, MODIFIED, LAYOUT] = ['buffer-lifetime', 'buffer-modified', 'layout-mismatch'];

function run(command, env = {}) {
  const { directory, stdout } = record(command, { cwd: scratch(), env });
  return {
    stdout,
    findings: json('report', directory).findings.filter(({ severity }) => severity !== 'info'),
  };
}

/** `expected` has a row for every finding: its kind, the marks of its first lines, its message and its severity. */
function assertFindings(source, findings, expected) {
  const shown = findings.map(({ kind, message }) => `${kind}: ${message}`).join('\n');
  for (const [kind, marks, message = /./, severity = 'error'] of expected) {
    const lines = marks.map((mark) => locationOf(source, `[${mark}]`).line);
    const finding = findings.find(
      (one) => one.kind === kind && lines.every((line, index) => one.locations[index]?.line === line),
    );
    assert.ok(finding, `no ${kind} at [${marks}] in\n${shown}`);
    assert.equal(finding.severity, severity);
    assert.match(finding.message, message);
  }
  assert.equal(findings.length, expected.length, shown);
}

for (const mpi of BOTH_MPIS) {
  describe(`buffers in use on ${mpi.name}`, () => {
    const source = 'misuse/lifetimes.c';
    const launch = (mode) =>
      mpi.launch(2, compile(source, mpi, ['-O2', '-fno-optimize-sibling-calls']), mode);

    it('finds nothing in the correct twins and idioms', () => {
      assertFindings(source, run(launch('right')).findings, []);
    });

    it('names where each was posted and where it ended or changed', () => {
      assertFindings(source, run(launch('wrong')).findings, [
        [LIFETIME, ['free', 'frees'], /MPI_Irecv .* had its receive buffer freed at lifetimes.c:\d+ while/],
        [LIFETIME, ['realloc', 'reallocates'], /reallocated/],
        [LIFETIME, ['thread', 'thread frees']],
        [LIFETIME, ['munmap', 'unmaps'], /unmapped/],
        [LIFETIME, ['mremap', 'remaps'], /unmapped/],
        [LIFETIME, ['persistent', 'frees memory'], /MPI_Recv_init/],
        [LIFETIME, ['late']],
        [LIFETIME, ['frame', 'after frame'], /on the stack of post_local .* out of scope before MPI_Test/],
        [MODIFIED, ['deep frame', 'owner', 'waits deeper'], /on the stack of own_local/],
        [MODIFIED, ['small'], /changed or freed before MPI_Wait/],
        [MODIFIED, ['freed send', 'frees send'], /send buffer freed/],
        [MODIFIED, ['large']],
        [MODIFIED, ['collective']],
        [MODIFIED, ['persistent send']],
        [MODIFIED, ['written'], /byte 8 of its receive buffer written by the program/],
        [MODIFIED, ['written late'], /byte 4 of/],
        [MODIFIED, ['broadcast'], /on rank 1 had byte 12 of/],
        [LAYOUT, ['count'], /8 bytes past the end of a heap block of 800 bytes/],
        [LAYOUT, ['inside'], /16 bytes past the end of a heap block of 800 bytes/],
        [LAYOUT, ['column'], /80 bytes past/],
        [LAYOUT, ['mapped'], /8 bytes past the end of a heap block of 4,194,304 bytes/],
        [LIFETIME, ['put', 'frees origin'], /origin buffer freed/],
        [LIFETIME, ['window', 'frees window'], /MPI_Win_create .* had its memory freed/],
        [LIFETIME, ['window frame'], /expose_local .* before MPI_Win_free/],
        [LAYOUT, ['attach'], /4 bytes past/],
        [LIFETIME, ['attach', 'frees attached'], /no harm/, 'warning'],
        [LIFETIME, ['file', 'reallocates text'], /file access was pending/],
        [LIFETIME, ['split']],
      ]);
    });
  });
}

describe('buffers in use in other languages', () => {
  for (const [mpi, level] of [
    [OPEN_MPI, '-O0'],
    [MPICH, '-O2'],
  ]) {
    it(`finds Fortran's temporaries and deallocations at ${level}`, () => {
      const source = 'misuse/sections.f90';
      assertFindings(source, run(mpi.launch(1, compile(source, mpi, [level]))).findings, [
        [LIFETIME, ['row'], /temporary copy/],
        [LIFETIME, ['fixed row'], /temporary copy/],
        [LAYOUT, ['edge'], /8 bytes past the end/],
        [LIFETIME, ['edge', 'deallocates'], /freed at sections.f90/],
      ]);
    });
  }

  it('finds NumPy arrays that are collected, but for those left to the end', () => {
    const source = 'misuse/collected.py';
    const { findings } = run(OPEN_MPI.launch(1, '/usr/bin/python3', sourcePath(source)));
    assertFindings(
      source,
      findings.filter(({ kind }) => kind !== 'resource-leak'),
      [
        [LIFETIME, ['small']],
        [LIFETIME, ['large', 'collected']],
      ],
    );
  });
});

describe('a C++ program under each allocator', () => {
  const source = 'misuse/growing.cpp';
  const freed = [
    [LIFETIME, ['vector', 'grows']],
    [LIFETIME, ['array', 'deletes']],
  ];
  const JEMALLOC = 'libjemalloc.so.2';
  for (const [title, flags, env, expected] of [
    ["glibc's", [], {}, [...freed, [LAYOUT, ['array']]]],
    ['jemalloc, preloaded', [], { LD_PRELOAD: JEMALLOC }, freed],
    ['jemalloc, linked', [`-l:${JEMALLOC}`], {}, freed],
    ["AddressSanitizer's", ['-fsanitize=address'], { ASAN_OPTIONS: 'detect_leaks=0' }, []],
  ]) {
    it(`runs as it would, and is checked as far as can be: ${title}`, () => {
      const { stdout, findings } = run(MPICH.launch(1, compile(source, MPICH, ['-O1', ...flags])), env);
      assert.match(stdout, /^child 7, munmap in lib(c|asan)\.so/);
      assertFindings(source, findings, expected);
    });
  }
});

describe('the host memory of OpenCL commands', () => {
  const source = 'opencl/host_memory.c';

  it('finds nothing where the program has learnt of their end', () => {
    assertFindings(source, run([compileOpenCl('host_memory.c')]).findings, []);
  });

  it('finds what changes or ends before that', () => {
    assertFindings(source, run([compileOpenCl('host_memory.c'), 'wrong']).findings, [
      [MODIFIED, ['write'], /host memory changed before clWaitForEvents/],
      [LIFETIME, ['read', 'reallocates'], /host memory reallocated/],
      [LIFETIME, ['frame'], /on the stack of write_local/],
    ]);
  });
});

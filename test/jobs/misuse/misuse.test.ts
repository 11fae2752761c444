import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope, record } from '../../support/cli';
import { marked, recordFaults } from '../../support/misuse';
import { BOTH_MPIS, compile, compileAsLibrary, MPICH, OPEN_MPI, ROOT, scratch } from '../../support/programs';

const SURVIVABLE =
  'sign bottom types cancelled collectives overlap modified buffered leaks unreceived missing';

/** `expected` has a row for every finding but crashes: the line's mark, kind, severity and message. */
function assertFindings(directory, expected) {
  const findings = json('report', directory).findings.filter(({ kind }) => kind !== 'crash');
  const shown = JSON.stringify(findings, null, 1);
  for (const [mark, kind, severity, message] of expected) {
    const finding = findings.find(
      (other) => other.kind === kind && other.locations.some(({ line }) => line === marked(mark).line),
    );
    assert.ok(finding, `no ${kind} at [${mark}] in ${shown}`);
    assert.equal(finding.severity, severity, mark);
    assert.match(finding.message, message);
  }
  assert.equal(findings.length, expected.length, shown);
}

for (const mpi of BOTH_MPIS) {
  describe(`misuse on ${mpi.name}`, () => {
    it('finds nothing in the correct twins', () => {
      const job = recordFaults(mpi, `right arguments freed truncation window ${SURVIVABLE}`);
      assert.equal(job.status, 0, job.stderr);
      const { findings, unchecked } = json('report', job.directory);
      assert.deepEqual({ findings, unchecked }, { findings: [], unchecked: [] });
    });

    it('goes on matching messages after file calls', () => {
      const env = { OMPI_MCA_io: 'romio321' };
      const { directory, stderr } = recordFaults(mpi, 'wrong file buffered', { cwd: scratch(), env });
      assertFindings(directory, [['buffered', 'potential-deadlock', 'warning', /MPI_Send/]]);
      assert.doesNotMatch(stderr, /Not checked/);
      assert.match(
        rankscope(['buffers', directory, '--call', 'MPI_File_write_at_all']).stdout,
        /file calls are counted/,
      );
    });

    it('matches what an attribute callback sends', () => {
      const { findings, unchecked } = json('report', recordFaults(mpi, 'right callback').directory);
      assert.deepEqual([findings, unchecked], [[], []]);
    });

    it('stops matching where a reduction operator sends, and says so', () => {
      const { directory, stderr } = recordFaults(mpi, 'right nested');
      const { findings, unchecked } = json('report', directory);
      assert.deepEqual(findings, []);
      assert.match(unchecked.join(), /on rank 0, a callback communicated/);
      assert.match(stderr, /Not checked: messages at faults.c:\d+ \(a callback communicated\)\.$/m);
    });

    it('names each invalid argument', () => {
      const invalid = Object.entries({
        rank: /destination 2, but the communicator has only ranks 0 to 1\. The same happens on rank/,
        tag: /has tag -7/,
        root: /has root 2/,
        count: /negative count \(-1\)/,
        buffer: /null pointer for its send buffer of 4 bytes/,
        communicator: /null communicator/,
        datatype: /null datatype/,
        operator: /applies MPI_BAND to MPI_DOUBLE/,
        'no operator': /null operator/,
        flag: /null pointer for its flag/,
        length: /negative block length/,
        'old type': /MPI_Type_create_resized .* null datatype/,
        uncommitted: /from MPI_Type_contiguous .* before MPI_Type_commit/,
      });
      assertFindings(
        recordFaults(mpi, 'wrong arguments').directory,
        invalid.map(([mark, message]) => [mark, 'invalid-argument', 'error', message]),
      );
    });

    it('finds the faults that the library lets pass', () => {
      assertFindings(recordFaults(mpi, `wrong ${SURVIVABLE}`).directory, [
        ['types', 'type-mismatch', 'error', /as 3 × MPI_FLOAT: at byte 0, MPI_INT meets MPI_FLOAT/],
        ['sign', 'layout-mismatch', 'info', /MPI_UNSIGNED for a value of type int in out/],
        ['bytes', 'type-mismatch', 'warning', /sends 1 × MPI_INT, .* as 4 × MPI_BYTE/],
        ['operators', 'collective-mismatch', 'error', /rank 1 has MPI_MAX/],
        ['signature', 'collective-mismatch', 'error', /sends 2 × MPI_INT, .* expects 2 × MPI_FLOAT/],
        ['counts', 'collective-mismatch', 'error', /rank 1 sends 1 × MPI_INT, .* expects 2 × MPI_INT/],
        ['roots', 'collective-mismatch', 'error', /rank 1 has root 1/],
        ['missing', 'collective-mismatch', 'error', /called on rank 1 but never on rank 0/],
        ['overlap', 'buffer-overlap', 'error', /MPI_Irecv .* is still receiving into/],
        ['aliased', 'buffer-overlap', 'error', /send and receive buffers that overlap/],
        ['modified', 'buffer-modified', 'error', /changed or freed before MPI_Wait/],
        ['buffered', 'potential-deadlock', 'warning', /only because the library buffered a send/],
        ['leak', 'resource-leak', 'info', /1 communicator/],
        ['request', 'resource-leak', 'warning', /still active at MPI_Finalize on ranks 0, 1/],
        ['unreceived', 'unreceived-message', 'warning', /tag 77 to rank 1/],
      ]);
    });

    it('checks one-sided accesses', () => {
      assertFindings(recordFaults(mpi, 'wrong window').directory, [
        ['bounds', 'invalid-argument', 'error', /byte 20 of rank 1's window, .* only 16 bytes/],
        ['epoch', 'call-order', 'error', /outside an epoch/],
      ]);
    });

    for (const [name, kind, message] of [
      ['truncation', 'truncation', /sends 3 × MPI_INT .* room for only 2 × MPI_INT/],
      ['freed', 'invalid-argument', /communicator that MPI_Comm_free .* has freed/],
      ['early', 'call-order', /before MPI_Init/],
      ['unfinalized', 'call-order', /exits without MPI_Finalize/],
      ['late', 'call-order', /after MPI_Finalize/],
    ]) {
      it(`keeps the finding when the job fails: ${name}`, () => {
        assertFindings(recordFaults(mpi, `wrong ${name}`).directory, [[name, kind, 'error', message]]);
      });
    }
  });
}

describe('a communicator is the same on all its ranks', () => {
  // Debian's MPICH has no ports.
  for (const [title, mpi, name] of [
    ['if they connect through a port', OPEN_MPI, 'port'],
    ['if they make it and another in different orders', MPICH, 'creations'],
  ]) {
    it(title, () => {
      const job = recordFaults(mpi, `right ${name}`);
      const { findings, unchecked } = json('report', job.directory);
      assert.deepEqual([job.status, findings, unchecked], [0, [], []]);
    });
  }
});

describe('a job that spawns ranks', () => {
  it('is shown as two worlds, with no finding', () => {
    const { directory } = record(OPEN_MPI.launch(1, compile('launch/spawn.c', OPEN_MPI)));
    assert.match(rankscope(['report', directory]).stdout, /^3 ranks in 2 launches, [^]*^No findings/m);
  });
});

describe('misuse in a busy job', () => {
  it('says what sampling left unchecked, and still compares collectives', () => {
    const { directory, stderr } = recordFaults(MPICH, 'wrong busy buffered collectives');
    const { findings, unchecked } = json('report', directory);
    assert.match(
      stderr,
      new RegExp(
        `Not checked: potential deadlocks at faults.c:${marked('buffered').line}\\b.*--capture full`,
      ),
    );
    assert.deepEqual([...new Set(findings.map(({ kind }) => kind))], ['collective-mismatch']);
    assert.match(
      unchecked.join(),
      /potential-deadlock cover only the start.* ranks 0, 1, calls came too fast/,
    );
  });

  it('ends with no such line where every line was checked before sampling began', () => {
    const { directory, stderr } = recordFaults(MPICH, 'right buffered busy');
    assert.match(json('report', directory).unchecked.join(), /cover only the start/);
    assert.doesNotMatch(stderr, /Not checked/);
  });

  it('checks it all under full capture', () => {
    assertFindings(recordFaults(MPICH, 'wrong busy buffered', { flags: ['--capture', 'full'] }).directory, [
      ['buffered', 'potential-deadlock', 'warning', /MPI_Send/],
    ]);
  });

  it('finds no fault in LAMMPS', () => {
    const cwd = scratch('lammps');
    const input = readFileSync('/usr/share/lammps/examples/melt/in.melt', 'utf8');
    writeFileSync(path.join(cwd, 'in.melt'), input.replace(/^run\s.*/m, 'run 25'));
    const { directory, stderr } = record(OPEN_MPI.launch(2, 'lmp', '-in', 'in.melt'), {
      cwd,
      flags: ['--capture', 'full'],
    });
    const { findings, unchecked, ranks } = json('report', directory);
    assert.ok(ranks[1].calls.MPI_Send > 25);
    assert.deepEqual(
      findings.filter(({ severity }) => severity !== 'info'),
      [],
    );
    assert.doesNotMatch(unchecked.join(), /cover only the start/);
    assert.doesNotMatch(stderr, /Not checked/);
  });
});

describe('findings in CI', () => {
  const project = scratch('project');
  const file = path.join(project, '.rankscope-suppress');
  let directory;

  before(() => {
    const cwd = path.join(project, 'build');
    mkdirSync(cwd);
    ({ directory } = recordFaults(MPICH, 'wrong modified leaks', { cwd }));
  });

  it('counts what is suppressed, and does not fail on it', () => {
    const failOnError = () => rankscope(['report', directory, '--fail-on', 'error']);
    writeFileSync(file, 'buffer-modified faults.c:1\nbufer-modified\n');
    assert.equal(failOnError().status, 1);
    assert.match(failOnError().stdout, /line 2: "bufer-modified" is not a kind of finding/);

    writeFileSync(file, `buffer-modified misuse/faults.c:${marked('modified').line}\n`);
    assert.equal(failOnError().status, 0);
    assert.match(failOnError().stdout, /1 finding suppressed by .*\.rankscope-suppress/);
    assert.deepEqual(
      json('report', directory).suppressed.map(({ kind }) => kind),
      ['buffer-modified'],
    );
  });

  it('suppresses what a library without debug information does, by its name', () => {
    const program = compileAsLibrary('misuse/faults.c', MPICH);
    const job = record(MPICH.launch(2, program, 'wrong', 'modified'), { cwd: project });
    const suppressedBy = (line) => {
      writeFileSync(file, line);
      return json('report', job.directory).suppressed.map(({ kind, module }) => [
        kind,
        path.basename(module),
      ]);
    };
    assert.deepEqual(suppressedBy('* libfaults.so'), [['buffer-modified', 'libfaults.so']]);
    assert.deepEqual(suppressedBy('* libother.so'), []);
    const { sites } = json('report', job.directory).ranks[0];
    assert.match(sites.find(({ call }) => call === 'MPI_Issend').place, /^modified \(libfaults\.so\+0x/);
  });

  it('writes SARIF', () => {
    writeFileSync(file, 'buffer-modified\n');
    const sarif = path.join(project, 'findings.sarif');
    assert.equal(rankscope(['report', directory, '--sarif', sarif], { cwd: ROOT }).status, 0);
    const { version, runs } = JSON.parse(readFileSync(sarif, 'utf8'));
    assert.equal(version, '2.1.0');
    const [{ results, tool }] = runs;
    assert.deepEqual(
      results.map(({ ruleIndex, level, suppressions }) => [
        tool.driver.rules[ruleIndex].id,
        level,
        suppressions.length,
      ]),
      [
        ['resource-leak', 'warning', 0],
        ['resource-leak', 'note', 0],
        ['buffer-modified', 'error', 1],
      ],
    );
    assert.deepEqual(results[0].locations[0].physicalLocation, {
      artifactLocation: { uri: 'test/programs/misuse/faults.c', uriBaseId: 'SRCROOT' },
      region: { startLine: marked('request').line },
    });

    const refused = rankscope([
      'report',
      directory,
      '--sarif',
      path.join(project, 'absent', 'findings.sarif'),
    ]);
    assert.equal(refused.status, 2);
    assert.match(refused.stderr, /cannot be written/);
  });
});

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { json, record } from '../../support/cli';
import {
  BOTH_MPIS,
  compile,
  compileAsLibrary,
  locationOf,
  MPICH,
  OPEN_MPI,
  scratch,
} from '../../support/programs';
import { recordProgram } from '../../support/recordings';
import { atLine, only, reductionFindings } from '../../support/reductions';

const FAULTS = 'reductions/faults.c';

function assertFinding(findings, expected, message) {
  const { kind, severity, ranks, message: text } = only(findings);
  assert.deepEqual([kind, severity, ranks], expected);
  assert.match(text, message);
}

for (const mpi of BOTH_MPIS) {
  describe(`reduction findings on ${mpi.name}`, () => {
    const runCase = (name) => {
      const { directory, stdout } = record(mpi.launch(2, compile(`cases/${name}`, mpi)));
      const findings = reductionFindings(directory);
      for (const { locations } of findings) assert.deepEqual(locations, [locationOf(`cases/${name}`)]);
      return { directory, stdout, findings };
    };

    it('byte_sum.c: says which elements wrapped and which saturated', () => {
      const { stdout, findings } = runCase('byte_sum.c');
      assertFinding(
        findings,
        ['reduction-overflow', 'error', [0, 1]],
        /exact sum of element 0 is 400 \(200 on ranks 0, 1\)/,
      );
      const fates = stdout.includes('first 255')
        ? /elements 0–31 saturated, the first at 255; element 32 wrapped to 144/
        : /elements 0–32 wrapped, the first to 144/;
      assert.match(findings[0].message, fates);
    });

    it('unsigned_max.c: blames the library exactly when it is wrong', () => {
      const { stdout, findings } = runCase('unsigned_max.c');
      if (stdout.includes('18446744073709551615')) return assert.deepEqual(findings, []);
      const message = /^(Open MPI|MPICH) \d+\.\d+.* 18446744073709551615 is expected.*library is at fault/;
      assertFinding(findings, ['reduction-wrong-result', 'error', [0, 1]], message);
    });

    it('hidden_nan.c: finds one NaN in 200,000 calls, and shows no partly kept call as complete', () => {
      const { directory, findings } = runCase('hidden_nan.c');
      const nans = findings.filter(({ kind }) => kind === 'reduction-nan');
      assertFinding(nans, ['reduction-nan', 'error', [1]], /from rank 1, in element 0 of the 123,458th call/);
      const thinned = json('reductions', directory).filter(({ ranks }) => ranks.some(({ input }) => !input));
      for (const { status, expected, ranks } of thinned) {
        assert.deepEqual([status, expected], ['thinned', null]);
        assert.ok(ranks.every(({ state }) => state !== 'absent'));
      }
    });

    it('finds whose NaN it was in a large reduction that is not kept', () => {
      const source = 'reductions/large_nan.c';
      const findings = reductionFindings(record(mpi.launch(2, compile(source, mpi))).directory);
      for (const marker of ['BLOCKING', 'NONBLOCKING', 'IN_NO_RESULT']) {
        const message = /from rank 1, in element 4321 of the 1,234th call/;
        assertFinding(atLine(findings, source, `/* ${marker} */`), ['reduction-nan', 'error', [1]], message);
      }
    });

    describe('with default capture', () => {
      let directory, findings;
      const at = (marker) => atLine(findings, FAULTS, `/* ${marker} */`);
      before(() => {
        ({ directory } = record(mpi.launch(2, compile(FAULTS, mpi))));
        findings = reductionFindings(directory);
      });

      it('finds a NaN that arises', () => {
        assertFinding(
          at('OPPOSITE'),
          ['reduction-nan', 'error', [0, 1]],
          /arises.*-Infinity on rank 0; Infinity on rank 1/,
        );
      });

      it('merges repeated findings, and points back to the first NaN', () => {
        assertFinding(
          at('SPREADS'),
          ['reduction-nan', 'error', [0, 1]],
          /1st call.* 3 calls from this line.*first NaN/,
        );
        assert.deepEqual(at('SPREADS')[0].locations[1], locationOf(FAULTS, 'OPPOSITE'));
      });

      it('takes a wide unsigned wrap for a checksum', () => {
        assertFinding(at('CHECKSUM'), ['reduction-overflow', 'info', [0, 1]], /6442450944.*checksum/);
      });

      it('finds a rare integer overflow in place', () => {
        const message =
          /3,501st call.* is 2147483652 \(5 on rank 0; 2147483647 on rank 1\).*wrapped to -2147483644/;
        assertFinding(at('RARE INTEGER'), ['reduction-overflow', 'error', [0, 1]], message);
      });

      it('finds a rare overflow to infinity that only the root sees', () => {
        assertFinding(
          at('RARE FLOAT'),
          ['reduction-overflow', 'error', [0, 1]],
          /3,501st call.*finite inputs/,
        );
        assert.match(at('RARE FLOAT')[0].message, /element 1 /);
      });

      it('finds a NaN beyond the cut, and expects nothing there', () => {
        assertFinding(at('BEYOND THE CUT'), ['reduction-nan', 'error', [1]], /element 1048575 /);
        const line = `faults.c:${locationOf(FAULTS, 'BEYOND').line}`;
        const { status, expected, count, ranks } = only(json('reductions', directory, '--at', line));
        assert.equal(status, 'cut');
        assert.ok(expected.length < count);
        assert.equal(expected.length, Math.min(...ranks.map(({ input }) => input.length)));
      });

      it('finds ranks that disagree exactly when they do', () => {
        const line = `faults.c:${locationOf(FAULTS, 'DISAGREE').line}`;
        assert.deepEqual(
          only(json('reductions', directory, '--at', line)).ranks.map(({ result }) => result),
          [[0], [1]],
        );
        assertFinding(
          at('DISAGREE'),
          ['reduction-ranks-disagree', 'warning', [1]],
          /0 on rank 0; 1 on rank 1.*keep_own/,
        );
      });

      it('finds nothing else', () => assert.equal(findings.length, 7));
    });
  });
}

describe("the probe's NaN check", () => {
  it('sees a NaN at any place in every floating type, and none in padding', async () => {
    const { recording } = await recordProgram(OPEN_MPI, 1, 'reductions/every_nan.cpp');
    const { metadata } = recording.snapshot.processes[0];
    const counts = new Map();
    for (const fact of metadata.about('reduction.non-finite').filter(({ value }) => value === 'nan')) {
      assert.deepEqual(metadata.site(fact.site).location, locationOf('reductions/every_nan.cpp'));
      if (fact.in === 'input') counts.set(fact.site, fact.calls);
    }
    assert.deepEqual([...counts.values()], Array(9).fill(40 + 301));
  });
});

describe('a NaN in a library without debug information', () => {
  for (const [kind, severity] of Object.entries({ passing: 'info', lasting: 'error', hidden: 'error' })) {
    it(`is an ${severity} if it is ${kind}`, () => {
      const program = compileAsLibrary('reductions/line_search.c', MPICH);
      const { directory } = record(MPICH.launch(2, program, kind));
      const nans = reductionFindings(directory).filter((finding) => finding.kind === 'reduction-nan');
      assertFinding(nans, ['reduction-nan', severity, [0]], /libline_search\.so/);
    });
  }
});

describe('HPCC', () => {
  it('raises no reduction error or warning', () => {
    // Without an input file it takes its problem size from this, in MiB for each rank.
    const cwd = scratch('hpcc');
    writeFileSync(path.join(cwd, 'hpccmemf.txt'), 'Process=1\n');
    const { directory } = record(OPEN_MPI.launch(2, 'hpcc'), {
      cwd,
    });
    assert.match(readFileSync(path.join(cwd, 'hpccoutf.txt'), 'utf8'), /^Success=1$/m);
    assertFinding(reductionFindings(directory), ['reduction-overflow', 'info', [0, 1]], /random seed/);
  });
});

import assert from 'node:assert/strict';
import path from 'node:path';
import { json, rankscope, record } from '../../support/cli';
import { compileOpenCl, POCL } from '../../support/opencl';
import { locationOf, sourcePath } from '../../support/programs';

describe('run --check-kernels', () => {
  const source = sourcePath('opencl/overruns.cl');
  const inKernel = (marker) => locationOf('opencl/overruns.cl', `/* ${marker} */`);
  const inHost = (marker) => locationOf('opencl/overruns.c', `/* ${marker} */`);
  const check = (...command) => {
    const job = record(command, { flags: ['--check-kernels'], cwd: path.dirname(source) });
    return { ...job, ...json('report', job.directory) };
  };
  let program;
  before(() => (program = compileOpenCl('overruns.c')));

  it('names the line, work-item, buffer and launch of each overrun', () => {
    const { findings, unchecked, stdout, stderr } = check(program, source);
    assert.equal(stdout, '999\n');
    assert.doesNotMatch(stderr, /Invalid write/);
    assert.deepEqual(
      findings.map(({ kind, severity, ranks }) => [kind, severity, ranks]),
      Array(4).fill(['opencl-overrun', 'error', [0]]),
    );
    const saying = (pattern) => findings.find(({ message }) => pattern.test(message)) ?? assert.fail(stderr);
    const padded = saying(
      /^Kernel ramp.* writes 96 bytes past the end of argument 0 \(y\), a buffer of 4,000 bytes .* 24 times, in the kernel's 3rd launch, starting with work-item \(1000,0,0\)/,
    );
    assert.deepEqual(padded.locations, [inKernel('PAST'), inHost('LAUNCH'), inHost('X')]);
    assert.deepEqual(padded.stacks[0].frames[1].location, inHost('PADDED'));
    const flood = saying(/writes at least [\d,]+ bytes past the end .* at least 1,000 times/);
    assert.deepEqual(flood.stacks[0].frames[1].location, inHost('FLOOD'));
    assert.deepEqual(flood.locations[2], inHost('Y'));
    const before = saying(
      /^Kernel slope.* reads 4 bytes before the start of argument 0 \(x\).* once, in work-item \(0,0,0\)/,
    );
    assert.deepEqual(before.locations, [inKernel('BEFORE'), inHost('LAUNCH'), inHost('X')]);
    assert.deepEqual(saying(/^Kernel reverse.* in local memory.*\(63,0,0\)/).locations[0], inKernel('LOCAL'));
    assert.match(JSON.stringify(unchecked), /Oclgrind stops after 1,000 reports/);
  });

  it('is silent about the same kernels with their guards', () => {
    const { findings, unchecked, stdout } = check(program, source, 'guarded');
    assert.deepEqual([findings, unchecked, stdout], [[], [], '999\n']);
  });

  it('says so if the job chooses another driver', () => {
    const { unchecked } = check('env', `OCL_ICD_VENDORS=${POCL}`, program, source, 'guarded');
    assert.match(
      JSON.stringify(unchecked),
      /Kernel slope, launched at overruns.c:\d+, did not run on Oclgrind/,
    );
  });

  it('names the package if Oclgrind is missing', () => {
    const { status, stderr } = rankscope(['run', '--check-kernels', '--', program], { env: { PATH: '' } });
    assert.notEqual(status, 0);
    assert.match(stderr, /apt install oclgrind/);
  });
});

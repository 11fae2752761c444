import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { CHECKS } from '../../../extension/app/checks';
import { createAnalyser } from '../../../extension/core/checks/analyser';
import { openRecording } from '../../../extension/recording/recording';
import { record } from '../../support/cli';
import { begin } from '../../support/hangs';
import { compileOpenCl, oclgrind, POCL, withDrivers } from '../../support/opencl';
import { until } from '../../support/processes';
import { compile, locationOf, scratch, sourcePath } from '../../support/programs';

async function findingsOf(command, options = {}) {
  const analyse = createAnalyser(await openRecording(record(command, options).directory), CHECKS);
  return (await analyse()).findings;
}

function expectAt(findings, location, kind, message) {
  const found = findings.filter(
    (finding) => finding.kind === kind && finding.locations[0]?.line === location.line,
  );
  assert.equal(found.length, 1, JSON.stringify(findings, null, 1));
  assert.deepEqual(found[0].locations[0], location);
  assert.match(found[0].message, message);
  return found[0];
}

describe('OpenCL findings', () => {
  for (const [name, driver, flags] of [
    ['PoCL', () => POCL, []],
    // Through a loader, Oclgrind's OpenCL 2.0 functions call themselves for ever.
    [
      'Oclgrind',
      oclgrind,
      ['-Wl,--wrap=clCreateCommandQueueWithProperties', sourcePath('opencl/old_queue.c')],
    ],
  ] as const) {
    it(`gives the four answers of opencl_faults.c on ${name}`, async () => {
      const findings = await findingsOf(
        [compile('cases/opencl_faults.c', undefined, [...flags, '-lOpenCL'])],
        { env: withDrivers(driver()) },
      );
      const at = (marker) => locationOf('cases/opencl_faults.c', `/* ${marker}`);
      const build = expectAt(
        findings,
        at('BUILD'),
        'opencl-build',
        /line 2 .*undeclared identifier 'missing'/,
      );
      assert.match(build.details.join('\n'), /missing/);
      expectAt(
        findings,
        at('UNSET'),
        'opencl-error',
        /CL_INVALID_KERNEL_ARGS \(-52\): argument 1 \(masses\) of kernel weigh is not set/,
      );
      expectAt(
        findings,
        at('LEAK'),
        'opencl-leak',
        /^1 buffer \(8 B\) .* never released\. That keeps alive the context/,
      );
      const layout = expectAt(
        findings,
        at('LAYOUT'),
        'layout-mismatch',
        /^body is 16 bytes on the host and 32 on the device, with mass at offset 12 and 16/,
      );
      assert.match(layout.details.join('\n'), /^mass +12–15 +16–19$/m);
      assert.equal(findings.length, 4);
    });

    it(`puts a build error of ${name} on its line of the .cl file`, async () => {
      const cwd = scratch('mes noyaux é');
      const file = path.join(cwd, 'sum.cl');
      writeFileSync(path.join(cwd, 'other.cl'), 'kernel void other(global int* v) {}\n');
      writeFileSync(file, 'kernel void sum(global int* v) {\r\n  v[0] = ONE;\r\n  v[1] = THREE;\r\n}\r\n');
      const findings = await findingsOf([compileOpenCl('from_file.c'), 'sum.cl'], {
        cwd,
        env: withDrivers(driver()),
      });
      assert.deepEqual(
        findings.map(({ kind, locations }) => [kind, locations]),
        [['opencl-build', [{ file, line: 3 }, locationOf('opencl/from_file.c')]]],
      );
      assert.match(findings[0].message, /undeclared identifier 'THREE'/);
    });
  }

  it('names the cause of each mistake once, and does not report a failed query', async () => {
    const findings = (await findingsOf([compileOpenCl('mistakes.c')])).filter(({ kind }) =>
      kind.startsWith('opencl'),
    );
    const expected = [
      ['NAME', 'opencl-error', /CL_INVALID_KERNEL_NAME .*no kernel named "scael"/],
      [
        'SIZE',
        'opencl-error',
        /argument 2 \(factor\) of kernel scale was given 8 bytes, but its type float has 4/,
      ],
      ['DIVIDE', 'opencl-error', /the local size 16 does not divide the global size 100/],
      ['LARGE', 'opencl-error', /groups of 1,048,576 work-items, and kernel scale allows [\d,]+/],
      ['RANGE', 'opencl-error', /400 bytes from offset 8 lie outside the buffer of 400 bytes/],
      ['STALE_ARGUMENT', 'opencl-leak', /uses the buffer from clCreateBuffer .* after its release/],
      [
        'STALE_USE',
        'opencl-leak',
        /uses the buffer .* after its release: its last reference went in clReleaseMemObject/,
      ],
      ['TWICE', 'opencl-leak', /once too often/],
    ];
    for (const [marker, kind, message] of expected)
      expectAt(findings, locationOf('opencl/mistakes.c', `// ${marker}`), kind, message);
    assert.equal(findings.length, expected.length);
  });

  it('groups leaks by line', async () => {
    const findings = await findingsOf([compileOpenCl('events.c'), '2', '500']);
    expectAt(
      findings,
      locationOf('opencl/events.c', '// EVENT'),
      'opencl-leak',
      /^10 events .* keeps alive the queue .* and the context/,
    );
    assert.equal(findings.length, 1);
  });

  it("leaves CLBlast's GEMM right, and raises no alarm", async () => {
    const findings = await findingsOf([compileOpenCl('gemm.c', ['-lclblast'])], {
      env: withDrivers(oclgrind()),
    });
    assert.deepEqual(
      findings.filter(({ severity }) => severity !== 'info'),
      [],
    );
  });
});

describe('unreleased objects of a running job', () => {
  it('are a note once they are many, which goes when they are released', async () => {
    const gates = scratch('gates');
    const goOn = (stage) => writeFileSync(path.join(gates, `${stage}`), '');
    const job = begin([compileOpenCl('staged.c'), gates]);
    const recording = await job.watchUntil('it has begun', (processes) => processes.length > 0);
    const analyse = createAnalyser(recording, CHECKS);
    const leaks = async () => {
      await recording.refresh();
      return (await analyse()).findings.filter(({ kind }) => kind === 'opencl-leak');
    };
    assert.deepEqual(await leaks(), []);
    for (const stage of [1, 2]) goOn(stage);
    const all = /^100,000 events .* have not been released so far/;
    await until(async () => all.test((await leaks())[0]?.message), 'all events are counted');
    assert.equal((await leaks())[0].severity, 'info');
    goOn(3);
    await job.ended;
    assert.deepEqual(await leaks(), []);
  });
});

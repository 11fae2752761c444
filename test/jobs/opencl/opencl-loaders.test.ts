import assert from 'node:assert/strict';
import { copyFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { loaderProblem } from '../../../extension/core/opencl-machine';
import { runKernel } from '../../../extension/features/opencl/io/kernel/run-kernel';
import { OCLGRIND } from '../../../extension/features/opencl/kernel/run';
import { listPlatforms } from '../../../extension/launch/opencl/platforms';
import { json, record } from '../../support/cli';
import { debug, endSessions } from '../../support/debugging';
import { recordUnharmed, runBare } from '../../support/harmless';
import {
  compileOpenCl,
  copyRenamed,
  CUDA_LOADER,
  oclgrind,
  POCL,
  RENAMED_LOADER,
  systemLoader,
  withDrivers,
} from '../../support/opencl';
import { assertOpenClMainJob } from '../../support/opencl-main-job';
import { compile, locationOf, scratch, sourcePath } from '../../support/programs';

const WAYS = 'opencl/ways_to_call.c';
const CALLS_OF_WAYS = {
  clGetPlatformIDs: 5,
  clGetDeviceIDs: 1,
  clCreateContext: 1,
  clCreateCommandQueue: 1,
  clFinish: 5,
  clFlush: 1,
  clGetContextInfo: 1,
  clReleaseCommandQueue: 1,
  clReleaseContext: 1,
};

const callsIn = ({ ranks }) => ranks.map(({ calls }) => calls);
const ways = (...flags) => compileOpenCl('ways_to_call.c', [...flags, '-ldl']);
const sharedLibrary = (source, ...flags) => compile(source, undefined, ['-shared', '-fPIC', ...flags]);

function copyAs(name, file) {
  const copy = path.join(scratch('library'), name);
  copyFileSync(file, copy);
  return copy;
}

describe("the CUDA toolkit's OpenCL loader", () => {
  const env = { ...withDrivers(POCL), LD_LIBRARY_PATH: path.dirname(CUDA_LOADER) };
  afterEach(endSessions);

  it('has no layers, and is found fit all the same', async () => {
    assert.ok(!readFileSync(CUDA_LOADER).includes('OPENCL_LAYERS'));
    const machine = await listPlatforms({ env: { ...process.env, ...env } });
    assert.deepEqual([machine.loader, loaderProblem(machine)], [CUDA_LOADER, null]);
  });

  it('runs the main job', () => assertOpenClMainJob(env, 'Portable Computing Language'));

  for (const flags of [
    ['-Wl,-z,lazy', '-no-pie', '-fno-pie'],
    ['-Wl,-z,now', '-O2', '-fno-plt'],
  ]) {
    it(`counts each way to call it once, with ${flags.join(' ')}`, () => {
      assert.deepEqual(callsIn(recordUnharmed([ways(...flags)], { env })), [CALLS_OF_WAYS]);
    });
  }

  it('is there for a program that looks for it exactly where it would be', () => {
    const report = recordUnharmed([compile('opencl/looks_for_opencl.c', undefined, ['-ldl'])], { env });
    assert.equal(report.stdout, 'before: 0 0 0\nclosed: 0 0 0\nstatus: 0\nopen: 0 0 1\n');
    assert.deepEqual(callsIn(report), [{ clGetPlatformIDs: 1 }]);
  });

  it('has nothing recorded of a search that finds no platform', () => {
    const program = compile('launch/first_platform.c', undefined, ['-lOpenCL']);
    const { directory } = record([program], { env: { ...env, ...withDrivers() }, exitCode: 1 });
    const [{ kind, message }] = json('report', directory).findings;
    assert.deepEqual([kind, /found no platform/.test(message)], ['not-observed', true]);
  });

  it("shows pyopencl's calls at the script's lines", () => {
    const { directory, stdout } = record(['/usr/bin/python3', sourcePath('opencl/twice.py')], { env });
    assert.equal(stdout, '0 2 4 6\n');
    assert.deepEqual(
      json('objects', directory).flatMap(({ kind, location }) => (kind === 'buffer' ? [location] : [])),
      [locationOf('opencl/twice.py', 'cl.Buffer')],
    );
  });

  it('lets --check-kernels find an overrun', () => {
    const source = sourcePath('opencl/overruns.cl');
    const options = { env, flags: ['--check-kernels'], cwd: path.dirname(source) };
    const { findings } = json('report', record([compileOpenCl('overruns.c'), source], options).directory);
    const past = findings.find(({ message }) => /^Kernel ramp.* writes 96 bytes past the end/.test(message));
    assert.deepEqual(past.locations[0], locationOf('opencl/overruns.cl', '/* PAST */'));
  });

  it('lets Run Kernel choose Oclgrind', async () => {
    const file = sourcePath('kernel/kernels.cl');
    const setup = { device: OCLGRIND, global: '4' };
    const { launched, problems } = await runKernel(
      { file, source: readFileSync(file, 'utf8'), kernel: 'faulty', setup, folder: scratch('kernel') },
      { env: { ...process.env, ...env }, signal: AbortSignal.timeout(100_000) },
    );
    assert.deepEqual([launched.device, problems.length], [OCLGRIND, 2]);
  });

  it("stops the debugger once at each of the program's calls, and at none of the probe's", async () => {
    const breakpoints = [{ name: 'clFinish' }, { name: 'clGetDeviceInfo' }];
    const session = await debug(
      { program: ways() },
      (session) => session.request('setFunctionBreakpoints', { breakpoints }),
      env,
    );
    const { line } = locationOf(WAYS, '// DIRECT');
    for (let call = 0; call < CALLS_OF_WAYS.clFinish; call++) {
      const [top, caller] = await session.stack(0);
      assert.deepEqual([top.name.split(' ')[0], caller.line], ['clFinish', line + call]);
      await session.resume('continue', 0);
    }
    assert.equal(await session.exitCode(), 0);
  });
});

describe('OpenCL loaders', () => {
  const env = withDrivers(POCL);
  const renamed = () => copyRenamed(systemLoader(), path.join(scratch('wheel'), RENAMED_LOADER));

  it('are each observed once, also when opened again', () => {
    const loaders = [CUDA_LOADER, systemLoader(), CUDA_LOADER, systemLoader(), renamed()];
    const report = recordUnharmed([compile('opencl/opened.c', undefined, ['-ldl']), ...loaders], { env });
    assert.deepEqual(callsIn(report), [{ clCreateContextFromType: 5, clReleaseContext: 5 }]);
    const contexts = json('objects', report.directory).filter(({ kind }) => kind === 'context');
    assert.deepEqual(
      contexts.map(({ location, alive }) => [location, alive]),
      Array(5).fill([locationOf('opencl/opened.c'), false]),
    );
  });

  it('are named as too many from the fourth on, which still works', () => {
    const loaders = Array.from({ length: 4 }, () => copyAs('libOpenCL.so.1', CUDA_LOADER));
    const { directory } = record([compile('opencl/opened.c', undefined, ['-ldl']), ...loaders], { env });
    const [{ kind, message }] = json('report', directory).findings;
    assert.deepEqual([kind, /more than three OpenCL loaders/.test(message)], ['not-observed', true]);
  });

  it("may release each other's objects", () => {
    const program = compile('opencl/two_loaders.c', undefined, ['-ldl']);
    const [calls] = callsIn(recordUnharmed([program, renamed(), systemLoader()], { env }));
    assert.equal(calls.clReleaseMemObject, 1);
  });

  it("keep another layer, and a tool in front that goes by a loader's name", () => {
    const tools = {
      OPENCL_LAYERS: sharedLibrary('opencl/other_tool.c', '-DLAYER'),
      LD_PRELOAD: copyAs('libOpenCL.so', sharedLibrary('opencl/other_tool.c', '-ldl')),
    };
    const report = recordUnharmed([ways()], { env: { ...env, ...tools } });
    assert.match(report.stdout, /^preloaded\nlayer\n/);
    assert.deepEqual(callsIn(report), [CALLS_OF_WAYS]);
  });

  it('take the layer where LD_PRELOAD is lost', () => {
    const { directory, stdout } = record(['env', '-u', 'LD_PRELOAD', ways()], { env });
    assert.equal(stdout, runBare([ways()], { env }));
    assert.deepEqual(callsIn(json('report', directory)), [CALLS_OF_WAYS]);
  });

  it('are told from a driver that goes by their name', async () => {
    const driver = copyAs('libOpenCL.so.1', oclgrind().replace('-rt-icd', '-rt'));
    const machine = await listPlatforms({ env: { ...process.env, LD_LIBRARY_PATH: path.dirname(driver) } });
    assert.match(loaderProblem(machine), /libOpenCL\.so\.1 seems to be a driver/);
  });
});

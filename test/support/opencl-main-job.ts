import assert from 'node:assert/strict';
import { openRecording } from '../../extension/recording/recording';
import { json, record } from './cli';
import { runBare } from './harmless';
import { compile, locationOf } from './programs';
import { capturesOf } from './recordings';

const SOURCE = 'cases/opencl_faults.c';
const CALLS = {
  clGetPlatformIDs: 1,
  clGetDeviceIDs: 1,
  clCreateContext: 1,
  clCreateCommandQueueWithProperties: 1,
  clCreateProgramWithSource: 2,
  clBuildProgram: 2,
  clCreateKernel: 1,
  clCreateBuffer: 2,
  clSetKernelArg: 2,
  clEnqueueNDRangeKernel: 2,
  clEnqueueReadBuffer: 1,
  clReleaseMemObject: 1,
  clReleaseKernel: 1,
  clReleaseProgram: 2,
  clReleaseCommandQueue: 1,
  clReleaseContext: 1,
};

/** Runs the main job of an OpenCL loader or driver with and without RankScope, and checks all that it shows. */
export async function assertOpenClMainJob(env, platform) {
  const command = [compile(SOURCE, undefined, ['-lOpenCL'])];
  const { directory, stdout } = record(command, { env });
  assert.match(stdout, /^build: -11\nlaunch: -52\nmasses: 5 9\n/);
  assert.equal(stdout, runBare(command, { env }));

  const { ranks, findings, gaps } = json('report', directory);
  assert.deepEqual([ranks.map(({ calls }) => calls), gaps], [[CALLS], []]);
  assert.equal(json('objects', directory)[0].info.name, platform);
  const at = (marker) => locationOf(SOURCE, `/* ${marker}`);
  assert.deepEqual(Object.fromEntries(findings.map(({ kind, locations }) => [kind, locations[0]])), {
    'opencl-build': at('BUILD'),
    'opencl-error': at('UNSET'),
    'opencl-leak': at('LEAK'),
    'layout-mismatch': at('LAYOUT'),
  });
  const captures = await capturesOf(await openRecording(directory), {}, Float32Array);
  assert.deepEqual(
    captures.map(({ call, values }) => [call, values]),
    [
      ['clCreateBuffer', [0, 0, 0, 1, 5, 5, 5, 2, 7, 7, 7, 3, 9, 9, 9, 4]],
      ['clEnqueueReadBuffer', [5, 9]],
    ],
  );
}

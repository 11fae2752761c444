import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { loaderProblem } from '../../../extension/core/opencl-machine';
import { formatBytes } from '../../../extension/core/wording';
import { listPlatforms } from '../../../extension/launch/opencl/platforms';
import { oclgrind, POCL, withDrivers } from '../../support/opencl';
import { compile, scratch } from '../../support/programs';

const list = (env, options = {}) => listPlatforms({ env: { ...process.env, ...env }, ...options });
const badDriver = (...flags) =>
  withDrivers(compile('opencl/bad_driver.c', undefined, ['-shared', '-fPIC', ...flags]));

/** Whether a value in words says what `clinfo --raw` says. */
function agrees(ours, theirs) {
  if (/^[\d.]+ (B|[KMGT]iB)$/.test(ours)) return ours === formatBytes(Number(theirs));
  const plain = (text) =>
    text
      .replace(/\bCL_(DEVICE_TYPE_|DEVICE_SVM_|QUEUE_|FP_)?/g, '')
      .replace(/^yes$/, 'TRUE')
      .replace(/^no$/, 'FALSE')
      .replace(/^none$| (MHz|bits|ns)$|(?<=\d),(?=\d{3})|×/g, '')
      .split(/[\s|]+/)
      .sort()
      .join(' ');
  return plain(ours) === plain(theirs);
}

describe("the machine's OpenCL platforms", () => {
  for (const [name, driver] of [
    ['Portable Computing Language', () => POCL],
    ['Oclgrind', oclgrind],
  ] as const) {
    it(`describes ${name} as clinfo does`, async () => {
      // PoCL would otherwise size its memory by what is free at the moment.
      const env = { ...withDrivers(driver()), POCL_MEMORY_LIMIT: '1' };
      const machine = await list(env);
      const raw = execFileSync('clinfo', ['--raw'], {
        env: { ...process.env, ...env },
        encoding: 'utf8',
        timeout: 60_000,
      });
      const theirs = new Map(
        [...raw.matchAll(/\b(CL_\w+) +(.*)/g)].map(([, query, value]) => [query, value.trim()]),
      );

      assert.deepEqual(
        machine.platforms.map((platform) => platform.name),
        [name],
      );
      assert.equal(loaderProblem(machine), null);
      const [{ details, devices }] = machine.platforms;
      // The clock follows the load, and clinfo skips what is newer than the device.
      const compared = [...details, ...devices[0].details].filter(
        ({ query }) => theirs.has(query) && query !== 'CL_DEVICE_MAX_CLOCK_FREQUENCY',
      );
      assert.ok(compared.length >= 34, `only ${compared.length} details`);
      for (const { query, value } of compared) {
        assert.ok(agrees(value, theirs.get(query)), `${query}: ${value}, not ${theirs.get(query)}`);
      }
    });
  }

  it('lists two platforms', async () => {
    const { platforms } = await list(withDrivers(POCL, oclgrind()));
    assert.deepEqual(
      platforms.map(({ devices }) => devices.length),
      [1, 1],
    );
  });

  it('names the remedy when there is no platform', async () => {
    await assert.rejects(list(withDrivers()), { name: 'UserError', message: /no platform.*pocl-opencl-icd/ });
  });

  it('names a driver that does not load, and not one that only has no platform', async () => {
    await assert.rejects(list(withDrivers('libm.so.6', 'libgone.so')), {
      message: /no platform\. libgone\.so does not load \(.*No such file or directory\)\. Install what/,
    });
  });

  it('names the remedy when the loader does not load', async () => {
    const folder = scratch('loader');
    writeFileSync(path.join(folder, 'libOpenCL.so.1'), '');
    await assert.rejects(list({ LD_LIBRARY_PATH: folder }), {
      name: 'UserError',
      message: /No usable OpenCL loader.*ocl-icd-libopencl1/,
    });
  });

  it('survives a driver that crashes', async () => {
    await assert.rejects(list(badDriver()), { name: 'UserError', message: /crashed \(SIGSEGV\)/ });
  });

  it('gives up on a driver that hangs, or when cancelled', async () => {
    const env = badDriver('-DHANG');
    await assert.rejects(list(env, { timeLimitSeconds: 0.5 }), { message: /did not answer within 0.5 s/ });
    await assert.rejects(list(env, { signal: AbortSignal.timeout(100) }), { name: 'AbortError' });
  });
});

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { listDevices } from '../../../extension/features/opencl/io/kernel/devices';
import { runKernel } from '../../../extension/features/opencl/io/kernel/run-kernel';
import { OCLGRIND } from '../../../extension/features/opencl/kernel/run';
import { decodeElements } from '../../../extension/layout/values';
import { POCL, withDrivers } from '../../support/opencl';
import { until } from '../../support/processes';
import { locationOf, ROOT, scratch, sourcePath } from '../../support/programs';

const FILE = sourcePath('kernel/kernels.cl');
const SOURCE = readFileSync(FILE, 'utf8');

describe('Run Kernel', () => {
  const env = { ...process.env, ...withDrivers(POCL) };
  const requestFor = (kernel, setup) => ({
    file: FILE,
    source: SOURCE,
    kernel,
    setup,
    folder: scratch('kernel'),
  });
  const run = (kernel, setup, request = {}, options = {}) =>
    runKernel(
      { ...requestFor(kernel, setup), ...request },
      { env, signal: AbortSignal.timeout(120_000), ...options },
    );
  const output = ({ launched, failure }, name) => {
    assert.equal(failure, '');
    const { layout, after } = launched.buffers.find((buffer) => buffer.name === name);
    return decodeElements(layout, readFileSync(after));
  };
  const commandOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  const runnersOf = (parent) =>
    readdirSync('/proc').filter((pid) => commandOf(pid).endsWith(`kernel/main.js\0${parent}\0`));

  for (const [driver, device] of [
    ['PoCL', ''],
    ['Oclgrind', 'oclgrind'],
  ]) {
    describe(`on ${driver}`, () => {
      it('passes structs from a header, vectors and build options', async () => {
        const result = await run('move', {
          device,
          global: '2',
          options: '-DSCALE=2',
          arguments: {
            bodies: { fill: 'range', start: '65, 1, 2, 3, 0', step: '1' },
            by: { value: '0.5, 0, -1' },
            like: { value: '0 0 0 0 9007199254740993' },
          },
        });
        assert.deepEqual(output(result, 'bodies'), [
          { tag: 65, position: { x: 2, y: 2, z: 1 }, id: 9007199254740993n },
          { tag: 66, position: { x: 3, y: 3, z: 2 }, id: 9007199254740994n },
        ]);
        assert.deepEqual(result.problems, []);
        assert.equal(result.launched.device === OCLGRIND, device !== '');
        assert.ok(result.launched.seconds > 0);
      });

      it('sizes local memory, and tells which buffers changed', async () => {
        const all = { values: { fill: 'range' }, sums: { count: '2' } };
        const result = await run('sum_groups', { device, global: '8', local: '4', arguments: all });
        assert.deepEqual(output(result, 'sums'), [6, 22]);
        assert.deepEqual(
          result.launched.buffers.map(({ changed }) => changed),
          [false, true],
        );
        assert.deepEqual(result.problems, []);
      });

      it('runs in two dimensions, and keeps what is printed', async () => {
        const result = await run('grid', { device, global: '3 x 2' });
        assert.deepEqual(output(result, 'cells'), [0, 1, 2, 10, 11, 12]);
        assert.equal(result.printed, 'corner 3\n');
      });

      it('puts build errors on their lines, in a header too', async () => {
        const folder = scratch('é dir');
        const [file, header] = [path.join(folder, 'a.cl'), path.join(folder, 'a.h')];
        writeFileSync(header, '\nint f(void) { return missing; }\n');
        const source = '#include "a.h"\r\n\r\nkernel void k(global int* a) {\r\n  a[0] = absent;\r\n';
        const { failure, problems } = await run('k', { device }, { file, source });
        assert.match(failure, /^The build failed/);
        assert.deepEqual(problems.find(({ message }) => message.includes('missing')).location, {
          file: header,
          line: 2,
        });
        assert.deepEqual(problems.find(({ message }) => message.includes('absent')).location, {
          file,
          line: 4,
        });
      });
    });
  }

  it('lists Oclgrind after the real devices', async () => {
    assert.ok((await listDevices()).indexOf(OCLGRIND) > 0);
  });

  it("turns Oclgrind's reports into problems", async () => {
    const { problems } = await run('faulty', { device: OCLGRIND, global: '4' });
    const at = (mark) =>
      problems.filter(({ location }) => location.line === locationOf('kernel/kernels.cl', mark).line);
    assert.equal(problems.length, 2);
    assert.equal(
      at('PAST_THE_END')[0].message,
      'Out-of-bounds write of 4 bytes in global memory, by work-item (3,0,0). The line reaches 4 bytes past the end of cells.',
    );
    assert.match(
      at('RACE')[0].message,
      /^Write-write data race in global memory, by work-items \(\d,0,0\) and/,
    );
  });

  it('reads the arrays that NumPy saves', async () => {
    const folder = scratch('arrays');
    const script = `import numpy as np
np.save('x', np.array([[1.5, 2.5], [3.5, 4.5]], '>f8'))
np.save('y', np.arange(4))
np.save('fortran', np.asfortranarray(np.ones((2, 2))))
np.save('bodies', np.array([(7, (1, 2, 3), 65)], np.dtype([('id', 'i8'), ('position', [(a, 'f4') for a in 'xyz']), ('tag', 'i1')], align=True)))`;
    execFileSync('/usr/bin/python3', ['-c', script], { cwd: folder });
    const npy = (name) => ({
      fill: 'npy',
      file: path.relative(path.dirname(FILE), path.join(folder, `${name}.npy`)),
    });
    const saxpy = (x) =>
      run('saxpy', {
        device: OCLGRIND,
        global: '4',
        arguments: { a: { value: '2' }, x: npy(x), y: npy('y') },
      });
    assert.deepEqual(output(await saxpy('x'), 'y'), [3, 6, 9, 12]);
    assert.match((await saxpy('fortran')).failure, /^Argument x: The array is in Fortran order/);
    assert.match((await saxpy('none')).failure, /^Argument x: .*none\.npy cannot be read/);
    const moved = await run('move', { device: OCLGRIND, global: '1', arguments: { bodies: npy('bodies') } });
    assert.deepEqual(output(moved, 'bodies'), [{ tag: 65, position: { x: 1, y: 2, z: 3 }, id: 7n }]);
  });

  it('explains a set-up that the driver refuses', async () => {
    assert.match((await run('grid', { global: '10', local: '3' })).failure, /WORK_GROUP_SIZE.* must divide/);
    assert.match((await run('grid', { device: 'Abacus' })).failure, /no device "Abacus"\. Choose one of: \w/);
  });

  it('reports a crash', async () => {
    assert.match(
      (await run('crash', { global: '1', arguments: { address: { value: '8' } } })).failure,
      /^The kernel crashed \(SIGSEGV\)/,
    );
  });

  it('cancels a kernel that never ends, and leaves no process', async () => {
    const controller = new AbortController();
    let running = [];
    const onStage = (stage) => {
      if (stage !== 'running') return;
      running = runnersOf(process.pid);
      controller.abort();
    };
    const signal = AbortSignal.any([controller.signal, AbortSignal.timeout(120_000)]);
    await assert.rejects(run('spin', { global: '1' }, {}, { signal, onStage }), { name: 'AbortError' });
    assert.equal(running.length, 1);
    assert.deepEqual(runnersOf(process.pid), []);
  });

  it('ends a kernel when the editor dies', async () => {
    const script = `require('./extension/features/opencl/io/kernel/run-kernel.ts').runKernel(JSON.parse(process.argv[1]), {
      onStage: (stage) => stage === 'running' && console.log(stage) })`;
    const request = JSON.stringify(requestFor('spin', { global: '1' }));
    const editor = spawn(process.execPath, ['--require', 'tsx/cjs', '-e', script, request], {
      cwd: ROOT,
      env,
      timeout: 120_000,
    });
    await Promise.race([once(editor.stdout, 'data'), once(editor, 'exit')]);
    const [runner] = runnersOf(editor.pid);
    assert.ok(runner);
    editor.kill('SIGKILL');
    try {
      await until(() => commandOf(runner) === '', 'the kernel has ended with its parent', 20);
    } finally {
      if (commandOf(runner) !== '') process.kill(Number(runner), 'SIGKILL');
    }
  });
});

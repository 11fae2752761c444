import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { openRecording } from '../../../extension/recording/recording';
import { json, rankscope, record } from '../../support/cli';
import { compileOpenCl, oclgrind, POCL, withDrivers } from '../../support/opencl';
import { BOTH_MPIS, compile, locationOf, sourcePath } from '../../support/programs';

const bareOutput = (program, env = {}) =>
  execFileSync(program, {
    env: { ...process.env, ...env },
    encoding: 'utf8',
    timeout: 60_000,
    stdio: 'pipe',
  });
const pick = (object, ...names) => Object.fromEntries(names.map((name) => [name, object[name]]));
const callsOf = (directory) => json('report', directory).ranks[0].calls;

/** Records a program of test/programs/opencl, and finds its objects by the marker on their creation line. */
function observe(source, { args = [], flags = [], compilerFlags = [], ...options } = {}) {
  const program = compileOpenCl(source, compilerFlags);
  const job = record([program, ...args], { flags, ...options });
  const objects = json('objects', job.directory);
  const allAt = (marker) => {
    const { file, line } = locationOf(`opencl/${source}`, `// ${marker}`);
    return objects.filter(({ location }) => location?.file === file && location.line === line);
  };
  const at = (marker) => allAt(marker)[0] ?? assert.fail(`No object was made at ${marker}.`);
  return { ...job, program, objects, allAt, at };
}

describe('the OpenCL layer', () => {
  it("hides its own reference to a command's event", () => {
    const program = compileOpenCl('event_references.c');
    const env = withDrivers(POCL);
    const { stdout } = record([program], { env });
    assert.match(stdout, /^references \d\n$/);
    assert.equal(stdout, bareOutput(program, env));
  });

  for (const [name, driver] of [
    ['Portable Computing Language', () => POCL],
    ['Oclgrind', oclgrind],
  ] as const) {
    describe(`on ${name}`, () => {
      let job, env;
      before(() => {
        env = withDrivers(driver());
        job = observe('every_kind.c', { env });
      });

      it('changes no result and no error code', () => {
        assert.match(job.stdout, /^14 16 18 6 4\nno host pointer: -37\ntoo long: -30\n/);
        assert.equal(job.stdout, bareOutput(job.program, env));
      });

      it('lists each object under its parent, at its line', () => {
        const [platform, device] = job.objects;
        assert.deepEqual([platform.kind, platform.parent, platform.info.name], ['platform', null, name]);
        assert.deepEqual([device.kind, device.parent, device.refCount], ['device', platform.id, null]);
        assert.equal(job.at('CONTEXT').parent, device.id);
        for (const [marker, kind, parent] of [
          ['QUEUE', 'queue', 'CONTEXT'],
          ['WHOLE', 'buffer', 'CONTEXT'],
          ['PART', 'buffer', 'WHOLE'],
          ['IMAGE', 'image', 'CONTEXT'],
          ['SAMPLER', 'sampler', 'CONTEXT'],
          ['PROGRAM', 'program', 'CONTEXT'],
          ['TWICE', 'kernel', 'PROGRAM'],
          ['GATE', 'event', 'CONTEXT'],
          ['RAN', 'event', 'QUEUE'],
        ]) {
          const expected = { kind, parent: job.at(parent).id, rank: 0, refCount: 0, alive: false };
          assert.deepEqual(pick(job.at(marker), ...Object.keys(expected)), expected, marker);
        }
        assert.equal(job.objects.length, 15);
      });

      it('describes them in words', () => {
        for (const [marker, info] of Object.entries({
          QUEUE: { flags: 'PROFILING_ENABLE', devices: [job.objects[1].info.name] },
          WHOLE: { size: 4096, flags: 'READ_WRITE | COPY_HOST_PTR', call: 'clCreateBuffer' },
          PART: { size: 512, offset: 1024 },
          IMAGE: { type: 'IMAGE2D', width: 8, height: 4, channelOrder: 'RGBA', channelType: 'UNORM_INT8' },
          SAMPLER: { normalized: true, addressing: 'REPEAT', filter: 'LINEAR' },
          PROGRAM: { buildStatus: 'SUCCESS', buildOptions: '-DNOTE="é"' },
          TWICE: { name: 'twice', arguments: 1 },
        })) {
          assert.deepEqual(pick(job.at(marker).info, ...Object.keys(info)), info, marker);
        }
        assert.deepEqual(
          job
            .allAt('ALL')
            .map(({ info }) => info.name)
            .sort(),
          ['nothing', 'twice'],
        );
      });

      it('shows a leaked buffer and the context that it keeps alive', () => {
        assert.deepEqual(pick(job.at('LEAKED'), 'refCount', 'alive'), { refCount: 2, alive: true });
        assert.deepEqual(pick(job.at('CONTEXT'), 'refCount', 'alive'), { refCount: 0, alive: true });
        const { stdout } = rankscope(['objects', job.directory, '--alive']);
        assert.match(stdout, /^Rank 0 .*: 2 objects alive, 11 released$/m);
        assert.match(
          stdout,
          /context +0x\w+ +released but kept alive.*\n +leaked \(buffer 24 B\) +0x\w+ +2 refs +every_kind\.c:\d+ +WRITE_ONLY\n\n$/,
        );
      });

      it("counts bytes exactly and keeps the host's data", async () => {
        const recording = await openRecording(job.directory);
        const [{ sites }] = recording.snapshot.processes;
        const bytes = {};
        for (const { site, bytesSent, bytesReceived } of sites) {
          if (bytesSent + bytesReceived > 0)
            bytes[site.call] = (bytes[site.call] ?? 0) + bytesSent - bytesReceived;
        }
        assert.deepEqual(bytes, {
          clCreateBuffer: 4096,
          clEnqueueWriteBuffer: 12,
          clEnqueueWriteImage: 64,
          clEnqueueReadBuffer: -120,
          clEnqueueReadBufferRect: -48,
        });
        const kept = [];
        for (const capture of (await recording.captures({ limit: 10 })).captures) {
          const start = new Int32Array(Uint8Array.from(await recording.payload(capture, 0, 12)).buffer);
          kept.push([capture.site.call, capture.direction, capture.size, ...start]);
        }
        assert.deepEqual(kept, [
          ['clCreateBuffer', 'send', 4096, 0, 1, 2],
          ['clEnqueueWriteBuffer', 'send', 12, 7, 8, 9],
          ['clEnqueueReadBuffer', 'receive', 20, 14, 16, 18],
        ]);
      });
    });
  }

  describe('with unusual object lifetimes', () => {
    let job;
    before(() => (job = observe('lifetimes.c')));

    it('tells apart objects that had the same handle', () => {
      const reused = job.allAt('REUSED');
      assert.ok(new Set(reused.map(({ handle }) => handle)).size < 50, 'the driver reused no handle');
      assert.deepEqual(
        reused.map(({ info, alive }) => [info.size, alive]),
        Array.from({ length: 50 }, (_, i) => [i + 1, false]),
      );
    });

    it('counts a sub-device but not its root', () => {
      const { parent, refCount, info } = job.at('SUB_DEVICE');
      assert.deepEqual(
        [parent, refCount, info.computeUnits, job.objects[1].refCount],
        [job.objects[1].id, 2, 1, null],
      );
    });

    it('knows a released program again when its kernel hands it back', () => {
      assert.deepEqual(
        job.allAt('REGAINED').map(({ refCount, alive, info }) => [refCount, alive, info.buildStatus]),
        [[1, true, 'SUCCESS']],
      );
    });

    it('ends a released buffer with its last sub-buffer, and follows a linked program', () => {
      assert.equal(job.at('OUTLIVED').alive, false);
      assert.equal(job.at('LINKED').info.buildStatus, 'SUCCESS');
    });

    it('sees and counts a call that a callback makes inside another', () => {
      assert.equal(job.at('IN_CALLBACK').alive, false);
      assert.equal(callsOf(job.directory).clReleaseMemObject, 50 + 2 + 2 + 100_000);
    });

    it('ends with the exact count of a busy object, without a record of each change', async () => {
      const { refCount, info } = job.at('BUSY');
      assert.deepEqual([refCount, info.refCountSampled], [3, undefined]);
      const [{ metadata }] = (await openRecording(job.directory)).snapshot.processes;
      assert.ok(metadata.about('opencl.references').length < 500);
    });
  });

  it('follows threads', () => {
    const job = observe('events.c', { args: ['4', '1000'], flags: ['--capture', 'full'] });
    const queues = job.objects.filter(({ kind }) => kind === 'queue');
    const counts = queues.map(({ id }) => {
      const events = job.allAt('EVENT').filter(({ parent }) => parent === id);
      return [events.length, events.filter(({ alive }) => alive).length];
    });
    assert.deepEqual(counts, Array(4).fill([1000, 10]));
    assert.equal(callsOf(job.directory).clReleaseEvent, 3960);
    assert.match(rankscope(['objects', job.directory]).stdout, /1,000 events +10 alive +events\.c:\d+/);
  });

  for (const [why, flags] of [
    ['it has no room to list', ['--capture', 'full', '--budget', '2']],
    ['a loop releases at once', []],
  ] as const)
    it(`counts the events that ${why}, says so, and still lists other objects`, () => {
      const job = observe('events.c', { args: ['1', '10000'], flags });
      const listed = job.allAt('EVENT');
      const { stderr } = rankscope(['objects', job.directory]);
      const [, more, alive] =
        /Rank 0: ([\d,]+) more events from clEnqueueMarkerWithWaitList at events\.c:\d+ \((\d+) alive\)/.exec(
          stderr,
        ) ?? assert.fail(stderr);
      assert.equal(listed.length + Number(more.replace(',', '')), 10_000);
      assert.equal(listed.filter((event) => event.alive).length + Number(alive), 100);
      assert.equal(job.at('AFTERWARDS').kind, 'buffer');
    });

  for (const level of ['-O0', '-O2']) {
    it(`finds the user's lines behind opencl.hpp at ${level}`, () => {
      const job = observe('wrappers.cpp', { compilerFlags: [level] });
      const kinds = ['CONTEXT', 'QUEUE', 'FIRST', 'SECOND', 'FILLED', 'AGAIN'].map(
        (marker) => job.allAt(marker).at(-1)?.kind,
      );
      assert.deepEqual(kinds, ['context', 'queue', 'buffer', 'buffer', 'event', 'event']);
      assert.deepEqual(
        job.objects.filter(({ refCount, alive }) => refCount !== null && alive),
        [],
      );
    });
  }

  for (const mpi of BOTH_MPIS) {
    it(`gives ranks of ${mpi.name} the objects that they made before MPI_Init`, () => {
      const { directory } = record(mpi.launch(2, compile('opencl/before_init.c', mpi, ['-lOpenCL'])));
      const made = json('objects', directory).filter(({ refCount }) => refCount !== null);
      assert.deepEqual(
        made.map(({ rank, kind, alive, info }) => [rank, kind, alive, info.size]),
        [0, 1].flatMap((rank) => [
          [rank, 'context', false, undefined],
          [rank, 'buffer', false, 100 + rank],
        ]),
      );
    });
  }

  it('shows the call that a program hangs in', async () => {
    const { directory } = record([compileOpenCl('stuck.c')], { exitCode: 128 + 14 });
    const [{ currentCalls }] = (await openRecording(directory)).snapshot.processes;
    assert.deepEqual(
      currentCalls.map(({ site }) => [site.call, site.location]),
      [['clFinish', locationOf('opencl/stuck.c')]],
    );
    assert.equal(json('objects', directory).at(-1).kind, 'event');
  });

  it('leaves a faulty program as it is', () => {
    const program = compile('cases/opencl_faults.c', undefined, ['-lOpenCL']);
    const { directory, stdout } = record([program]);
    assert.equal(stdout, 'build: -11\nlaunch: -52\nmasses: 5 9\n');
    const objects = json('objects', directory);
    assert.deepEqual(
      objects.flatMap(({ info }) => info.buildStatus ?? []),
      ['ERROR', 'SUCCESS'],
    );
    assert.deepEqual(
      objects.filter(({ refCount }) => refCount > 0).map(({ location }) => location),
      [locationOf('cases/opencl_faults.c', 'LEAK')],
    );
  });

  it('says that nothing was observed when there is no platform', () => {
    const { directory, stderr } = record([compileOpenCl('every_kind.c')], {
      env: withDrivers(),
      exitCode: 1,
    });
    assert.match(stderr, /not \(clGetPlatformIDs/);
    assert.deepEqual(json('objects', directory), []);
    const [finding] = json('report', directory).findings;
    assert.equal(finding.kind, 'not-observed');
    assert.match(finding.message, /OpenCL (platform|driver)/);
  });

  it('sees pyopencl', () => {
    const { directory, stdout } = record(['/usr/bin/python3', sourcePath('opencl/twice.py')]);
    assert.equal(stdout, '0 2 4 6\n');
    assert.deepEqual(json('report', directory).findings, []);
    const objects = json('objects', directory);
    assert.ok(objects.some(({ kind, info }) => kind === 'kernel' && info.name === 'twice'));
    assert.deepEqual(
      objects.filter(({ kind }) => kind === 'buffer').map(({ info }) => info.size),
      [16],
    );
  });

  it('sees clpeak', () => {
    const { directory, stdout } = record(['clpeak', '--kernel-latency']);
    assert.match(stdout, /Kernel launch latency : [\d.]+ us/);
    const objects = json('objects', directory);
    assert.deepEqual([...new Set(objects.map(({ kind }) => kind))].sort(), [
      'buffer',
      'context',
      'device',
      'event',
      'kernel',
      'platform',
      'program',
      'queue',
    ]);
    assert.deepEqual(
      objects.filter(({ refCount, alive }) => refCount !== null && alive),
      [],
    );
    assert.deepEqual(json('report', directory).findings, []);
  });
});

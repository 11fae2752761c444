import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
} from 'node:fs';
import path from 'node:path';
import { CLI, json, rankscope, record } from '../../support/cli';
import { newRecording, writeScript } from '../../support/processes';
import { BOTH_MPIS, compile, locationOf, MPICH, ROOT, scratch } from '../../support/programs';

const barriers = (directory) => json('report', directory).ranks.map(({ calls }) => calls.MPI_Barrier);

describe('rankscope run', () => {
  for (const mpi of BOTH_MPIS) {
    it(`passes streams and the exit code through on ${mpi.name}`, () => {
      const command = mpi.launch(2, compile('launch/greet.c', mpi), '7', 'read');
      const { directory, stdout, stderr } = record(command, { input: 'héllo\n', exitCode: 7 });
      assert.deepEqual(stdout.trimEnd().split('\n').sort(), ['out 0 of 2', 'out 1 of 2', 'read héllo']);
      assert.match(stderr, /^err 0$/m);
      assert.match(stderr, /^err 1$/m);
      assert.ok(stderr.includes(directory));
      assert.equal(json('report', directory).exitCode, 7);
    });

    it(`observes ranks behind scripts, with spaces and accents in every path, on ${mpi.name}`, () => {
      const cwd = scratch('dépôt de tests');
      copyFileSync(compile('launch/greet.c', mpi), path.join(cwd, 'mon programme é'));
      const wrapper = writeScript('#!/bin/bash\n"$@"\n', 'enveloppe à moi.sh');
      const outer = writeScript(`#!/bin/sh\n${mpi.launch(2).join(' ')} "$@"\n`);
      const result = rankscope(
        ['run', '--out', 'trace: été', '--timeout', '100', outer, wrapper, './mon programme é'],
        { cwd },
      );
      assert.equal(result.status, 0, result.stderr);
      assert.deepEqual(barriers(path.join(cwd, 'trace: été')), [1, 1]);
    });

    it(`runs a build with AddressSanitizer on ${mpi.name}`, () => {
      const program = compile('launch/greet.c', mpi, ['-fsanitize=address']);
      const { directory } = record(mpi.launch(2, program), { env: { ASAN_OPTIONS: 'detect_leaks=0' } });
      assert.deepEqual(barriers(directory), [1, 1]);
    });
  }

  it('leaves binary data as it is', () => {
    const bytes = Buffer.from(Array.from({ length: 1 << 20 }, (_, index) => (index * 7) % 256));
    assert.ok(record(['cat'], { input: bytes, encoding: 'buffer' }).stdout.equals(bytes));
  });

  it('gives the command the descriptors, flags and signal state that it has without RankScope', () => {
    const inspect = writeScript(
      '#!/bin/sh\nls /proc/self/fd\ngrep -h flags /proc/self/fdinfo/[012]\ngrep -E "^Sig(Blk|Ign)" /proc/self/status\ncat "$1"\n',
    );
    const through = (...prefix) =>
      spawnSync(
        'bash',
        ['-c', 'true | "$@" <(echo substituted) 2> >(cat >/dev/null) | cat', '-', ...prefix, inspect],
        {
          encoding: 'utf8',
          timeout: 100_000,
        },
      ).stdout;
    const bare = through();
    assert.match(bare, /substituted/);
    assert.equal(through(process.execPath, CLI, 'run', '--out', newRecording(), '--'), bare);
  });

  it("adds the probes behind the user's own settings and changes no other variable", () => {
    const env = {
      LD_PRELOAD: 'libm.so.6',
      OPENCL_LAYERS: '/my/layer.so',
      ASAN_OPTIONS: 'a=1',
      JOB_ID: 'x=y',
    };
    const parse = (text) =>
      Object.fromEntries(
        text
          .split('\0')
          .filter(Boolean)
          .map((entry) => entry.split(/=(.*)/s, 2)),
      );
    const directory = newRecording();
    const args = [
      CLI,
      'run',
      '--out',
      directory,
      '--budget',
      '3',
      '--replay-user-ops',
      '--',
      '/usr/bin/env',
      '-0',
    ];
    const { stdout } = spawnSync(process.execPath, args, { env, encoding: 'utf8', timeout: 100_000 });
    // nodes.test.ts sees to what leads to other nodes and back.
    const forNodes =
      /^(OMPI_RANKSCOPE_|RANKSCOPE_(JOB|HOST|ADDRESS|PORT|SECRET)$)|_(launch_agent|include_envars)$/;
    // It is a link if the checkout's path has a space.
    const folder = path.dirname(parse(stdout).LD_PRELOAD.split(':')[1]);
    assert.equal(realpathSync(folder), realpathSync(path.join(ROOT, 'dist', 'native')));
    assert.deepEqual(
      Object.fromEntries(Object.entries(parse(stdout)).filter(([name]) => !forNodes.test(name))),
      {
        LD_PRELOAD: `libm.so.6:${folder}/librankscope.so`,
        OPENCL_LAYERS: `/my/layer.so:${folder}/librankscope-opencl.so`,
        ASAN_OPTIONS: 'a=1:verify_asan_link_order=0',
        JOB_ID: 'x=y',
        RANKSCOPE_RECORDING: directory,
        RANKSCOPE_REPLAY_USER_OPS: '1',
        RANKSCOPE_CAPTURE: 'sampled',
        RANKSCOPE_BUDGET: `${3 * 2 ** 20}`,
      },
    );
  });

  it('exits with 128 plus the signal that killed the command', () => {
    record(['sh', '-c', 'kill -KILL $$'], { exitCode: 137 });
  });

  it('keeps the exit code when the recording is destroyed under it', () => {
    const { stderr } = record(['sh', '-c', 'rm -r "$RANKSCOPE_RECORDING"; exit 5'], { exitCode: 5 });
    assert.match(stderr, /could not be recorded/);
    assert.doesNotMatch(stderr, /^ +at /m);
  });

  it('stores source lines, so that the recording opens without the program', () => {
    const program = path.join(scratch(), 'gone');
    copyFileSync(compile('launch/greet.c', MPICH), program);
    const { directory } = record(MPICH.launch(2, program));
    rmSync(program);
    const barrier = json('report', directory).ranks[0].sites.find(({ call }) => call === 'MPI_Barrier');
    assert.deepEqual(barrier.location, locationOf('launch/greet.c'));
  });

  describe('the recording folder', () => {
    it('may exist if it is empty, and is private', () => {
      const directory = newRecording();
      mkdirSync(directory, { mode: 0o755 });
      assert.equal(rankscope(['run', '--out', directory, 'true']).status, 0);
      assert.equal(statSync(directory).mode & 0o777, 0o700);
    });

    it('is never overwritten', () => {
      const { directory } = record(['true']);
      const manifest = () => readFileSync(path.join(directory, 'recording.json'), 'utf8');
      const before = manifest();
      const { status, stdout, stderr } = rankscope(['run', '--out', directory, 'echo', 'ran']);
      assert.deepEqual([status, stdout, manifest()], [2, '', before]);
      assert.match(stderr, /already exists.*Choose another folder/);
    });

    it('is one of a limited number without --out', () => {
      const env = { XDG_STATE_HOME: scratch() };
      for (const name of ['true', 'echo', 'pwd'])
        assert.equal(rankscope(['run', '--keep', '1', name], { env }).status, 0);
      const kept = readdirSync(path.join(env.XDG_STATE_HOME, 'rankscope'));
      assert.deepEqual(kept.map((folder) => folder.split('-')[0]).sort(), ['echo', 'pwd']);
    });
  });

  describe('refuses with one message and no recording', () => {
    const cases = {
      'a missing launcher': () => [
        ['mpirun.mpich'],
        127,
        /not found on PATH.*Debian and Ubuntu: mpich/,
        { env: { PATH: scratch() } },
      ],
      'a missing program': () => [['./absent'], 127, /absent does not exist\. Build it/],
      'a program without ./': () => [
        ['here'],
        127,
        /write \.\/here/,
        { cwd: path.dirname(writeScript('', 'here')) },
      ],
      'a file that is not executable': () => [[writeScript('', 'plain', 0o644)], 126, /chmod \+x/],
      'a script with Windows line ends': () => [
        [writeScript('#!/bin/sh\r\ntrue\r\n')],
        127,
        /Windows line ends/,
      ],
      'a missing interpreter': () => [[writeScript('#!/no/such/shell\n')], 127, /needs \/no\/such\/shell/],
      'a line in one word': () => [['mpirun -n 2 ./a.out'], 127, /separate words/],
      'a time limit with a unit': () => [['--timeout', '5m', 'true'], 2, /--timeout.*number of seconds/],
      'a time limit of zero': () => [['--timeout', '0', 'true'], 2, /above 0/],
      'a negative budget': () => [['--budget', '-1', 'true'], 2, /--budget.*number of MiB/],
      'an unknown capture mode': () => [['--capture', 'all', 'true'], 2, /sampled, full/],
      'a recording below a file': () => [
        ['--out', `${writeScript('')}/r`, 'true'],
        2,
        /cannot be written.*Choose a folder/,
      ],
    };
    for (const [name, arrange] of Object.entries(cases)) {
      it(name, () => {
        const [args, exitCode, message, options] = arrange();
        const directory = newRecording();
        const { status, stdout, stderr } = rankscope(['run', '--out', directory, ...args], options);
        assert.match(stderr, message);
        assert.deepEqual([status, stdout, stderr.trimEnd().split('\n').length], [exitCode, '', 1]);
        assert.ok(!existsSync(directory));
      });
    }

    it('a full disk', function () {
      const isolated = (...command) =>
        spawnSync('unshare', ['--map-root-user', '--mount', ...command], {
          encoding: 'utf8',
          timeout: 100_000,
        });
      const disk = scratch();
      if (isolated('mount', '-t', 'tmpfs', 'disk', disk).status !== 0) this.skip();
      const fill =
        'mount -t tmpfs -o size=64k disk "$0"; cat /dev/zero >"$0/filler" 2>/dev/null; "$@"; echo $?; ls "$0"';
      const { stdout, stderr } = isolated(
        'sh',
        '-c',
        fill,
        disk,
        process.execPath,
        CLI,
        'run',
        '--out',
        `${disk}/r`,
        'true',
      );
      assert.match(stderr, /^rankscope: The disk that holds .* is full.*Free some space.*\n$/);
      assert.equal(stdout, '2\nfiller\n');
    });
  });
});

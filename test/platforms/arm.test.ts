import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ARM_SYSTEM, compileForArm, jsonFromArmNode, onArm, packaged } from '../support/arm';
import { assertCTypes, C_TYPES, storedRecording } from '../support/c-types';
import { json, record } from '../support/cli';
import { assertMainJob, MAIN_JOB } from '../support/main-job';
import { BOTH_MPIS, locationOf, MPICH, OPEN_MPI, ROOT, sourcePath } from '../support/programs';

const SIGNED_RETURNS = '-mbranch-protection=standard';
const pathsOf = (directory, call) =>
  json('report', directory).ranks[0].sites.find((site) => site.call === call).paths;

// The cross-compiler and the emulator are those for x86-64.
(process.arch === 'x64' ? describe : describe.skip)('Arm, under emulation', () => {
  describe('the package', () => {
    const filesIn = (folder) => readdirSync(folder, { recursive: true }).sort();

    it("has all that this machine's has, but for bytecode", () => {
      assert.deepEqual(
        filesIn(packaged('dist')),
        filesIn(path.join(ROOT, 'dist')).filter((file) => !file.endsWith('.bytecode')),
      );
      assert.match(
        readFileSync(packaged('..', 'extension.vsixmanifest'), 'utf8'),
        /TargetPlatform="linux-arm64"/,
      );
    });

    it('has native parts for Arm, glibc 2.28 and pages of any size', () => {
      for (const part of filesIn(packaged('dist', 'native'))) {
        const text = execFileSync('readelf', ['-WhldV', packaged('dist', 'native', part)], {
          encoding: 'utf8',
        });
        const all = (pattern) => [...new Set([...text.matchAll(pattern)].map(([, fact]) => fact))];
        assert.deepEqual(
          [
            all(/Machine: +(.*)/g),
            all(/^ +LOAD .* (\w+)$/gm),
            all(/PATH\).*\[(.*)\]/g),
            all(/\[(libstdc.*)\]/g),
          ],
          [['AArch64'], ['0x10000'], ['$ORIGIN'], []],
          part,
        );
        assert.ok(Math.max(...all(/Name: GLIBC_2\.(\d+)/g)) <= 28, part);
      }
    });
  });

  describe('the probe', () => {
    for (const mpi of BOTH_MPIS) {
      it(`shows the main job on ${mpi.name}`, async () => {
        const program = compileForArm(MAIN_JOB, mpi, ['-O2', SIGNED_RETURNS]);
        await assertMainJob(mpi.launch(2, ...onArm(), program));
      });
    }

    it("records Arm's long double and char", () => {
      const { directory, stdout } = record(MPICH.launch(2, ...onArm(), compileForArm(C_TYPES, MPICH)));
      assert.equal(stdout, '230 0x1.000000000000001p+0 0x1.0000000000000000000000001p+0\n');
      assertCTypes(directory, 'aarch64');
    });

    for (const flags of ['-O0', `-O2 -fomit-frame-pointer ${SIGNED_RETURNS}`]) {
      it(`counts each chain of callers exactly, with ${flags}`, () => {
        const program = compileForArm('paths/random_paths.c', MPICH, [...flags.split(' '), '-fno-ipa-icf']);
        const { directory, stdout } = record(MPICH.launch(1, ...onArm(), program));
        const counted = pathsOf(directory, 'MPI_Barrier').map(({ calls, frames }) =>
          [calls, ...frames.flatMap(({ location, library }) => (library ? [] : location.line))].join(' '),
        );
        assert.ok(counted.length > 500);
        assert.deepEqual(counted.sort(), stdout.trim().split('\n').sort());
      });
    }

    it('follows callers through frames that hold SVE vectors', () => {
      const program = compileForArm('platforms/vector_frames.c', MPICH, ['-O2', '-march=armv8.2-a+sve']);
      const { directory } = record(MPICH.launch(1, ...onArm(), program));
      assert.deepEqual(
        pathsOf(directory, 'MPI_Barrier').map(({ calls, frames }) => [
          calls,
          frames.map((frame) => frame.function),
        ]),
        [[100, ['fixed', 'growing', 'main']]],
      );
    });

    it('tells a buffer whose frame has gone from one whose frame lives', () => {
      const source = 'misuse/lifetimes.c';
      const program = compileForArm(source, MPICH, ['-O2', '-fno-optimize-sibling-calls', SIGNED_RETURNS]);
      const errorsIn = (mode) =>
        json('report', record(MPICH.launch(2, ...onArm(), program, mode)).directory).findings.filter(
          ({ severity }) => severity !== 'info',
        );
      assert.deepEqual(errorsIn('right'), []);
      assert.deepEqual(
        errorsIn('wrong')
          .flatMap(({ message }) => /on the stack of (\w+)/.exec(message)?.[1] ?? [])
          .sort(),
        ['expose_local', 'own_local', 'post_local'],
      );
    });

    it('finds the line of a call through a null pointer', () => {
      const source = 'hangs/crashes.c';
      const program = compileForArm(source, OPEN_MPI, [SIGNED_RETURNS]);
      const { directory } = record(OPEN_MPI.launch(2, ...onArm(), program, 'null-call'), { exitCode: 139 });
      const crash = json('report', directory).findings.find(({ kind }) => kind === 'crash');
      assert.deepEqual([crash.ranks, crash.locations[0]], [[1], locationOf(source, 'NULL_CALL')]);
    });

    it("reads Python's frames", () => {
      const python = path.join(ARM_SYSTEM, 'usr', 'bin', 'python3');
      const source = 'platforms/greet.py';
      const { directory, stdout } = record(OPEN_MPI.launch(2, ...onArm(), python, '-B', sourcePath(source)));
      assert.equal(stdout, "{'from': 1}\n");
      const [{ location, object }] = json('buffers', directory, '--rank', '1', '--call', 'MPI_Send');
      assert.deepEqual([location, object], [locationOf(source), { from: 1 }]);
    });
  });

  describe('the command and its addon', () => {
    it('open a recording from x86-64', () => {
      const ask = (...args) => jsonFromArmNode(packaged('dist', 'cli', 'main.js'), ...args, '--json');
      assertCTypes(storedRecording('x86_64'), 'x86_64', ask);
    });

    it("take statistics of x86-64's long doubles", () => {
      const values = {
        '3fff8000000000000000': 1,
        c000c000000000000000: -3,
        '3bcd8000000000000000': Number.MIN_VALUE,
        // The padding holds anything.
        '123456789abc3ffe8000000000000000': 0.5,
        '7fff8000000000000000': 'infinite',
        '7fffc000000000000000': 'NaN',
        // Without its leading bit.
        '3fff4000000000000000': 'NaN',
      };
      const addon = packaged('dist', 'native', 'rankscope.node');
      const scalar = JSON.stringify({ encoding: 'x87', size: 16 });
      assert.deepEqual(
        jsonFromArmNode(sourcePath('platforms/summarise.cjs'), addon, scalar, ...Object.keys(values)),
        Object.values(values),
      );
    });
  });
});

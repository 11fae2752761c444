import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { deleteRecording } from '../../../extension/launch/store';
import { rankscope, record } from '../../support/cli';
import { compileOpenCl } from '../../support/opencl';
import { compile, MPICH, scratch } from '../../support/programs';

describe('deleting and pruning', () => {
  it('leave nothing of a recording of MPI, a deadlock or OpenCL', async () => {
    const deadlock = MPICH.launch(2, compile('hangs/waits.c', MPICH), 'tag', 'hang');
    for (const { directory } of [
      record(deadlock, { exitCode: 123 }),
      record([compileOpenCl('counting.c'), 'ordered'], { env: { RANKSCOPE_WATCH_KERNELS: 'count' } }),
    ]) {
      rankscope(['report', directory]);
      await deleteRecording(directory);
      assert.deepEqual(existsSync(directory) && readdirSync(directory, { recursive: true }), false);
    }
  });

  it("leave the user's own files, at any depth, and follow no link", async () => {
    const { directory } = record(MPICH.launch(2, compile('launch/greet.c', MPICH)));
    const rank = path.join('processes', readdirSync(path.join(directory, 'processes'))[0]);
    mkdirSync(path.join(directory, 'plots'));
    const own = ['notes.txt', 'recording.json.bak', 'plots/state', 'processes/list.csv', `${rank}/state.txt`];
    for (const name of own) writeFileSync(path.join(directory, name), 'mine');
    const elsewhere = scratch();
    writeFileSync(path.join(elsewhere, 'a-1-1'), 'mine');
    symlinkSync(elsewhere, path.join(directory, 'replay'));

    assert.equal(await deleteRecording(directory), false);
    assert.deepEqual(
      readdirSync(directory, { recursive: true })
        .filter((name) => !name.startsWith('replay/'))
        .sort(),
      [...own, 'plots', 'processes', rank, 'replay'].sort(),
    );
    assert.deepEqual(readdirSync(elsewhere), ['a-1-1']);
  });

  it('say what pruning removed, and what it left', () => {
    const env = { XDG_STATE_HOME: scratch() };
    const root = path.join(env.XDG_STATE_HOME, 'rankscope');
    assert.doesNotMatch(rankscope(['run', 'true'], { env }).stderr, /Removed/);
    const [old] = readdirSync(root);
    writeFileSync(path.join(root, old, 'trace.json'), 'mine');
    const { stderr } = rankscope(['run', '--keep', '0', 'true'], { env });
    assert.ok(stderr.includes(`Removed 1 old recording from ${root}: ${old} (its folder stays`), stderr);
    assert.deepEqual(readdirSync(path.join(root, old)), ['trace.json']);
  });
});

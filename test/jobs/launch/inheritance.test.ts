import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { sideBySide } from '../../support/hangs';
import { afterShell, environmentIn, examine, gated, startInstalled } from '../../support/installed';
import { processesOf, until } from '../../support/processes';
import { compile, MPICH, OPEN_MPI, scratch } from '../../support/programs';
import { inTerminal } from '../../support/terminal';

const SHOW_STATE = ['grep', '-hE', '^(Sig(Blk|Ign)|Max )', '/proc/self/status', '/proc/self/limits'];

describe('what a job inherits through the installed command', () => {
  const sameAsBare = (prefix, command) => async () => {
    const [file, ...args] = [...prefix, ...command];
    const bare = spawnSync(file, args, { encoding: 'utf8', timeout: 100_000 });
    const run = startInstalled(command, { prefix });
    assert.deepEqual([await run.closed, run.stdout], [0, bare.stdout]);
    assert.match(run.stderr, /Recorded 0 calls/);
  };
  const arenas = ['sh', '-c', 'env | grep -E "MALLOC|^_RANKSCOPE"; true'];
  sideBySide({
    'ignored and blocked signals': sameAsBare(
      ['env', '--ignore-signal=HUP,INT,PIPE,CHLD,RTMAX', '--block-signal=USR1,TERM'],
      SHOW_STATE,
    ),
    'soft limits, even those too low for Node': sameAsBare(
      afterShell('ulimit -S -n 20 -v 50000 -s 512 -f 1 -t 500'),
      SHOW_STATE,
    ),
    "no setting of malloc's": sameAsBare(afterShell('ulimit -v 4000000'), arenas),
    "the user's own setting of malloc's": sameAsBare(
      afterShell('ulimit -v 4000000; export MALLOC_ARENA_MAX=3'),
      arenas,
    ),
    'under nohup, it outlives a hang-up and is recorded whole': async () => {
      const { command, open } = gated(MPICH);
      const run = startInstalled(command, { prefix: ['nohup'] });
      await run.ready(2);
      process.kill(-run.host.pid, 'SIGHUP');
      open();
      assert.equal(await run.closed, 0, run.stderr);
      const { complete, findings } = await examine(run.directory);
      assert.deepEqual([complete, findings], [true, []]);
    },
  });
});

describe('work that outlives the command', () => {
  const COPY = 'while [ ! -e go ] && [ -d "$PWD" ]; do sleep 0.1; done; echo copied';
  const DETACH = `setsid nohup sh -c '${COPY}' >archive 2>/dev/null </dev/null &`;
  async function assertCopyEnds(cwd) {
    writeFileSync(path.join(cwd, 'go'), '');
    await until(() => readFileSync(path.join(cwd, 'archive'), 'utf8') === 'copied\n', 'the copy has ended');
  }

  sideBySide({
    'goes on, and leaves the recording of the ranks complete': async () => {
      const cwd = scratch();
      const launch = MPICH.launch(2, compile('launch/greet.c', MPICH));
      const run = startInstalled(['sh', '-c', `"$@"; ${DETACH}`, '-', ...launch], { cwd });
      assert.equal(await run.closed, 0);
      assert.match(run.stderr, /left \d+ process(es)? running/);
      const { complete, findings } = await examine(run.directory);
      assert.deepEqual([complete, findings], [true, []]);
      await assertCopyEnds(cwd);
    },
    "goes on in the editor's terminal, and can still write to it": async () => {
      const cwd = scratch();
      const { job, shows } = await inTerminal(['sh', '-c', `(${COPY}; sleep 1) & ${DETACH}`], { cwd });
      assert.equal((await job.ended).exitCode, 0);
      await assertCopyEnds(cwd);
      await shows(/copied/);
    },
    'is ended by a stop': async () => {
      const cwd = scratch();
      const { job } = await inTerminal(['sh', '-c', `${DETACH} sleep 100`], { cwd });
      await until(() => existsSync(path.join(cwd, 'archive')), 'the copy has begun');
      await job.stop();
      assert.deepEqual(processesOf(job.directory), []);
    },
    'if it is ranks, keeps the recording from being complete': async () => {
      const [cwd, { command, open }] = [scratch(), gated(OPEN_MPI)];
      const script = '"$@" >log & until grep -qs ready log; do sleep 0.1; done';
      const { job } = await inTerminal(['sh', '-c', script, '-', ...command], {
        cwd,
        env: environmentIn(cwd),
      });
      await job.ended;
      const assertIncomplete = async (state) => {
        const { complete, gaps, findings, processes } = await examine(job.directory);
        assert.deepEqual(
          [complete, findings, processes.map((rank) => rank.state)],
          [false, [], [state, state]],
        );
        assert.match(gaps.join(), /^The command ended before ranks 0, 1 did/);
      };
      await assertIncomplete('running').finally(open);
      await until(() => processesOf(job.directory).length === 0, 'the ranks have finished');
      await assertIncomplete('exited');
    },
  });
});

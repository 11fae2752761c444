import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { deleteRecording, listRecordings } from '../../../extension/launch/store';
import { CLI, json, record } from '../../support/cli';
import { newRecording, processesOf, runUntilReady, until } from '../../support/processes';
import { BOTH_MPIS, compile, locationOf } from '../../support/programs';
import { inTerminal } from '../../support/terminal';

describe('supervision', () => {
  for (const mpi of BOTH_MPIS) {
    describe(`leaves no rank of ${mpi.name}`, () => {
      const stubborn = () => mpi.launch(2, compile('launch/stubborn.c', mpi));

      it('after a stop', async () => {
        const { job, shows } = await inTerminal(stubborn());
        await shows(/ready[^]*ready/);
        assert.ok(processesOf(job.directory).length >= 4);
        assert.equal((await job.stop()).reason, 'stopped');
        assert.deepEqual(processesOf(job.directory), []);
      });

      for (const [victim, sign] of [
        ['the host', 1],
        ["the host's process group", -1],
      ]) {
        it(`after SIGKILL of ${victim}, and the recording opens`, async () => {
          const { host, directory } = await runUntilReady(stubborn(), 2);
          process.kill(sign * host.pid, 'SIGKILL');
          await until(() => processesOf(directory).length === 0, 'every rank is gone', 20);
          const { complete, ranks } = json('report', directory);
          assert.deepEqual([complete, ...ranks.map(({ calls }) => calls.MPI_Barrier)], [false, 1, 1]);
        });
      }

      it('after a time limit, and says where each was', () => {
        const { directory, stderr } = record(stubborn(), { flags: ['--timeout', '4'], exitCode: 124 });
        assert.deepEqual(processesOf(directory), []);
        assert.match(stderr, new RegExp(`0.*MPI_Recv.*stubborn\\.c:${locationOf('launch/stubborn.c').line}`));
      });
    });
  }

  it('stops the job when told to end', async () => {
    for (const [signal, exitCode] of Object.entries({ SIGTERM: 143, SIGINT: 130, SIGHUP: 129 })) {
      const { host, directory, closed } = await runUntilReady(['sh', '-c', 'echo ready; sleep 100']);
      host.kill(signal);
      assert.deepEqual(await closed, [exitCode, null]);
      assert.deepEqual(processesOf(directory), []);
      assert.equal(
        JSON.parse(readFileSync(path.join(directory, 'recording.json'), 'utf8')).end.reason,
        'stopped',
      );
    }
  });

  it('passes SIGUSR1 on to the command', async () => {
    const { host, closed } = await runUntilReady([
      'sh',
      '-c',
      'trap "exit 9" USR1; echo ready; while sleep 0.05; do :; done',
    ]);
    host.kill('SIGUSR1');
    assert.deepEqual(await closed, [9, null]);
  });

  it("keeps a running job's recording from being deleted", async () => {
    const { job } = await inTerminal(['sleep', '100']);
    const running = async () => (await listRecordings(path.dirname(job.directory)))[0].running;
    assert.equal(await running(), true);
    await assert.rejects(deleteRecording(job.directory), /still running/);
    await job.stop();
    assert.equal(await running(), false);
  });
});

describe("a job's terminal", () => {
  it('carries input, its size and Ctrl-D', async () => {
    const { job, shows } = await inTerminal(['sh', '-c', 'stty size; read a; stty size; echo "got $a"; cat']);
    await shows(/17 91/);
    job.terminal.resize(60, 30);
    job.terminal.write('é\r');
    await shows(/30 60\r\ngot é/);
    job.terminal.write('\x04');
    assert.equal((await job.ended).exitCode, 0);
  });

  it('delivers all output before the end', async () => {
    const { job, output } = await inTerminal(['seq', '-f', 'é%g', '50000']);
    await job.ended;
    assert.ok(output() === Array.from({ length: 50000 }, (_, index) => `é${index + 1}\r\n`).join(''));
  });

  it('holds a long paste until the job reads it', async () => {
    const { job, shows } = await inTerminal(['sh', '-c', 'stty -echo; echo ready; sleep 0.2; wc -l']);
    await shows(/ready/);
    job.terminal.write(`${'0123456789\r'.repeat(20000)}\x04`);
    await shows(/20000/);
    await job.ended;
  });

  it("keeps the editor's variables and descriptors from the job", async () => {
    const editor = {
      VSCODE_HANDLES_UNCAUGHT_ERRORS: 'true',
      ELECTRON_RUN_AS_NODE: '1',
      VSCODE_GIT_IPC_HANDLE: 'kept',
    };
    Object.assign(process.env, editor);
    const { job, output } = await inTerminal(
      ['sh', '-c', 'ls -m /proc/$$/fd; env | grep -E "^(ELECTRON_|VSCODE_|HOME=)" | cut -d= -f1'],
      {
        env: { HOME: null },
      },
    ).finally(() => {
      for (const name of Object.keys(editor)) delete process.env[name];
    });
    await job.ended;
    assert.match(output(), /^0, 1, 2\r\n/);
    assert.match(output(), /^VSCODE_GIT_IPC_HANDLE/m);
    assert.doesNotMatch(output(), /^(ELECTRON_|VSCODE_HANDLES|HOME)/m);
  });

  it('under rankscope run, lets the job read it and decide what Ctrl-C means', async () => {
    const script =
      'trap "echo caught" INT; echo ready; until read line; do :; done; echo "got $line"; exit 4';
    const { job, shows } = await inTerminal([
      process.execPath,
      CLI,
      'run',
      '--out',
      newRecording(),
      'sh',
      '-c',
      script,
    ]);
    await shows(/ready/);
    job.terminal.write('\x03');
    await shows(/caught/);
    job.terminal.write('more\r');
    await shows(/got more/);
    assert.equal((await job.ended).exitCode, 4);
  });
});

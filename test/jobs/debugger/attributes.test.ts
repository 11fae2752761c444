import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { debug, endSessions } from '../../support/debugging';
import { compile, MPICH, scratch, sourcePath } from '../../support/programs';

const RING = 'debug/ring.c';
const WORKERS = 'debug/workers.cpp';
const ring = (...flags) => compile(RING, MPICH, [sourcePath('debug/scale.c'), ...flags]);
const atCall = (session) => session.breakAt(RING, 'CALL');

describe('the debugger’s launch attributes', () => {
  afterEach(endSessions);

  it('sourceFileMap: stops in and shows sources that were built elsewhere', async () => {
    const [built, now] = ['/gone/café build', sourcePath('debug')];
    const program = ring(`-fdebug-prefix-map=${now}=${built}`);
    const session = await debug({ program, ranks: 2, sourceFileMap: { [built]: now } }, atCall);
    await session.expectAt(RING, 'CALL', 0, 1);
  });

  it('setupCommands: loads a script in every gdb, and goes on after a refused command', async () => {
    const script = path.join(scratch(), 'my settings.gdb');
    writeFileSync(script, 'set output-radix 16\n');
    const setupCommands = ['no-such-command', `source ${script}`];
    const session = await debug({ program: ring(), ranks: 2, ranksPerGdb: 1, setupCommands }, atCall);
    assert.deepEqual(
      [await session.value(0, 'last.id'), await session.value(1, 'last.id')],
      ['0x63', '0x63'],
    );
    assert.match(session.output, /gdb refused "no-such-command": Undefined command/);
  });

  it('showThreads: lists a rank’s other threads from the start', async () => {
    const session = await debug(
      { program: compile(WORKERS, MPICH), ranks: 1, showThreads: true },
      (session) => session.breakAt(WORKERS, 'READY'),
    );
    await session.stopped(0);
    const { threads } = await session.request('threads');
    assert.ok(threads.some(({ name }) => /^rank 0 · thread \d+$/.test(name)));
  });
});

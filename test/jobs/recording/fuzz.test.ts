import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { ROOT, scratch } from '../../support/programs';

const INPUTS = { reader: 400, commands: 40, hub: 100, relay: 30, pickle: 2000 };

describe('the parsers of the link and of a recording', () => {
  it('read or refuse every changed input', () => {
    const wanted = Object.entries(INPUTS);
    const main = ['--require', 'tsx/cjs', path.join('test', 'fuzz', 'main.ts'), scratch('fuzz')];
    const { status, signal, stdout, stderr } = spawnSync(
      process.execPath,
      [...main, ...wanted.map(([target, inputs]) => `${target}=${inputs}`)],
      { cwd: ROOT, encoding: 'utf8', timeout: 110_000 },
    );
    assert.deepEqual([status, signal], [0, null], stderr);
    assert.equal(stdout, wanted.map(([target, inputs]) => `${target}: ${inputs} inputs\n`).join(''));
  });
});

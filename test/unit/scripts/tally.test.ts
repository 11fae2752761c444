import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT, scratch } from '../../support/programs';

/** Runs `steps` on a tally, with `file(name)` giving the path of one of `files`. */
function tallied(files, steps) {
  const folder = scratch();
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(folder, `${name}.cjs`), text);
  const script = `import { Tally } from './scripts/lib/tally.mjs';
    const tally = new Tally();
    const file = (name) => \`\${process.argv[1]}/\${name}.cjs\`;
    ${steps}
    tally.finish();`;
  const args = ['--input-type=module', '-e', script, folder];
  return spawnSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8', timeout: 100_000 });
}

describe("the test run's last lines", () => {
  it('count failed checks, failed tests and suites that do not load', () => {
    const { status, stdout } = tallied(
      { mixed: "it('a', () => {}); it('b', () => {}); it('c', () => { throw 1; });", broken: 'it(' },
      `await tally.check('good', ['true']);
      await tally.check('bad', ['false']);
      await tally.checkAside('bad too', ['false']);
      for (const name of ['mixed', 'broken']) await tally.suite(name, [file(name)]);`,
    );
    assert.match(stdout, /\n3 passed, 4 failed\n$/);
    assert.equal(status, 1);
  });

  it('list a test that would pass at a second try as failed', () => {
    const { status, stdout } = tallied(
      {
        flaky: `const fs = require('fs');
          it('once', () => {
            if (fs.existsSync(__filename + '.ran')) return;
            fs.writeFileSync(__filename + '.ran', '');
            throw new Error('by chance');
          });`,
      },
      `await tally.suite('flaky', [file('flaky')]);`,
    );
    assert.match(stdout, /\nFailed:\n- once: by chance\n\n0 passed, 1 failed\n$/);
    assert.equal(status, 1);
  });
});

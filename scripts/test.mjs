// Sets up, builds and runs every check and test, or only the named parts: test.mjs [static|unit|jobs|editor]...
import { main, script, ScriptError } from './lib/shell.mjs';
import { Tally } from './lib/tally.mjs';

const suite = (name) => (tally) => tally.suite(`Tests: ${name}`, `test/${name}/**/*.test.ts`);

const PARTS = {
  static(tally) {
    tally.check('Package', script('package', '--no-build', '--out', 'build/rankscope.vsix'));
    tally.check('Types', ['npm', 'run', '--silent', 'typecheck']);
    tally.check('ESLint', ['npm', 'run', '--silent', 'lint']);
    tally.check('Format', script('format', '--check'));
    tally.check('clang-tidy', script('tidy'));
  },
  unit: suite('unit'),
  jobs: suite('jobs'),
  editor: suite('editor'),
};

await main(() => {
  const parts = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
  if (!parts.every((part) => Object.hasOwn(PARTS, part))) {
    throw new ScriptError(`Name any of: ${Object.keys(PARTS).join(', ')}.`);
  }
  const tally = new Tally();
  if (tally.check('Set-up and build', script('build', 'test'))) for (const part of parts) PARTS[part](tally);
  tally.finish();
});

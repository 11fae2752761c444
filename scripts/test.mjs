// Sets up, builds and runs every check and test, or only the named parts: test.mjs [static|unit|jobs|editor]...
import { main, script, ScriptError } from './lib/shell.mjs';
import { Tally } from './lib/tally.mjs';

const PARTS = ['static', 'unit', 'jobs', 'editor'];
const STATIC_CHECKS = {
  Package: script('package', '--no-build', '--out', 'build/rankscope.vsix'),
  Types: ['npm', 'run', '--silent', 'typecheck'],
  ESLint: ['npm', 'run', '--silent', 'lint'],
  Format: script('format', '--check'),
  'clang-tidy': script('tidy'),
};
// A test of a job spends much of its time waiting for a launcher to start or end.
const TWO_FILES_AT_ONCE = ['--parallel', '--jobs', '2'];
// VS Code drops some keys and clicks while it is busy. The reporter prints each first failure.
const TRY_TWICE = ['--retries', '1'];
// These start dozens of spinning ranks, or make so many calls that two ranks need a core each.
const CROWDING = 'test/jobs/@(crash|deadlock|many-ranks|reduction-findings|routines|sampling).test.ts';

await main(async () => {
  const parts = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
  if (!parts.every((part) => PARTS.includes(part)))
    throw new ScriptError(`Name any of: ${PARTS.join(', ')}.`);
  const tally = new Tally();
  const suite = async (name, flags) => {
    if (parts.includes(name)) await tally.suite(`Tests: ${name}`, `test/${name}/**/*.test.ts`, flags);
  };
  const staticChecks = async () => {
    if (!parts.includes('static')) return;
    for (const [name, command] of Object.entries(STATIC_CHECKS)) await tally.checkAside(name, command);
  };
  if (await tally.check('Set-up and build', script('build', 'test'))) {
    await suite('unit');
    await suite('jobs', [...TWO_FILES_AT_ONCE, '--ignore', CROWDING]);
    if (parts.includes('jobs')) await tally.suite('Tests: jobs that need the whole machine', CROWDING);
    await Promise.all([suite('editor', TRY_TWICE), staticChecks()]);
  }
  tally.finish();
});

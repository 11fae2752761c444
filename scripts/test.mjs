// Sets up, builds and runs every check and test, or only the named parts: test.mjs [static|unit|jobs|editor]...
import { main, script, ScriptError } from './lib/shell.mjs';
import { Tally } from './lib/tally.mjs';

const PARTS = ['static', 'unit', 'jobs', 'editor'];
const STATIC_CHECKS = {
  Package: script('package', '--no-build', '--out', 'build/rankscope.vsix'),
  Types: ['npm', 'run', '--silent', 'typecheck'],
  ESLint: ['npm', 'run', '--silent', 'lint'],
  Imports: ['npm', 'run', '--silent', 'imports'],
  Format: script('format', '--check'),
  'clang-tidy': script('tidy'),
};
// A test of a job spends much of its time waiting for a launcher to start or end.
const TWO_FILES_AT_ONCE = ['--parallel', '--jobs', '2'];
// These start dozens of spinning ranks, or make so many calls that two ranks need a core each.
const CROWDING = 'test/jobs/*/@(crash|deadlock|many-ranks|reduction-findings|routines|sampling).test.ts';

await main(async () => {
  const parts = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
  if (!parts.every((part) => PARTS.includes(part)))
    throw new ScriptError(`Name any of: ${PARTS.join(', ')}.`);
  const tally = new Tally();
  const suite = async (part, { name = part, files = `test/${part}/**/*.test.ts`, flags } = {}) => {
    if (parts.includes(part)) await tally.suite(`Tests: ${name}`, [files], flags);
  };
  const staticChecks = async () => {
    if (!parts.includes('static')) return;
    for (const [name, command] of Object.entries(STATIC_CHECKS)) await tally.checkAside(name, command);
  };
  if (await tally.check('Set-up and build', script('build', 'test'))) {
    await suite('unit');
    await suite('jobs', { flags: [...TWO_FILES_AT_ONCE, '--ignore', CROWDING] });
    await suite('jobs', { name: 'jobs that need the whole machine', files: CROWDING });
    await Promise.all([suite('editor'), staticChecks()]);
  }
  tally.finish();
});

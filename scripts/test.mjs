// Sets up, builds and runs every check and test, or only the named parts: test.mjs [static|unit|jobs|editor]...
import { editorTestFiles } from './lib/editor-tests.mjs';
import { jobTestFiles } from './lib/job-tests.mjs';
import { main, script, ScriptError } from './lib/shell.mjs';
import { Tally } from './lib/tally.mjs';

const PARTS = ['static', 'unit', 'jobs', 'editor'];
/** Two lists that run side by side, or the last checks would outlast the job tests. */
const STATIC_CHECKS = [
  {
    Package: script('package', '--no-build', '--out', 'build/rankscope.vsix'),
    Types: ['npm', 'run', '--silent', 'typecheck'],
    Imports: ['npm', 'run', '--silent', 'imports'],
    Format: script('format', '--check'),
  },
  { ESLint: ['npm', 'run', '--silent', 'lint'], 'clang-tidy': script('tidy') },
];
const inParallel = (files) => ['--parallel', '--jobs', `${files}`];

await main(async () => {
  const parts = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
  if (!parts.every((part) => PARTS.includes(part)))
    throw new ScriptError(`Name any of: ${PARTS.join(', ')}.`);
  const tally = new Tally();
  const suite = async (part, { name = part, files = [`test/${part}/**/*.test.ts`], flags, held } = {}) => {
    if (parts.includes(part)) await tally.suite(`Tests: ${name}`, files, { flags, held });
  };
  const staticChecks = async (checks) => {
    if (!parts.includes('static')) return;
    for (const [name, command] of Object.entries(checks)) await tally.checkAside(name, command);
  };
  if (await tally.check('Set-up and build', script('build', 'test'))) {
    const { parallel, busy, waiting } = jobTestFiles();
    await suite('unit', { flags: inParallel(2) });
    await suite('jobs', { name: 'jobs that need the whole machine', files: busy });
    const otherJobs = async () => {
      // More files than cores, since a job spends much of its time waiting for its launcher.
      await suite('jobs', { files: parallel, flags: inParallel(3) });
      await suite('jobs', { name: 'jobs that hang', files: waiting, flags: inParallel(2) });
    };
    // Not beside the editor: a browser has a session of its own, to which a low priority does not give way.
    await Promise.all([otherJobs(), ...STATIC_CHECKS.map(staticChecks)]);
    // One window keeps only one core busy.
    await Promise.all(
      editorTestFiles().map((files, index) =>
        suite('editor', { name: `editor, window ${index + 1}`, files, held: index > 0 }),
      ),
    );
  }
  tally.finish();
});

// Formats every source file, or with --check only reports those that need it.
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { dependency, main, ROOT, ScriptError, succeeds } from './lib/shell.mjs';

const NATIVE_SOURCE_FOLDERS = ['native', 'examples', 'bench', 'test'];

await main(() => {
  const check = process.argv.includes('--check');
  const nativeSources = readdirSync(ROOT)
    .filter((folder) => NATIVE_SOURCE_FOLDERS.includes(folder))
    .flatMap((folder) =>
      readdirSync(path.join(ROOT, folder), { recursive: true }).map((file) => path.join(folder, file)),
    )
    .filter((file) => /\.(c|cpp|h)$/.test(file));
  const results = [
    succeeds(dependency('prettier', '--log-level', 'warn', check ? '--check' : '--write', '.')),
    succeeds(['clang-format', ...(check ? ['--dry-run', '--Werror'] : ['-i']), ...nativeSources]),
  ];
  if (results.includes(false)) throw new ScriptError('Mend the errors above; "npm run format" mends layout.');
});

// Runs the example on the command line and shows what was recorded. Needs tsx: example.mjs FOLDER
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { announce, commandLine, main, ROOT, run, ScriptError } from './lib/shell.mjs';

const load = createRequire(import.meta.url);
const { composeCommand } = load('../extension/launch/compose.ts');
const { buildExample } = load('../extension/launch/examples.ts');

const CLI = path.join(ROOT, 'dist', 'cli', 'main.js');
/** The command line has no live view, so the example can be shorter than its usual minute. */
const STEPS_AND_PAUSE = ['40', '0'];
const EXCERPT_LINES = 24;

function showExcerpt(view, recording) {
  announce(commandLine(['npx', 'rankscope', view, path.relative(ROOT, recording)]));
  const options = { encoding: 'utf8', maxBuffer: 1 << 28, stdio: ['ignore', 'pipe', 'inherit'] };
  const { stdout, status } = spawnSync(process.execPath, [CLI, view, recording], options);
  if (status !== 0) throw new ScriptError(`"rankscope ${view}" failed.`);
  const lines = stdout.trimEnd().split('\n');
  console.log(lines.slice(0, EXCERPT_LINES).join('\n'));
  if (lines.length > EXCERPT_LINES) console.log(`... and ${lines.length - EXCERPT_LINES} more lines`);
}

await main(async () => {
  const explained = (error) => Promise.reject(new ScriptError(error.message));
  const { program, ranks, cwd } = await buildExample(process.argv[2]).catch(explained);
  const command = await composeCommand({ program, ranks, args: STEPS_AND_PAUSE }, { cwd }).catch(explained);
  const recording = path.join(cwd, 'recording');
  rmSync(recording, { recursive: true, force: true });
  announce(commandLine(['npx', 'rankscope', 'run', '--', ...command]));
  run([process.execPath, CLI, 'run', '--out', recording, '--timeout', '300', '--', ...command], { cwd });
  for (const view of ['report', 'buffers', 'reductions', 'objects']) showExcerpt(view, recording);
});

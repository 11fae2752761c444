// Fuzzes at length, with the addon and the relay under AddressSanitizer: fuzz.mjs [--seconds N] [--seed N] [TARGET]...
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { main, ROOT, run, succeeds, ScriptError } from './lib/shell.mjs';

const FOLDER = path.join(ROOT, 'build', 'fuzz');
const [BUILD, NATIVE] = ['cmake', 'native'].map((name) => path.join(FOLDER, name));
const TARGETS = ['reader', 'commands', 'hub', 'relay', 'pickle'];

await main(() => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { seconds: { type: 'string', default: '60' }, seed: { type: 'string', default: '2' } },
  });
  const flags = '-g -w -fsanitize=address -D_GLIBCXX_ASSERTIONS';
  const settings = [`-DCMAKE_CXX_FLAGS=${flags}`, `-DOUTPUT_FOLDER=${NATIVE}`];
  run(['cmake', '-S', 'native', '-B', BUILD, '-G', 'Ninja', '--log-level=WARNING', ...settings]);
  run(['cmake', '--build', BUILD, '--target', 'rankscope-addon', 'rankscope-relay']);

  const fuzz = [process.execPath, '--require', 'tsx/cjs', path.join('test', 'fuzz', 'main.ts'), FOLDER];
  // The jobs that make the seeds run without the sanitizer.
  rmSync(path.join(FOLDER, 'seeds'), { recursive: true, force: true });
  run(fuzz);
  const env = {
    ...process.env,
    LD_PRELOAD: execFileSync('c++', ['-print-file-name=libasan.so'], { encoding: 'utf8' }).trim(),
    // Node frees little before it exits, and the other addons free with their own C++ library.
    ASAN_OPTIONS: 'detect_leaks=0:alloc_dealloc_mismatch=0',
  };
  const options = ['--native', NATIVE, '--seconds', values.seconds, '--seed', values.seed];
  const failed = (positionals.length > 0 ? positionals : TARGETS).filter(
    (target) => !succeeds([...fuzz, `${target}=Infinity`, ...options], { env }),
  );
  if (failed.length > 0) throw new ScriptError(`These failed: ${failed.join(', ')}. See ${FOLDER}.`);
});

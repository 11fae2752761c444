import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { JOB_ENVIRONMENT, ROOT, scratch } from '../../support/programs';

const PREFIX = path.join(
  process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'),
  'rankscope',
  'code-server',
);
const SHARE = path.join(PREFIX, 'share', 'code-server');
// The wrapper in bin/ takes `node` from PATH, on which the extension host may not run.
const NODE = path.join(PREFIX, 'bin', 'node');
const ENTRY = path.join(SHARE, 'out', 'node', 'entry.js');
/** The other built-in extensions only slow the start. */
const BUILT_INS = [
  'theme-defaults',
  'theme-seti',
  'cpp',
  'json',
  'markdown-basics',
  'markdown-language-features',
];
const FLAGS = [
  ...['--bind-addr', '127.0.0.1:0', '--auth', 'none', '--disable-telemetry', '--disable-update-check'],
  ...['--disable-getting-started-override', '--disable-proxy'],
];
const run = promisify(execFile);
let packaged;

async function packageExtension() {
  const vsix = path.join(scratch('package'), 'rankscope.vsix');
  await run(process.execPath, ['scripts/package.mjs', '--no-build', '--out', vsix], { cwd: ROOT });
  return vsix;
}

/** Jobs outlive the server. A recording names the host of its job for as long as that runs. */
function stopJobsIn(home) {
  const storage = path.join(home, 'data', 'User');
  for (const file of existsSync(storage) ? readdirSync(storage, { recursive: true }) : []) {
    if (path.basename(file) !== 'host.json') continue;
    const { pid } = JSON.parse(readFileSync(path.join(storage, file), 'utf8'));
    const title = existsSync(`/proc/${pid}`) && readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    if (title && title.startsWith('rankscope-host')) process.kill(pid);
  }
}

/** Packages what is now in dist/, installs it in a VS Code that keeps its files in `home`, and serves that. */
export async function startServer(home, extensions = []) {
  if (!existsSync(ENTRY)) throw new Error(`code-server is not in ${PREFIX}. "npm test" installs it.`);
  const vsix = await (packaged ??= packageExtension());

  const builtIns = path.join(home, 'built-in');
  mkdirSync(builtIns);
  for (const name of BUILT_INS) {
    symlinkSync(path.join(SHARE, 'lib', 'vscode', 'extensions', name), path.join(builtIns, name));
  }
  for (const folder of extensions) symlinkSync(folder, path.join(builtIns, path.basename(folder)));
  const folders = [
    ...['--user-data-dir', path.join(home, 'data'), '--extensions-dir', path.join(home, 'extensions')],
    ...['--builtin-extensions-dir', builtIns],
  ];
  const env = {
    ...JOB_ENVIRONMENT,
    EXTENSIONS_GALLERY: '{}',
    XDG_CONFIG_HOME: path.join(home, 'config'),
    XDG_DATA_HOME: path.join(home, 'share'),
    XDG_STATE_HOME: path.join(home, 'state'),
  };
  await run(NODE, [ENTRY, ...folders, '--install-extension', vsix], { env });

  const server = spawn(NODE, [ENTRY, ...folders, ...FLAGS], { env, detached: true });
  const exited = once(server, 'exit');
  const kill = () => {
    if (server.exitCode === null && server.signalCode === null) process.kill(-server.pid, 'SIGKILL');
    stopJobsIn(home);
  };
  // In its own process group, the server would outlive an interrupted test run. It goes before its folder does.
  process.prependListener('exit', kill);
  let log = '';
  const address = await new Promise((resolve, reject) => {
    const read = (text) => {
      log += text;
      const match = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(log);
      if (match) resolve(match[1]);
    };
    server.stdout.on('data', read);
    server.stderr.on('data', read);
    exited.then(() => reject(new Error(`code-server ended:\n${log}`)), reject);
  });
  return {
    address,
    async stop() {
      kill();
      await exited;
    },
  };
}

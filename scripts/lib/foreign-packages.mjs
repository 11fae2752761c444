// Debian's packages for another processor, unpacked in a folder. This needs no root, and leaves the machine's own
// packages and its list of architectures alone.
import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { userInfo } from 'node:os';
import path from 'node:path';
import { announce, onPath, run, ScriptError, succeeds, TO_STDERR } from './shell.mjs';

const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** Fills `folder`, unless it holds these packages already. They are of this machine's release, or of `suite`. */
export function unpackForeignPackages(folder, wanted) {
  const { architecture, suite, packages, withDependencies } = wanted;
  const record = path.join(folder, 'packages.json');
  if (existsSync(record) && readFileSync(record, 'utf8') === JSON.stringify(wanted)) return;
  const failure = new ScriptError(
    `These need apt, with sources that serve ${architecture} as Debian's do: ${packages.join(' ')}`,
  );
  if (!onPath('apt-get')) throw failure;
  announce(`Unpacking packages for ${architecture} in ${folder}`);
  const state = path.join(folder, 'apt');
  const archives = path.join(state, 'archives');
  rmSync(folder, { recursive: true, force: true });
  for (const part of ['lists', 'archives']) mkdirSync(path.join(state, part, 'partial'), { recursive: true });
  const settings = {
    'APT::Architecture': architecture,
    'APT::Architectures': architecture,
    // apt's own user may not enter this folder.
    'APT::Sandbox::User': userInfo().username,
    'Acquire::Languages': 'none',
    'Dir::State': state,
    'Dir::State::status': '/dev/null',
    'Dir::Cache': state,
  };
  const apt = ['apt-get', '-qq', ...Object.entries(settings).map(([name, value]) => `-o${name}=${value}`)];
  // One unreachable source fails the update, and the packages may come from another.
  succeeds([...apt, 'update'], TO_STDERR);
  if (suite) {
    const sources = path.join(state, 'sources.list');
    const query = [...apt.slice(1), 'indextargets', '--format', '$(REPO_URI)', 'Label: Debian'];
    const [mirror] = execFileSync(apt[0], query, { encoding: 'utf8' }).split('\n');
    if (!mirror) throw failure;
    writeFileSync(sources, `deb [signed-by=${KEYRING}] ${mirror} ${suite} main\n`);
    apt.push(`-oDir::Etc::SourceList=${sources}`, '-oDir::Etc::SourceParts=-');
    run([...apt, 'update'], TO_STDERR);
  }
  const fetch = withDependencies ? ['install', '--download-only', '--no-install-recommends'] : ['download'];
  if (!succeeds([...apt, ...fetch, ...packages], { ...TO_STDERR, cwd: archives })) throw failure;
  for (const file of readdirSync(archives).filter((name) => name.endsWith('.deb')))
    run(['dpkg-deb', '--extract', path.join(archives, file), folder], TO_STDERR);
  // From Debian 13 on, all is below /usr.
  if (!existsSync(path.join(folder, 'lib'))) symlinkSync('usr/lib', path.join(folder, 'lib'));
  rmSync(state, { recursive: true });
  writeFileSync(record, JSON.stringify(wanted));
}

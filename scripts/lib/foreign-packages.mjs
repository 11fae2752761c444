// Debian's packages for another processor, unpacked in a folder. This needs no root, and leaves the machine's own
// packages and its list of architectures alone.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import path from 'node:path';
import { announce, onPath, run, ScriptError, succeeds, TO_STDERR } from './shell.mjs';

/** Fills `folder`, unless it holds these packages already. */
export function unpackForeignPackages(folder, wanted) {
  const { architecture, packages, withDependencies } = wanted;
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
  const fetch = withDependencies ? ['install', '--download-only', '--no-install-recommends'] : ['download'];
  if (!succeeds([...apt, ...fetch, ...packages], { ...TO_STDERR, cwd: archives })) throw failure;
  for (const file of readdirSync(archives).filter((name) => name.endsWith('.deb')))
    run(['dpkg-deb', '--extract', path.join(archives, file), folder], TO_STDERR);
  rmSync(state, { recursive: true });
  writeFileSync(record, JSON.stringify(wanted));
}

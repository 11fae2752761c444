import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import type { Place } from '../environment';
import { isFolder } from '../files';
import type { NodeRoute } from './node-route';
import type { ListedProcess } from './process-list';

/** The options that say how to reach a node. Others would place ranks, or write over the job's files. */
const WITH_NO_VALUE = /^--?(allow-run-as-root|disable-x|disable-hostname-propagation)$/;
const WITH_A_VALUE = /^--?(prefix|launch-agent|(launcher|bootstrap)(-exec)?|iface|localhost)$/;
const PARAMETER_OPTION = /^--?\w*mca$/;
const PARAMETER = /^(plm|oob|routed)|_(agent|if_include|if_exclude|tmpdir_base|keep_fqdn_hostnames)$/;
const JOBS_OWN_SETTING =
  /_MCA_\w*(output|report|rmaps|rank_?file|hostfile|xml|timeout)|^MPIEXEC_(PREFIX|TIMEOUT)|^HYDRA_(HOST_FILE|DEBUG)/;

/** The folder and the environment with which a process was started. */
export async function placeOfProcess({ pid, cwd }: ListedProcess): Promise<Place> {
  const entries = (await readFile(`/proc/${pid}/environ`, 'utf8').catch(() => ''))
    .split('\0')
    .filter(Boolean);
  const pairs = entries.map((entry): [string, string] => {
    const [name = ''] = entry.split('=', 1);
    return [name, entry.slice(name.length + 1)];
  });
  return { cwd: (await isFolder(cwd)) ? cwd : '/', environment: Object.fromEntries(pairs) };
}

export function connectionOptions(command: readonly string[]): string[] {
  return command.flatMap((word, at) => {
    if (WITH_NO_VALUE.test(word)) return [word];
    if (WITH_A_VALUE.test(word)) return command.slice(at, at + 2);
    return PARAMETER_OPTION.test(word) && PARAMETER.test(command[at + 1] ?? '')
      ? command.slice(at, at + 3)
      : [];
  });
}

/** Runs the job's own mpirun or mpiexec again, for one process on that node. */
export function routeThroughLauncher(
  name: string,
  launcher: ListedProcess,
  { cwd, environment }: Place,
): NodeRoute {
  const env = Object.fromEntries(
    Object.entries(environment).filter(([variable]) => !JOBS_OWN_SETTING.test(variable)),
  );
  const options = [...connectionOptions(launcher.command), '-host', name, '-n', '1', '-wdir', '/'];
  // A launcher finds its daemons from the name that it was called by.
  const settings = { argv0: launcher.command[0], cwd, env, detached: true };
  return {
    name,
    isHere: false,
    start: (command) => spawn(launcher.executable, [...options, ...command], settings),
  };
}

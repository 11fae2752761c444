import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { RANK_MARK_PATTERN } from '../core/job-output';
import type { Place } from './environment';
import { findAsync, isFile } from './files';
import { findProgram } from './programs';

const HYDRA = 'mpiexec.hydra';
/** Hydra refuses a second pattern, and would write the marks into the user's files. */
const OWN_OUTPUT_OPTION = /^--?(l|prepend-.*|(out|err|config)file.*)$/;

/**
 * The command with the option that makes it mark each rank's output, or undefined if that could change anything
 * else. The command must be MPICH's launcher itself, so that only RankScope's terminal reads the marks. Open MPI's
 * labels will not do: version 4 loses lines with them, and version 5 gives an unfinished line to the next writer.
 */
export async function withRankMarks(
  [launcher = '', ...words]: readonly string[],
  place: Place,
): Promise<string[] | undefined> {
  const found = await findProgram(launcher, place);
  const file = found && (await realpath(found));
  if (!file || path.basename(file) !== HYDRA) return undefined;
  const { HOME = homedir(), HYDRA_CONFIG_FILE } = place.environment;
  if (HYDRA_CONFIG_FILE !== undefined || words.some((word) => OWN_OUTPUT_OPTION.test(word))) return undefined;
  const folder = path.dirname(file);
  const obstacles = [
    // These may hold the same options.
    path.join(HOME, `.${HYDRA}.conf`),
    path.join(folder, '..', 'etc', `${HYDRA}.conf`),
    `/etc/${HYDRA}.conf`,
    // Intel MPI has another launcher of this name.
    path.join(folder, 'hydra_bstrap_proxy'),
  ];
  if (await findAsync(obstacles, isFile)) return undefined;
  return [launcher, '-prepend-pattern', RANK_MARK_PATTERN, ...words];
}

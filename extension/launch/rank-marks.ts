import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { RANK_MARK_PATTERN } from '../core/job-output';
import type { Place } from './environment';
import { findAsync, isFile } from './files';
import { isIntelLauncher } from './launchers';
import { findProgram } from './programs';

const HYDRA = 'mpiexec.hydra';
/** Hydra refuses a second pattern, and would write the marks into the user's files. */
const OWN_OUTPUT_OPTION = /^--?(l|prepend-.*|(out|err|config)file.*)$/;

/**
 * The command with the option that makes it mark each rank's output, or undefined if that could change anything
 * else. The command must be a Hydra launcher itself, so that only RankScope's terminal reads the marks. Open MPI's
 * labels will not do: version 4 loses lines with them, and version 5 gives an unfinished line to the next writer.
 */
export async function withRankMarks(
  [launcher = '', ...words]: readonly string[],
  place: Place,
): Promise<string[] | undefined> {
  const found = await findProgram(launcher, place);
  const file = found && (await realpath(found));
  if (!file || words.some((word) => OWN_OUTPUT_OPTION.test(word))) return undefined;
  const isIntel = await isIntelLauncher(file);
  if (path.basename(file) !== HYDRA && !(isIntel && path.basename(file) === 'mpirun')) return undefined;
  const { HOME = homedir(), HYDRA_CONFIG_FILE } = place.environment;
  const prefix = path.join(file, '..', '..');
  const { I_MPI_ROOT = prefix } = place.environment;
  // These may hold the same options.
  const settings = isIntel
    ? [
        path.join(HOME, '.mpiexec.conf'),
        ...[place.cwd, `${I_MPI_ROOT}/etc`, `${I_MPI_ROOT}/intel64/etc`].map((folder) =>
          path.join(folder, 'mpiexec.conf'),
        ),
      ]
    : [path.join(HOME, `.${HYDRA}.conf`), path.join(prefix, 'etc', `${HYDRA}.conf`), `/etc/${HYDRA}.conf`];
  if (HYDRA_CONFIG_FILE !== undefined || (await findAsync(settings, isFile))) return undefined;
  return [launcher, '-prepend-pattern', RANK_MARK_PATTERN, ...words];
}

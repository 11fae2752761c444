import { say } from '../../../cli/output';
import { readLaunchLine } from '../../../launch/launch-line';
import { findOuterLauncher } from '../../../launch/outer-launcher';
import { formatCommand } from '../../../launch/shell-line';

const EXIT_REFUSED = 2;

/** If `run` was started as a rank, as by `mpirun -n 4 rankscope run`, gives the right line and returns the exit code. */
export async function refuseAsRank(command: readonly string[]): Promise<number | undefined> {
  const outer = await findOuterLauncher();
  if (!outer) return undefined;
  const { name, rank, size, words, startsEveryRank } = outer;
  const hasLauncher = readLaunchLine(command).launcher !== undefined;
  // A task of a farm may run an MPI job of its own.
  if (hasLauncher && !startsEveryRank) return undefined;
  // A launcher that sees this rank fail might kill rank 0 before that has spoken.
  if (rank > 0 && startsEveryRank) return 0;
  const options = process.argv.slice(2, -command.length);
  const line = [
    ...['rankscope', ...(options.at(-1) === '--' ? options : [...options, '--'])],
    ...(hasLauncher ? [] : (words ?? [name, '-n', `${size}`])),
    ...command,
  ];
  const rest = words || hasLauncher ? '' : `, with your other options for ${name}`;
  say([
    `${name} has started RankScope as a rank, so nothing was run. Put RankScope first${rest}:`,
    formatCommand(line),
  ]);
  return EXIT_REFUSED;
}

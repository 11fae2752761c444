import { launchesOf } from '../../extension/core/launches';
import { quote } from '../../extension/launch/shell-line';

export const MEMBER = 'launches/member.c';

/**
 * Joins launch lines and the shell text between them into one command. Each line gets its own TMPDIR, since two of
 * Open MPI 4's launchers in one folder race to make and remove its session directory.
 */
export function scriptOf(...parts) {
  const lines = parts.map((part) =>
    Array.isArray(part) ? `TMPDIR=$(mktemp -d) ${part.map((word) => quote(word)).join(' ')}` : part,
  );
  return ['sh', '-c', lines.join(' ')];
}

/** For each launch, the mode that each of its ranks was started in. */
export function membersOf({ processes }) {
  return [...launchesOf(processes).values()].map((launch) =>
    launch.map(({ mpi }) => mpi.command[1]).join(' '),
  );
}
